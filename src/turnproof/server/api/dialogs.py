"""Audit: listing, adding and reviewing dialogs."""

import os
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

import orjson
import sqlalchemy as sa
from fastapi import APIRouter, Query
from pydantic import BeforeValidator, Field
from pydantic_core import to_json

from turnproof.errors import InputError
from turnproof.logs import dialog_from_json, parse_log
from turnproof.messages import msg
from turnproof.server import limits
from turnproof.server.api.common import (
    FILE_BODY,
    AgentName,
    Caller,
    FileBody,
    Id,
    Name,
    Number,
    Page,
    Shape,
    TheSite,
    Window,
)
from turnproof.server.refusals import Invalid
from turnproof.server.store import dialogs, references
from turnproof.server.store.dialogs import Source
from turnproof.server.store.tables import DialogRow, now
from turnproof.simulate.results import Outcome
from turnproof.stats import wilson_interval

router = APIRouter(tags=["Audit"])

Moment = Annotated[datetime, Field(ge=datetime(2, 1, 1), le=datetime(9998, 1, 1))]
ShortText = Annotated[str, Field(max_length=500)]


def _whole_day(value: Any) -> Any:
    return f"{value}T23:59:59.999999" if isinstance(value, str) and len(value) == len("2024-03-25") else value


class Filters(Window):
    agent: ShortText | None = None
    source: Source | None = None
    outcome: Outcome | None = None
    simulation: ShortText | None = None
    version: Number | None = None
    reviewed: bool | None = None
    since: Moment | None = None
    """A date or a time; UTC unless it has a zone."""
    until: Annotated[Moment, BeforeValidator(_whole_day)] | None = None
    """A date includes that day."""
    q: ShortText | None = None
    """Words, each of which must start a word of the dialog. Letter case and ё/е do not matter."""
    interrupted: bool = False
    """Include conversations that were cut short."""

    def conditions(self) -> list[sa.ColumnElement[bool]]:
        exact = self.model_dump(include={"agent", "source", "outcome", "simulation", "version", "reviewed"})
        found = [
            getattr(DialogRow, name) == value for name, value in exact.items() if value not in (None, "")
        ]
        if self.since:
            found.append(DialogRow.created >= _zoned(self.since))
        if self.until:
            found.append(DialogRow.created <= _zoned(self.until))
        return found if self.interrupted else [*found, ~DialogRow.interrupted]


