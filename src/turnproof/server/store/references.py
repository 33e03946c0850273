"""References: named sets of dialogs to replay."""

import hashlib
from collections.abc import Iterable

import sqlalchemy as sa
from pydantic_core import to_json
from sqlalchemy.orm import Session

from turnproof.dialog import Dialog
from turnproof.logs import dialog_from_json, dialog_to_json
from turnproof.server import limits
from turnproof.server.refusals import Invalid, NotFound
from turnproof.server.store.database import lock
from turnproof.server.store.tables import ReferenceDialogRow, ReferenceRow, now


def get(session: Session, id_: int) -> ReferenceRow:
    if reference := session.get(ReferenceRow, id_):
        return reference
    raise NotFound("There is no reference {id}.", id_)


def reserve(session: Session) -> None:
    """Changes to references take turns. Call it after `agents.reserve`, and before a replay is locked."""
    lock(session, "references")


def named(session: Session, name: str) -> ReferenceRow | None:
    return session.scalar(sa.select(ReferenceRow).where(ReferenceRow.name == name))


def every(session: Session) -> list[ReferenceRow]:
    return list(session.scalars(sa.select(ReferenceRow).order_by(ReferenceRow.name)))


def extend(session: Session, name: str, dialogs: Iterable[Dialog]) -> ReferenceRow:
    """Add to the reference of this name, or make it. Another dialog under a taken id gets a suffix."""
    reserve(session)
    reference = named(session, name) or ReferenceRow(name=name)
    session.add(reference)
    session.flush()
    columns = ReferenceDialogRow.digest, ReferenceDialogRow.dialog_id
    held = dict(
        session.execute(sa.select(*columns).where(ReferenceDialogRow.reference_id == reference.id)).all()
    )
    taken, rows = set(held.values()), []
    for dialog in dialogs:
        record = dialog_to_json(dialog)
        digest = hashlib.sha256(to_json(record)).hexdigest()
        if digest in held:
            continue
        if len(held) == limits.REFERENCE_DIALOGS:
            raise Invalid("A reference holds at most {limit:,} dialogs.", limits.REFERENCE_DIALOGS)
        plain = dialog.id.replace("\0", "")
        dialog_id = record["dialog_id"] = held[digest] = f"{plain}~{digest[:8]}" if plain in taken else plain
        taken.add(dialog_id)
        rows.append(
            {"reference_id": reference.id, "dialog_id": dialog_id, "digest": digest, "dialog": record}
        )
        reference.turns += len(dialog.turns)
    if rows:
        session.execute(sa.insert(ReferenceDialogRow), rows)
    reference.dialogs, reference.updated = len(held), now()
    return reference


def dialog_rows(session: Session, *conditions: sa.ColumnElement[bool]) -> list[ReferenceDialogRow]:
    return list(
        session.scalars(sa.select(ReferenceDialogRow).where(*conditions).order_by(ReferenceDialogRow.id))
    )


def dialogs(session: Session, *conditions: sa.ColumnElement[bool]) -> list[Dialog]:
    return [dialog_from_json(row.dialog) for row in dialog_rows(session, *conditions)]
