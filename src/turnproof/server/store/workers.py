"""Which workers are alive. Taking a live one for dead wastes its conversations, and no result is doubled."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from turnproof.server.store.tables import WorkerRow

_SILENT_SECONDS = 10
_FORGOTTEN_SECONDS = 24 * 3600
_NOW = sa.cast(sa.extract("epoch", sa.func.now()), sa.BigInteger)


def report(session: Session, name: str) -> None:
    if not session.scalar(
        sa.update(WorkerRow).where(WorkerRow.id == name).values(seen=_NOW).returning(WorkerRow.id)
    ):
        session.execute(sa.delete(WorkerRow).where(WorkerRow.seen < _NOW - _FORGOTTEN_SECONDS))
        session.execute(sa.insert(WorkerRow).values(id=name, seen=_NOW))


def leave(session: Session, name: str) -> None:
    session.execute(sa.delete(WorkerRow).where(WorkerRow.id == name))


def alive(session: Session) -> set[str]:
    return set(session.scalars(sa.select(WorkerRow.id).where(WorkerRow.seen >= _NOW - _SILENT_SECONDS)))
