"""Replays, their reports, and accepting new answers."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal, cast

import sqlalchemy as sa
from fastapi import APIRouter, Query, Response
from pydantic import Field
from sqlalchemy.orm import Session

from turnproof.api.runs import check_gate
from turnproof.messages import Language, reading_in
from turnproof.messages.terms import term
from turnproof.money.results import Rise
from turnproof.replay.results import Conclusion, Report
from turnproof.report.kinds import TITLES
from turnproof.report.replay import write_reports
from turnproof.server.api.common import (
    AgentName,
    Caller,
    Id,
    Number,
    Page,
    Shape,
    TheSite,
    Window,
    download,
    downloads,
    report_response,
)
from turnproof.server.keeping import with_answers
from turnproof.server.refusals import Conflict
from turnproof.server.replaying import replay_inputs
from turnproof.server.site import load_setup
from turnproof.server.store import agents, references, replays
from turnproof.server.store.replays import ReplayOptions
from turnproof.server.store.tables import (
    AgentRow,
    ReplayRow,
    ReplayState,
    VersionRow,
)

router = APIRouter(tags=["Replays"])

ReportFile = Literal["report.json", "report.html", "turns.csv", "junit.xml", "summary.md"]

_AS_STORED = ("id", "revision", "options", "created", "on_save", "state", "dialogs", "finished", "error")


class ReplayRequest(ReplayOptions):
    reference: Number
    agent: AgentName
    version: Number | None = None
    every_save: bool = Field(
        False, description="Once it has started, replay on every save of this agent too."
    )


class TurnId(Shape):
    dialog_id: str
    turn: int


class Replay(Shape):
    id: int
    reference: int
    reference_name: str
    revision: int | None
    """The reference's revision that it used. Null if that is older than the first."""
    latest_revision: int
    options: dict[str, Any]
    agent: str
    version: int
    created: datetime
    on_save: bool
    state: ReplayState
    dialogs: int
    finished: int
    conclusion: Conclusion | None = None
    summary: str | None = None
    overall: dict[str, Any] | None = None
    rises: dict[str, Rise] = Field(default_factory=dict)
    """Of `cost` and `latency`: against its baseline, or else an earlier version's replay."""
    overruled: int = 0
    """Dialogs that a person overruled. The conclusion follows the person; `overall` stays as measured."""
    error: str | None
    accepted: list[TurnId]
    """The turns whose answers the reference has taken from it, and still holds."""


class Accepted(Replay):
    made: int | None
    """The new revision, unless the reference already held these answers."""


class ReplayFilters(Window):
    agent: AgentName | None = None
    reference: Number | None = None


class Acceptance(Shape):
    turns: list[TurnId] = Field(min_length=1)
    replace: bool = False
    """Replace the reference's answer; otherwise the new one is accepted beside it."""


@router.post("/replays")
def start_replay(wanted: ReplayRequest, site: TheSite) -> Replay:
    """Replay a reference against a version, by default the newest."""
    with site.database.read() as session:
        version = agents.version(session, agents.get(session, wanted.agent), wanted.version)
        setup = load_setup(session, version)
        checked = references.get(session, wanted.reference)
        target, chosen, baseline = replay_inputs(session, setup, checked, None, wanted.stored())
    check_gate(target.options, chosen.dialogs, baseline)
    with site.queue.change() as change:
        session = change.session
        agents.reserve(session, wanted.agent)
        references.reserve(session)
        version = agents.version(session, agents.get(session, wanted.agent), wanted.version)
        reference = references.get(session, wanted.reference)
        if wanted.every_save and wanted.agent not in reference.on_save:
            reference.on_save = [*reference.on_save, wanted.agent]
        replay = change.start_replay(checked, version, wanted, names=[each.id for each in chosen.dialogs])
        return _describe(session, [replay])[0]


@router.get("/replay-options")
def describe_replay_options() -> dict[str, Any]:
    """The JSON schema of a replay's options, from which the form is drawn."""
    return dict(ReplayOptions.model_json_schema())


