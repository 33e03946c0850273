"""Replays of a reference against a version, cut into batches that workers play apart."""

from collections.abc import Collection
from math import ceil
from typing import Any

import sqlalchemy as sa
from pydantic import Field
from sqlalchemy.orm import Session

from turnproof.options import as_model
from turnproof.options.replay import Options
from turnproof.server import limits
from turnproof.server.refusals import NotFound
from turnproof.server.store import references, settings
from turnproof.server.store.tables import BatchRow, Json, ReferenceRow, ReplayRow, VersionRow

#: A save's simulations wait for a place in the queue, so no batch holds one for long.
_LARGEST_BATCH = 5
_BATCHES_PER_SLOT = 4
_LABELLED = [option for option in Options.declared().values() if "label" in option.metadata]


class ReplayOptions(as_model("Labelled", _LABELLED, confirm={"le": limits.CONFIRM})):  # type: ignore[misc]
    """Options of `turnproof replay`. Its baseline and judge are here things that the server holds."""

    baseline: int | None = Field(
        None, ge=1, le=limits.INTEGER, description="A finished replay of this reference."
    )
    judge: bool = Field(False, title="Let the arbiter decide uncertain turns", description="As the judge.")
    tag: tuple[str, ...] = Field(
        (), title="Tags", description="Replay only the dialogs with one of these tags."
    )
    only: tuple[str, ...] = Field(
        (), title="Dialogs", description="Replay only these dialogs, and the tagged."
    )

    def stored(self) -> Json:
        return {name: getattr(self, name) for name in ReplayOptions.model_fields}


def get(session: Session, id_: int, *, locked: bool = False) -> ReplayRow:
    if replay := session.get(ReplayRow, id_, with_for_update=locked):
        return replay
    raise NotFound("There is no replay {id}.", id_)


def earlier_report(session: Session, replay: ReplayRow) -> Json | None:
    """Of the same reference, against the agent's latest version before this replay's."""
    version = session.get_one(VersionRow, replay.version_id)
    earlier = sa.select(ReplayRow.report).join(VersionRow)
    earlier = earlier.where(ReplayRow.reference_id == replay.reference_id, ReplayRow.state == "done")
    earlier = earlier.where(VersionRow.agent_id == version.agent_id, VersionRow.number < version.number)
    return session.scalar(earlier.order_by(VersionRow.number.desc(), ReplayRow.id.desc()).limit(1))


def plan(
    session: Session, reference: ReferenceRow, replay: ReplayRow, names: Collection[str] | None
) -> list[int]:
    """Store a new replay of the revision that `reference` names, and give its batches."""
    chosen = sa.true() if names is None else references.among(names)
    ids = references.row_ids(session, references.within(reference), chosen)
    replay.reference_id, replay.revision, replay.dialogs = reference.id, reference.revision, len(ids)
    session.add(replay)
    session.flush()
    return add_batches(session, replay, cut(session, ids))


def cut(session: Session, dialogs: list[Any], *, asks_agent: bool = True) -> list[list[Any]]:
    current, _ = settings.load(session)
    size = min(ceil(len(dialogs) / (_BATCHES_PER_SLOT * current.concurrency)) or 1, _LARGEST_BATCH)
    if not asks_agent:
        size = _LARGEST_BATCH
    elif current.rate_limit or current.token_budget:
        size = 1  # these limits let in a workflow at a time, so each conversation is its own
    return [dialogs[start : start + size] for start in range(0, len(dialogs), size)]


def add_batches(session: Session, replay: ReplayRow, contents: list[list[Any]]) -> list[int]:
    batches = [BatchRow(replay_id=replay.id, dialogs=dialogs) for dialogs in contents]
    session.add_all(batches)
    session.flush()
    return [batch.id for batch in batches]


def has_batches_left(session: Session, replay: ReplayRow) -> bool:
    left = sa.exists().where(BatchRow.replay_id == replay.id, BatchRow.result.is_(None))
    return replay.finished < replay.dialogs or session.scalars(sa.select(left)).one()


def parts(session: Session, replay_id: int) -> list[Json]:
    """The results of its finished batches, in their order."""
    own = sa.select(BatchRow.result).where(BatchRow.replay_id == replay_id)
    return [part for part in session.scalars(own.order_by(BatchRow.id)) if part]


def stop(session: Session, *conditions: sa.ColumnElement[bool], error: str | None = None) -> list[int]:
    """End the running replays that fit, and give their batches."""
    running = sa.update(ReplayRow).where(ReplayRow.state == "running", *conditions)
    ended = running.values(state="error" if error else "cancelled", error=error).returning(ReplayRow.id)
    batches = sa.delete(BatchRow).where(BatchRow.replay_id.in_(session.scalars(ended).all()))
    return list(session.scalars(batches.returning(BatchRow.id)))
