"""References: named sets of dialogs to replay. Every change to their dialogs is a revision."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import sqlalchemy as sa
from pydantic_core import to_json
from sqlalchemy.orm import Session

from turnproof.dialog import Dialog
from turnproof.server import limits
from turnproof.server.refusals import Conflict, Invalid, NotFound
from turnproof.server.store.database import lock
from turnproof.server.store.tables import ReferenceDialogRow, ReferenceRow, RevisionRow, now
from turnproof.wire.dialogs import dialog_from_json, dialog_to_json

Action = Literal["add", "remove", "tag", "untag", "accept", "replace", "sample", "undo", "restore"]


@dataclass(frozen=True)
class Held:
    """A dialog of a reference, with what its row says of it."""

    dialog: Dialog
    digest: str
    place: int
    accepted: frozenset[tuple[int, int]] = frozenset()


def get(session: Session, id_: int) -> ReferenceRow:
    if reference := session.get(ReferenceRow, id_):
        return reference
    raise NotFound("There is no reference {id}.", id_)


def reserve(session: Session) -> None:
    """Changes to references take turns. Call it after `agents.reserve`, and before a job is locked."""
    lock(session, "references")


def named(session: Session, name: str) -> ReferenceRow | None:
    return session.scalar(sa.select(ReferenceRow).where(ReferenceRow.name == name))


def every(session: Session) -> list[ReferenceRow]:
    return list(session.scalars(sa.select(ReferenceRow).order_by(ReferenceRow.name)))


def within(reference: ReferenceRow, revision: int | None = None) -> sa.ColumnElement[bool]:
    """Picks the dialogs of a revision, by default the newest."""
    number, row = reference.revision if revision is None else revision, ReferenceDialogRow
    if number > reference.revision:
        raise NotFound("{name} has no revision {number}.", reference.name, number)
    return (
        (row.reference_id == reference.id)
        & (row.added <= number)
        & (row.removed.is_(None) | (row.removed > number))
    )


def among(names: Collection[str]) -> sa.ColumnElement[bool]:
    return ReferenceDialogRow.dialog_id.in_(names)


def held(session: Session, *conditions: sa.ColumnElement[bool]) -> dict[str, Held]:
    rows = session.scalars(
        sa.select(ReferenceDialogRow).where(*conditions).order_by(ReferenceDialogRow.place)
    )
    return {
        row.dialog_id: Held(
            dialog_from_json(row.dialog), row.digest, row.place, frozenset(map(tuple, row.accepted or ()))
        )
        for row in rows
    }


def dialogs(session: Session, *conditions: sa.ColumnElement[bool]) -> list[Dialog]:
    return [each.dialog for each in held(session, *conditions).values()]


def row_ids(session: Session, *conditions: sa.ColumnElement[bool]) -> list[int]:
    """A row's dialog never changes, so a job keeps these."""
    return list(
        session.scalars(
            sa.select(ReferenceDialogRow.id).where(*conditions).order_by(ReferenceDialogRow.place)
        )
    )


def holding(session: Session, digests: Collection[str]) -> list[str]:
    """The names of those that hold one of these dialogs in any revision."""
    rows = session.execute(sa.select(ReferenceRow.name, ReferenceDialogRow.digest).join(ReferenceDialogRow))
    return sorted({name for name, digest in rows if digest in digests})


def accepted_turns(session: Session, reference_id: int) -> dict[int, list[tuple[str, int]]]:
    """By replay: the turns whose answers the reference has taken from it, and still holds."""
    row, found = ReferenceDialogRow, defaultdict(list)
    marked = sa.select(row.dialog_id, row.accepted).order_by(row.place)
    marked = marked.where(row.reference_id == reference_id, row.removed.is_(None), row.accepted.is_not(None))
    for name, pairs in session.execute(marked):
        for replay, turn in pairs or ():
            found[replay].append((name, turn))
    return found