@router.get("/replays")
def list_replays(filters: Annotated[ReplayFilters, Query()], site: TheSite) -> Page[Replay]:
    """Newest first."""
    query = sa.select(ReplayRow).join(VersionRow).join(AgentRow)
    if filters.agent:
        query = query.where(AgentRow.name == filters.agent)
    if filters.reference:
        query = query.where(ReplayRow.reference_id == filters.reference)
    with site.database.read() as session:
        total = session.scalar(query.with_only_columns(sa.func.count(ReplayRow.id))) or 0
        rows = session.scalars(
            query.order_by(ReplayRow.id.desc()).limit(filters.limit).offset(filters.offset)
        )
        return Page(total=total, items=_describe(session, rows.all()))


@router.get("/replays/{id}")
def get_replay(id: Id, site: TheSite) -> Replay:
    """A replay's progress, and its conclusion once it is done."""
    with site.database.read() as session:
        return _describe(session, [replays.get(session, id)])[0]


@router.get("/replays/{id}/report", **downloads("application/json"))
def get_report(id: Id, site: TheSite) -> Response:
    """The report.json of a finished replay."""
    with site.database.read() as session:
        report = _report(replays.get(session, id))
    return report_response(report, {"titles": TITLES}, ran_here=True)


@router.get("/replays/{id}/report/{file}", **downloads("application/octet-stream"))
def download_report(id: Id, file: ReportFile, site: TheSite, lang: Language = "en") -> Response:
    """One of the files that `turnproof replay` writes."""
    with site.database.read() as session:
        report = _report(replays.get(session, id))
    with TemporaryDirectory() as folder, reading_in(lang):
        write_reports(report, Path(folder))
        return download(Path(folder, file).read_bytes(), f"replay-{id}-{file}", "application/octet-stream")


@router.post("/replays/{id}/cancel")
def cancel_replay(id: Id, site: TheSite) -> Replay:
    """Cancel a replay, if it is still running."""
    with site.queue.change() as change:
        change.stop_replays(ReplayRow.id == id)
    return get_replay(id, site)


@router.post("/replays/{id}/accept")
def accept_answers(id: Id, acceptance: Acceptance, site: TheSite, caller: Caller) -> Accepted:
    """Put these turns' new answers into the reference, as one revision."""
    chosen = [(turn.dialog_id, turn.turn) for turn in acceptance.turns]
    with site.database.read() as session:
        report = _report(replays.get(session, id))
    with site.database.write() as session:
        references.reserve(session)
        replay = replays.get(session, id)
        reference = references.get(session, replay.reference_id)
        wanted = with_answers(session, reference, id, report, chosen, acceptance.replace)
        action: references.Action = "replace" if acceptance.replace else "accept"
        made = references.revise(session, reference, wanted, action, caller.name, replay=id)
        return Accepted(**dict(_describe(session, [replay])[0]), made=made)


def _report(replay: ReplayRow) -> Report:
    if replay.state != "done":
        raise Conflict("Replay {id} has no report; its state is {state}.", replay.id, term(replay.state))
    return cast(Report, replay.report)


def _describe(session: Session, rows: Sequence[ReplayRow]) -> list[Replay]:
    accepted = {id_: references.accepted_turns(session, id_) for id_ in {row.reference_id for row in rows}}
    names = sa.select(AgentRow.name, VersionRow.number).join_from(VersionRow, AgentRow)

    def describe(replay: ReplayRow) -> Replay:
        reference = references.get(session, replay.reference_id)
        agent, version = session.execute(names.where(VersionRow.id == replay.version_id)).one()
        return Replay(
            **(replay.headline or {}),
            **{name: getattr(replay, name) for name in _AS_STORED},
            reference=reference.id,
            reference_name=reference.name,
            latest_revision=reference.revision,
            agent=agent,
            version=version,
            accepted=[TurnId(dialog_id=name, turn=turn) for name, turn in accepted[reference.id][replay.id]],
        )

    return list(map(describe, rows))
