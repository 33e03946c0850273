"""Dialogs that were recorded elsewhere, and come to Audit in a log or through the API."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime

import sqlalchemy as sa
from sqlalchemy.orm import Session

from turnproof.dialog import Dialog
from turnproof.logs import Malformed
from turnproof.logs.times import Clock
from turnproof.server.store import dialogs
from turnproof.server.store.database import lock
from turnproof.server.store.dialogs import Entry, Source
from turnproof.server.store.tables import DialogRow

#: What an upload changes in the list. A person's verdict stays.
_RENEWED = ("dialog_id", "digest", "preview", "created", "zoneless")


def digest_of(dialog: Dialog) -> str:
    """Of its id, and of what was said and when. Tags, samples and other fields do not make another dialog."""
    said = [
        (m.role, m.content, m.timestamp, [(call.name, call.arguments) for call in m.tool_calls])
        for m in dialog.messages
    ]
    return hashlib.sha256(json.dumps([dialog.id, said]).encode()).hexdigest()[:32]


def entries(
    recorded: Sequence[Dialog], source: Source, agent: str | None, day_first: bool | None = None
) -> Iterator[Entry]:
    clock = Clock((message.timestamp for dialog in recorded for message in dialog.messages), day_first)
    return (
        dialogs.entry(dialog, source, agent=agent, created=began(dialog, clock), digest=digest_of(dialog))
        for dialog in recorded
    )


def began(dialog: Dialog, clock: Clock) -> datetime | None:
    """Its first timestamp, if that can be read. It has a zone only if the log names one."""
    with suppress(Malformed, OverflowError):
        for message in dialog.messages:
            if message.timestamp:
                moment = clock.read(message.timestamp)
                return moment.astimezone(UTC) if moment.tzinfo else moment
    return None


def add_once(session: Session, uploaded: Sequence[tuple[Entry, str]], agent: str | None) -> int:
    """Each takes the place of the copies that Audit has, or else is added. Gives how many had a copy.

    Each comes with its digest before redaction, so that it also reaches a copy that was uploaded without.
    """
    lock(session, "uploads")
    by_digest = {digest: each for each, original in uploaded for digest in (original, each.listed["digest"])}
    if newer := {id_: by_digest[digest] for id_, digest in _copies(session, by_digest, agent)}:
        dialogs.replace(session, newer, [*_RENEWED, "agent"] if agent else _RENEWED)
    replaced = {each.listed["digest"] for each in newer.values()}
    dialogs.add(session, (each for each, _ in uploaded if each.listed["digest"] not in replaced))
    return len(replaced)


def _copies(session: Session, digests: Iterable[str], agent: str | None) -> Sequence[tuple[int, str]]:
    """The same dialog under another agent is no copy."""
    query = sa.select(DialogRow.id, DialogRow.digest).where(DialogRow.digest.in_(list(digests)))
    if agent:
        query = query.where(sa.func.coalesce(DialogRow.agent, agent) == agent)
    return [(id_, digest) for id_, digest in session.execute(query.with_for_update()) if digest]
