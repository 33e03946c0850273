"""Jobs that add samples to a reference, cut into batches as replays are."""

from collections.abc import Collection

import sqlalchemy as sa
from sqlalchemy.orm import Session

from turnproof.options import as_model
from turnproof.options.replay import Options, Sampling
from turnproof.server import limits
from turnproof.server.refusals import Conflict
from turnproof.server.store import references, replays
from turnproof.server.store.tables import ReferenceRow, SamplingBatchRow, SamplingRow

_OFFERED = [
    *Sampling.declared().values(),
    *(Options.declared()[name] for name in ("history", "varies", "tool_effect")),
]


class SampleOptions(as_model("Offered", _OFFERED, samples={"ge": 2, "le": limits.SAMPLES})):  # type: ignore[misc]
    """Options of `turnproof sample`."""


def of(session: Session, reference_id: int) -> SamplingRow | None:
    return session.scalar(sa.select(SamplingRow).where(SamplingRow.reference_id == reference_id))


def plan(session: Session, reference: ReferenceRow, job: SamplingRow, names: Collection[str]) -> list[int]:
    """Store the job in place of the last one, and give its batches."""
    if earlier := of(session, reference.id):
        if earlier.state == "running":
            raise Conflict("Samples are already being added to {name}.", reference.name)
        session.delete(earlier)
        session.flush()
    ids = references.row_ids(session, references.within(reference, job.revision), references.among(names))
    job.reference_id, job.dialogs = reference.id, len(ids)
    session.add(job)
    session.flush()
    batches = [SamplingBatchRow(sampling_id=job.id, dialogs=part) for part in replays.cut(session, ids)]
    session.add_all(batches)
    session.flush()
    return [batch.id for batch in batches]


def cancel(session: Session, reference_id: int) -> list[int]:
    """Gives its batches."""
    running = sa.update(SamplingRow).filter_by(reference_id=reference_id, state="running")
    ended = session.scalars(running.values(state="cancelled").returning(SamplingRow.id)).all()
    batches = sa.delete(SamplingBatchRow).where(SamplingBatchRow.sampling_id.in_(ended))
    return list(session.scalars(batches.returning(SamplingBatchRow.id)))
