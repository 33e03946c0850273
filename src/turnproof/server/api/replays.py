"""References, their replays, and accepting new answers."""

from datetime import datetime
from typing import Annotated, Any, cast

import sqlalchemy as sa
from fastapi import APIRouter, Query, Response
from pydantic import Field
from sqlalchemy.orm import Session

from turnproof.api.runs import check_gate
from turnproof.logs import dialog_from_json, dialog_lines, dialog_to_json
from turnproof.logs.curation.accepting import with_accepted
from turnproof.messages import msg
from turnproof.messages.terms import term
from turnproof.money.results import Rise
from turnproof.replay.accept import choose_answers
from turnproof.replay.results import Conclusion, Report
from turnproof.report.kinds import TITLES
from turnproof.server import limits
from turnproof.server.api.common import (
    AgentName,
    Id,
    Items,
    Name,
    Number,
    Page,
    Shape,
    TheSite,
    Window,
    download,
    downloads,
    report_response,
)
from turnproof.server.refusals import Conflict, Invalid
from turnproof.server.replaying import replay_inputs
from turnproof.server.site import load_setup
from turnproof.server.store import agents, dialogs, references, replays
from turnproof.server.store.replays import ReplayOptions
from turnproof.server.store.tables import (
    AgentRow,
    ReferenceDialogRow,
    ReferenceRow,
    ReplayRow,
    ReplayState,
    VersionRow,
    now,
)

router = APIRouter(tags=["Replays"])

_AS_STORED = ("id", "created", "on_save", "state", "dialogs", "finished", "error")


class Reference(Shape):
    id: int
    name: str
    dialogs: int
    turns: int
    updated: datetime
    on_save: list[str]
    """Agents whose every save replays it."""


class Selection(Shape):
    name: Name
    dialogs: list[Number] = Field(min_length=1, max_length=limits.REFERENCE_DIALOGS)
    """Ids in Audit."""


class ReferenceChange(Shape):
    name: Name | None = None
    on_save: list[AgentName] | None = Field(default=None, max_length=1000)


class ReplayRequest(ReplayOptions):
    reference: Number
    agent: AgentName
    version: Number | None = None


class TurnId(Shape):
    dialog_id: str
    turn: int


class Replay(Shape):
    id: int
    reference: int
    reference_name: str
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


class ReplayFilters(Window):
    agent: AgentName | None = None
    reference: Number | None = None


class Acceptance(Shape):
    turns: list[TurnId] = Field(min_length=1, max_length=limits.REFERENCE_DIALOGS)
    replace: bool = False
    """Replace the reference's answer; otherwise the new one is accepted beside it."""


@router.get("/references")
def list_references(site: TheSite) -> Items[Reference]:
    """Every named set of reference dialogs."""
    with site.database.read() as session:
        return Items(items=[Reference.model_validate(row) for row in references.every(session)])


@router.post("/references")
def extend_reference(selection: Selection, site: TheSite) -> Reference:
    """Copy dialogs from Audit into the reference of this name, which is made if it is new."""
    with site.database.read() as session:
        chosen = [dialog_from_json(dialogs.find(session, id_)[1].dialog) for id_ in selection.dialogs]
    with site.database.write() as session:
        return Reference.model_validate(references.extend(session, selection.name, chosen))


@router.patch("/references/{id}")
def change_reference(id: Id, change: ReferenceChange, site: TheSite) -> Reference:
    """Rename a reference, or choose the agents that replay it on every save."""
    with site.database.write() as session:
        references.reserve(session)
        reference = references.get(session, id)
        if change.name:
            if references.named(session, change.name) not in (None, reference):
                raise Invalid.at("name", message=msg("another reference has this name"))
            reference.name = change.name
        if change.on_save is not None:
            reference.on_save = [agents.get(session, name).name for name in dict.fromkeys(change.on_save)]
        return Reference.model_validate(reference)


@router.delete("/references/{id}", status_code=204)
def delete_reference(id: Id, site: TheSite) -> None:
    """Delete a reference and its replays' reports."""
    with site.queue.change() as change:
        references.reserve(change.session)
        change.stop_replays(ReplayRow.reference_id == id)
        change.session.delete(references.get(change.session, id))


