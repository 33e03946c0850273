"""Audit: listing, adding and reviewing dialogs."""

import operator
import os
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

import orjson
import sqlalchemy as sa
from fastapi import APIRouter, Query
from pydantic import BeforeValidator, Field
from pydantic_core import to_json
from sqlalchemy.orm import Session

from turnproof.errors import InputError
from turnproof.server import overruling
from turnproof.server.api.common import (
    AgentName,
    Caller,
    Id,
    Items,
    Number,
    Page,
    Shape,
    TheSite,
    Window,
)
from turnproof.server.refusals import Invalid
from turnproof.server.store import dialogs, recordings
from turnproof.server.store.dialogs import Source
from turnproof.server.store.tables import DialogRow, TagRow, now
from turnproof.simulate.results import Outcome
from turnproof.stats import wilson_interval
from turnproof.wire.dialogs import dialog_from_json

router = APIRouter(tags=["Audit"])

Moment = Annotated[datetime, Field(ge=datetime(2, 1, 1), le=datetime(9998, 1, 1))]
ShortText = Annotated[str, Field(max_length=500)]


def _whole_day(value: Any) -> Any:
    return f"{value}T23:59:59.999999" if isinstance(value, str) and len(value) == len("2024-03-25") else value


class Filters(Shape):
    agent: ShortText | None = None
    source: Source | None = None
    outcome: Outcome | None = None
    simulation: ShortText | None = None
    version: Number | None = None
    reviewed: bool | None = None
    tag: ShortText | None = None
    since: Moment | None = None
    """A date or a time; UTC unless it has a zone. For a dialog with `local_time` the zone is left out."""
    until: Annotated[Moment, BeforeValidator(_whole_day)] | None = None
    """A date includes that day."""
    q: ShortText | None = None
    """Words that the dialog has, each in any form or as the start of a word. Case and ё/е do not matter."""
    interrupted: bool = False
    """Include conversations that were cut short."""

    @property
    def query(self) -> str:
        return (self.q or "").strip()

    def conditions(self) -> list[sa.ColumnElement[bool]]:
        exact = self.model_dump(include={"agent", "source", "outcome", "simulation", "version", "reviewed"})
        found = [
            getattr(DialogRow, name) == value for name, value in exact.items() if value not in (None, "")
        ]
        if self.tag:
            found.append(DialogRow.id.in_(sa.select(TagRow.dialog_id).where(TagRow.tag == self.tag)))
        if self.since:
            found.append(_created(operator.ge, self.since))
        if self.until:
            found.append(_created(operator.le, self.until))
        return found if self.interrupted else [*found, ~DialogRow.interrupted]


class PagedFilters(Filters, Window): ...


def _created(compare: Callable[[Any, datetime], Any], bound: datetime) -> sa.ColumnElement[bool]:
    """A time with no zone is shown as its log wrote it, and so is compared with the bound's clock."""
    as_written = compare(DialogRow.created, bound.replace(tzinfo=UTC))
    instant = compare(DialogRow.created, bound.replace(tzinfo=bound.tzinfo or UTC))
    return sa.case((DialogRow.zoneless, as_written), else_=instant)


class DialogSummary(Shape):
    id: int
    dialog_id: str
    agent: str | None
    version: int | None
    source: Source
    simulation: str | None
    created: datetime
    local_time: str | None
    """`created` as the log wrote it, where that names no time zone."""
    turns: int
    preview: str
    verdict: Outcome | None
    """The machine's."""
    outcome: Outcome | None
    """A person's verdict where there is one, else the machine's."""
    score: float | None
    reviewed: bool
    interrupted: bool


class ListedDialog(DialogSummary):
    tags: list[str] = Field(default_factory=list)
    snippet: list[str] = Field(default_factory=list)
    """With `q`, the text around a match, cut so that every second piece is a word that was found."""


class Ids(Shape):
    ids: list[int]


class Deletion(Shape):
    ids: list[Number] = Field(max_length=500)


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


class Agreement(Shape):
    reviewed: int
    agreed: int
    share: float | None
    interval: list[float]
    false_passes: int
    false_failures: int


@router.get("/dialogs")
def list_dialogs(filters: Annotated[PagedFilters, Query()], site: TheSite) -> Page[ListedDialog]:
    """Dialogs of every source, newest first."""
    with site.database.read() as session:
        total, rows = dialogs.page(
            session, filters.conditions(), filters.query, filters.limit, filters.offset
        )
        items = [ListedDialog.model_validate(row) for row in rows]
        ids = [item.id for item in items]
        tags = dialogs.tags(session, ids)
        snippets = dialogs.snippets(session, ids, filters.query) if filters.query else {}
    for item in items:
        item.tags, item.snippet = tags[item.id], snippets.get(item.id, [])
    return Page(total=total, items=items)


@router.get("/dialogs/ids")
def list_dialog_ids(filters: Annotated[Filters, Query()], site: TheSite) -> Ids:
    """The ids of all dialogs that match."""
    with site.database.read() as session:
        return Ids(ids=dialogs.ids(session, filters.conditions(), filters.query))


@router.get("/dialogs/tags")
def list_tags(site: TheSite) -> Items[str]:
    """The 200 commonest tags."""
    with site.database.read() as session:
        return Items(items=dialogs.commonest_tags(session, 200))


@router.post("/dialogs/delete")
def delete_dialogs(wanted: Deletion, site: TheSite) -> Ids:
    """Delete several dialogs, each as if alone. Gives the ids of those that were still there."""
    with site.database.write() as session:
        return Ids(ids=_delete(session, wanted.ids))


def _delete(session: Session, ids: list[int]) -> list[int]:
    overruling.withdraw(session, ids)
    return dialogs.remove(session, ids)


@router.post("/dialogs")
def post_dialogs(posted: PostedDialogs, site: TheSite) -> Ids:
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
    entries = recordings.entries(read, "api", posted.agent)
    with site.database.write() as session:
        return Ids(ids=dialogs.add(session, entries))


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
    """Delete a dialog and its review. The machine's verdict counts; copies in references and reports stay."""
    with site.database.write() as session:
        dialogs.find(session, id)
        _delete(session, [id])


@router.put("/dialogs/{id}/review")
def review_dialog(id: Id, verdict: Verdict, site: TheSite, caller: Caller) -> Dialog:
    """Confirm or overrule the verdict. The status of its simulation or replay follows."""
    review = Review(**dict(verdict), author=caller.name, created=now())
    with site.database.write() as session:
        overruling.review(session, [id], review.model_dump(mode="json"))
    return get_dialog(id, site)


@router.delete("/dialogs/{id}/review")
def withdraw_review(id: Id, site: TheSite) -> Dialog:
    """Go back to the machine's verdict."""
    with site.database.write() as session:
        overruling.review(session, [id], None)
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