def extend(
    session: Session, name: str, dialogs: Iterable[Dialog], author: str, removing: Collection[str] = ()
) -> ReferenceRow:
    """Add to the reference of this name, or make it. Another dialog under a taken id gets a suffix."""
    reserve(session)
    reference = named(session, name) or ReferenceRow(name=name)
    session.add(reference)
    session.flush()
    row = ReferenceDialogRow
    staying = sa.select(row.dialog_id, row.digest).where(within(reference), ~among(removing))
    taken = dict(session.execute(staying).all())
    known = set(taken.values())
    last = session.scalar(sa.select(sa.func.max(row.place)).where(row.reference_id == reference.id)) or 0
    new: dict[str, Held | None] = dict.fromkeys(removing)
    for place, dialog in enumerate(dialogs, last + 1):
        if (digest := digest_of(dialog)) in known:
            continue
        plain = dialog.id.replace("\0", "")
        dialog_id = f"{plain}~{digest[:8]}" if plain in taken else plain
        taken[dialog_id] = digest
        known.add(digest)
        _require_room(len(taken))
        new[dialog_id] = Held(
            Dialog(dialog_id, dialog.messages, dialog.tools, dialog.metadata), digest, place
        )
    revise(session, reference, new, "add", author)
    return reference


def digest_of(dialog: Dialog) -> str:
    return hashlib.sha256(to_json(dialog_to_json(dialog))).hexdigest()


def revise(
    session: Session,
    reference: ReferenceRow,
    wanted: Mapping[str, Held | None],
    action: Action,
    author: str,
    **details: Any,
) -> int | None:
    """Put these dialogs in, or with None take them out. Gives the new revision, unless no dialog changed."""
    own = sa.update(ReferenceDialogRow).where(within(reference))
    old = held(session, within(reference), among(wanted))
    changed = {name: new for name, new in wanted.items() if _dialog(new) != _dialog(old.get(name))}
    for name, new in wanted.items():
        if new and name not in changed and new.accepted != old[name].accepted:
            session.execute(own.where(among([name])).values(accepted=sorted(new.accepted) or None))
    if not changed:
        return None
    number = reference.revision + 1
    coming, going = list(filter(None, changed.values())), [old[name] for name in changed if name in old]
    _require_room(count := reference.dialogs + len(coming) - len(going))
    if not count:
        raise Invalid("A reference needs at least one dialog. Delete the reference instead.")
    session.execute(own.where(among(changed)).values(removed=number))
    if coming:
        shared = {"reference_id": reference.id, "added": number}
        session.execute(sa.insert(ReferenceDialogRow), [shared | _columns(each) for each in coming])
    counts = Counter(
        "removed" if not new else "changed" if name in old else "added" for name, new in changed.items()
    )
    details |= {**counts, "examples": list(changed)[:3]}
    session.add(
        RevisionRow(reference_id=reference.id, number=number, action=action, author=author, details=details)
    )
    reference.turns += sum(len(each.dialog.turns) for each in coming)
    reference.turns -= sum(len(each.dialog.turns) for each in going)
    reference.revision, reference.dialogs, reference.updated = number, count, now()
    return number


def undo(session: Session, reference: ReferenceRow, number: int, author: str) -> None:
    """Take back what one revision did, and leave what the others did."""
    before, after = _difference(session, reference, number - 1, number)
    present = held(session, within(reference), among(before))
    for name in before:
        if _dialog(present.get(name)) not in (_dialog(after.get(name)), _dialog(before[name])):
            raise Conflict(
                "Dialog {dialog} has changed again since revision {number}. Undo the later change first.",
                name,
                number,
            )
    if not revise(session, reference, before, "undo", author, revision=number):
        raise Conflict("Revision {number} has already been undone.", number)


def restore(session: Session, reference: ReferenceRow, number: int, author: str) -> None:
    then, _ = _difference(session, reference, number, reference.revision)
    revise(session, reference, then, "restore", author, revision=number)


def _difference(
    session: Session, reference: ReferenceRow, one: int, other: int
) -> tuple[dict[str, Held | None], dict[str, Held]]:
    """The dialogs that differ, as each revision has them. The first names those that it lacks too."""
    first, second = within(reference, one), within(reference, other)
    theirs = held(session, second, ~first)
    return {**dict.fromkeys(theirs), **held(session, first, ~second)}, theirs


def _require_room(count: int) -> None:
    if count > limits.REFERENCE_DIALOGS:
        raise Invalid("A reference holds at most {limit:,} dialogs.", limits.REFERENCE_DIALOGS)


def _dialog(entry: Held | None) -> Dialog | None:
    return entry.dialog if entry else None


def _columns(entry: Held) -> dict[str, Any]:
    return {
        "dialog_id": entry.dialog.id,
        "digest": entry.digest,
        "place": entry.place,
        "accepted": sorted(entry.accepted) or None,
        "dialog": dialog_to_json(entry.dialog),
    }