@router.get("/references/{id}/export", **downloads("application/jsonl"))
def export_reference(id: Id, site: TheSite) -> Response:
    """A native log, with the accepted answers, for `turnproof replay --gt`."""
    with site.database.read() as session:
        name = references.get(session, id).name
        held = references.dialogs(session, ReferenceDialogRow.reference_id == id)
    return download(b"".join(map(dialog_lines, held)), f"{name}.jsonl", "application/jsonl")


@router.post("/replays")
def start_replay(wanted: ReplayRequest, site: TheSite) -> Replay:
    """Replay a reference against a version, by default the newest."""
    with site.database.read() as session:
        version = agents.version(session, agents.get(session, wanted.agent), wanted.version)
        setup = load_setup(session, version)
        target, reference, baseline = replay_inputs(session, setup, wanted.reference, wanted.stored())
    check_gate(target.options, reference.dialogs, baseline)
    with site.queue.change() as change:
        session = change.session
        agents.reserve(session, wanted.agent)
        references.reserve(session)
        version = agents.version(session, agents.get(session, wanted.agent), wanted.version)
        replay = change.start_replay(references.get(session, wanted.reference), version, wanted)
        return _describe(session, replay)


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
        return Page(total=total, items=[_describe(session, row) for row in rows])


@router.get("/replays/{id}")
def get_replay(id: Id, site: TheSite) -> Replay:
    """A replay's progress, and its conclusion once it is done."""
    with site.database.read() as session:
        return _describe(session, replays.get(session, id))


@router.get("/replays/{id}/report", **downloads("application/json"))
def get_report(id: Id, site: TheSite) -> Response:
    """The report.json of a finished replay."""
    with site.database.read() as session:
        _require_done(replay := replays.get(session, id))
        report = cast(Report, replay.report)
    return report_response(report, {"titles": TITLES}, ran_here=True)


@router.post("/replays/{id}/cancel")
def cancel_replay(id: Id, site: TheSite) -> Replay:
    """Cancel a replay, if it is still running."""
    with site.queue.change() as change:
        change.stop_replays(ReplayRow.id == id)
    return get_replay(id, site)


@router.post("/replays/{id}/accept")
def accept_answers(id: Id, acceptance: Acceptance, site: TheSite) -> Replay:
    """Put these turns' new answers into the reference."""
    chosen = [(turn.dialog_id, turn.turn) for turn in acceptance.turns]
    with site.database.write() as session:
        references.reserve(session)
        replay = replays.get(session, id, locked=True)
        _require_done(replay)
        rows = references.dialog_rows(
            session,
            ReferenceDialogRow.reference_id == replay.reference_id,
            ReferenceDialogRow.dialog_id.in_({dialog_id for dialog_id, _ in chosen}),
        )
        held = [dialog_from_json(row.dialog) for row in rows]
        answers = choose_answers(cast(Report, replay.report), held, chosen, acceptance.replace)
        for row, dialog in zip(rows, held, strict=True):
            row.dialog = dialog_to_json(with_accepted(dialog, answers))
        references.get(session, replay.reference_id).updated = now()
        replay.accepted = list(dict.fromkeys([*map(tuple, replay.accepted), *chosen]))
        return _describe(session, replay)


def _require_done(replay: ReplayRow) -> None:
    if replay.state != "done":
        raise Conflict("Replay {id} has no report; its state is {state}.", replay.id, term(replay.state))


def _describe(session: Session, replay: ReplayRow) -> Replay:
    reference = sa.select(ReferenceRow.name).where(ReferenceRow.id == replay.reference_id).scalar_subquery()
    names = sa.select(reference, AgentRow.name, VersionRow.number).join_from(VersionRow, AgentRow)
    reference_name, agent, version = session.execute(names.where(VersionRow.id == replay.version_id)).one()
    return Replay(
        **(replay.headline or {}),
        **{name: getattr(replay, name) for name in _AS_STORED},
        reference=replay.reference_id,
        reference_name=reference_name,
        agent=agent,
        version=version,
        accepted=[TurnId(dialog_id=dialog_id, turn=turn) for dialog_id, turn in replay.accepted],
    )