def _zoned(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


class DialogSummary(Shape):
    id: int
    dialog_id: str
    agent: str | None
    version: int | None
    source: Source
    simulation: str | None
    created: datetime
    turns: int
    preview: str
    verdict: Outcome | None
    """The machine's."""
    outcome: Outcome | None
    """A person's verdict where there is one, else the machine's."""
    score: float | None
    reviewed: bool
    interrupted: bool


class Verdict(Shape):
    outcome: Literal["passed", "failed"]
    note: str = Field(default="", max_length=10_000)


class Review(Verdict):
    author: str
    created: datetime


class Dialog(DialogSummary):
    messages: list[dict[str, Any]]
    """As in a native log."""
    tools: list[dict[str, Any]]
    metadata: dict[str, Any]
    result: dict[str, Any] | None
    """A run of simulations.json, or a dialog of report.json."""
    review: Review | None
    replay: int | None


class PostedDialog(Shape, extra="allow"):
    """The dialog-a-line form of a native log. Further fields are kept as metadata."""

    dialog_id: str | int | None = None
    messages: list[dict[str, Any]] = Field(min_length=1, examples=[[{"role": "user", "content": "Hello"}]])


class PostedDialogs(Shape):
    agent: AgentName | None = None
    dialogs: list[PostedDialog] = Field(min_length=1)


class Added(Shape):
    ids: list[int]


class Upload(Shape):
    filename: Name | None = None
    agent: AgentName | None = None
    reference: Name | None = None
    """Also add the dialogs to the reference of this name."""
    format: ShortText | None = None
    columns: ShortText | None = None
    roles: ShortText | None = None


class Imported(Shape):
    dialogs: int
    turns: int
    format: str
    notes: list[str]
    """What could not be carried over."""
    reference: int | None


class Agreement(Shape):
    reviewed: int
    agreed: int
    share: float | None
    interval: list[float]
    false_passes: int
    false_failures: int


@router.get("/dialogs")
def list_dialogs(filters: Annotated[Filters, Query()], site: TheSite) -> Page[DialogSummary]:
    """Dialogs of every source, newest first."""
    query = (filters.q or "").strip()
    with site.database.read() as session:
        total, rows = dialogs.page(session, filters.conditions(), query, filters.limit, filters.offset)
        return Page(total=total, items=[DialogSummary.model_validate(row) for row in rows])


@router.post("/dialogs")
def post_dialogs(posted: PostedDialogs, site: TheSite) -> Added:
    """Add dialogs, such as those of a deployed agent."""
    read = []
    for index, item in enumerate(posted.dialogs):
        record = item.model_dump() | (
            {} if item.dialog_id not in (None, "") else {"dialog_id": os.urandom(4).hex()}
        )
        try:
            # Through the logs' own parser, so that numbers are held as a file's would be.
            read.append(dialog_from_json(orjson.loads(to_json(record, inf_nan_mode="null"))))
        except (InputError, orjson.JSONDecodeError) as error:
            raise Invalid.at("dialogs", index, message=str(error)) from None
    entries = dialogs.recorded_entries(read, "api", posted.agent)
    with site.database.write() as session:
        return Added(ids=dialogs.add(session, entries))


@router.post("/dialogs/import", openapi_extra=FILE_BODY)
def import_log(upload: Annotated[Upload, Query()], file: FileBody, site: TheSite) -> Imported:
    """Add a log in any format that `turnproof import` reads. It is stored whole or not at all."""
    reading = upload.model_dump(include={"format", "columns", "roles"})
    log = parse_log(file, upload.filename or msg("The file"), **reading, max_bytes=limits.UNPACKED_BYTES)
    entries = dialogs.recorded_entries(log.dialogs, "import", upload.agent)
    with site.database.write() as session:
        dialogs.add(session, entries)
        reference = references.extend(session, upload.reference, log.dialogs).id if upload.reference else None
    turns = sum(len(dialog.turns) for dialog in log.dialogs)
    return Imported(
        dialogs=len(log.dialogs), turns=turns, format=log.format, notes=log.notes, reference=reference
    )


@router.get("/dialogs/{id}")
def get_dialog(id: Id, site: TheSite) -> Dialog:
    """A dialog with its tool calls, its verdict and the evidence for it."""
    with site.database.read() as session:
        row, transcript = dialogs.find(session, id)
    metadata = dict(transcript.dialog)
    return Dialog(
        **dict(DialogSummary.model_validate(row)) | {"dialog_id": metadata.pop("dialog_id")},
        messages=metadata.pop("messages"),
        tools=metadata.pop("tools", []),
        metadata=metadata,
        result=transcript.result,
        review=Review(**transcript.review) if transcript.review else None,
        replay=transcript.replay_id,
    )


@router.delete("/dialogs/{id}", status_code=204)
def delete_dialog(id: Id, site: TheSite) -> None:
    """Delete a dialog from Audit. Its outcome still counts, and copies in references and reports stay."""
    with site.database.write() as session:
        dialogs.remove(session, id)


@router.put("/dialogs/{id}/review")
def review_dialog(id: Id, verdict: Verdict, site: TheSite, caller: Caller) -> Dialog:
    """Confirm or overrule the verdict. The simulation's status follows."""
    review = Review(**dict(verdict), author=caller.name, created=now())
    with site.database.write() as session:
        dialogs.review(session, id, review.model_dump(mode="json"))
    return get_dialog(id, site)


@router.delete("/dialogs/{id}/review")
def withdraw_review(id: Id, site: TheSite) -> Dialog:
    """Go back to the machine's verdict."""
    with site.database.write() as session:
        dialogs.review(session, id, None)
    return get_dialog(id, site)


@router.get("/agreement")
def get_agreement(site: TheSite, agent: Annotated[ShortText | None, Query()] = None) -> Agreement:
    """How often people agree with the verdicts, over the reviewed simulated dialogs that passed or failed."""
    with site.database.read() as session:
        pairs = dialogs.reviews(session, agent)
    agreed = pairs["passed", "passed"] + pairs["failed", "failed"]
    false_passes, false_failures = pairs["passed", "failed"], pairs["failed", "passed"]
    reviewed = agreed + false_passes + false_failures
    return Agreement(
        reviewed=reviewed,
        agreed=agreed,
        share=agreed / reviewed if reviewed else None,
        interval=list(wilson_interval(agreed, reviewed)),
        false_passes=false_passes,
        false_failures=false_failures,
    )
