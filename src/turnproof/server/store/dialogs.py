"""Every dialog that Audit lists."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Any, Literal

import sqlalchemy as sa
from sqlalchemy.orm import Session

from turnproof.dialog import Dialog
from turnproof.logs import Malformed, dialog_to_json
from turnproof.logs.times import Clock
from turnproof.server.refusals import NotFound
from turnproof.server.store import search
from turnproof.server.store.tables import DialogRow, Json, RepeatRow, TranscriptRow, now

Source = Literal["import", "api", "chat", "replay", "simulation"]

_PREVIEW_LENGTH = 120


@dataclass(frozen=True, slots=True)
class Entry:
    """A dialog made ready to store. Making it is the slow part, and needs no transaction."""

    listed: Json
    transcript: Json
    words: str


def entry(
    dialog: Dialog,
    source: Source,
    *,
    agent: str | None = None,
    version: int | None = None,
    simulation: str | None = None,
    verdict: str | None = None,
    score: float | None = None,
    result: Any = None,
    replay_id: int | None = None,
    interrupted: bool = False,
    created: datetime | None = None,
) -> Entry:
    opening = next((message.content for message in dialog.messages if message.role == "user"), "")
    listed = {
        "dialog_id": dialog.id[:_PREVIEW_LENGTH],
        "agent": agent,
        "version": version,
        "source": source,
        "simulation": simulation,
        "created": created or now(),
        "turns": len(dialog.turns),
        "preview": " ".join(opening[: 2 * _PREVIEW_LENGTH].split())[:_PREVIEW_LENGTH],
        "verdict": verdict,
        "outcome": verdict,
        "score": score,
        "reviewed": False,
        "interrupted": interrupted,
    }
    transcript = {"dialog": dialog_to_json(dialog), "result": result, "replay_id": replay_id}
    return Entry(listed, transcript, search.words_of(dialog))


def recorded_entries(dialogs: Sequence[Dialog], source: Source, agent: str | None) -> Iterator[Entry]:
    """A recorded dialog is dated by its first timestamp, where it has one that can be read."""
    clock = Clock(message.timestamp for dialog in dialogs for message in dialog.messages)
    return (entry(dialog, source, agent=agent, created=_began(dialog, clock)) for dialog in dialogs)


def _began(dialog: Dialog, clock: Clock) -> datetime | None:
    with suppress(Malformed, OverflowError):
        for message in dialog.messages:
            if message.timestamp:
                return clock.instant(message.timestamp).astimezone(UTC)
    return None


def add(session: Session, entries: Iterable[Entry]) -> list[int]:
    """A part at a time, so that a large upload's entries are never all in memory."""
    rest = iter(entries)
    return [id_ for part in iter(lambda: list(islice(rest, 1000)), []) for id_ in _add_part(session, part)]


def _add_part(session: Session, entries: Sequence[Entry]) -> list[int]:
    connection = session.connection()
    insert = sa.insert(DialogRow).returning(DialogRow.id, sort_by_parameter_order=True)
    stored = dict(zip(connection.scalars(insert, [each.listed for each in entries]), entries, strict=True))
    connection.execute(sa.insert(TranscriptRow), [{"id": i, **each.transcript} for i, each in stored.items()])
    search.add(session, {i: each.words for i, each in stored.items()})
    return list(stored)


def rewrite(session: Session, id_: int, grown: Entry) -> None:
    """For a chat, which grows by a turn at a time."""
    row, transcript = find(session, id_, locked=True)
    row.turns, transcript.dialog = grown.listed["turns"], grown.transcript["dialog"]
    search.remove(session, id_)
    search.add(session, {id_: grown.words})


def give_verdict(session: Session, id_: int, verdict: str, result: Any) -> None:
    """For one that was stored without. A person may have reviewed or deleted it since."""
    if row := session.get(DialogRow, id_, with_for_update=True):
        row.verdict, row.outcome = verdict, row.outcome if row.reviewed else verdict
        session.get_one(TranscriptRow, id_).result = result


def find(session: Session, id_: int, *, locked: bool = False) -> tuple[DialogRow, TranscriptRow]:
    if row := session.get(DialogRow, id_, with_for_update=locked):
        return row, session.get_one(TranscriptRow, id_)
    raise NotFound("There is no dialog {id}.", id_)


def remove(session: Session, id_: int) -> None:
    session.delete(find(session, id_, locked=True)[0])
    search.remove(session, id_)


def review(session: Session, id_: int, given: Json | None) -> None:
    """Record a person's verdict, or withdraw it. The simulation's status follows."""
    row, transcript = find(session, id_, locked=True)
    transcript.review, row.reviewed = given, given is not None
    row.outcome = given["outcome"] if given else row.verdict
    session.execute(sa.update(RepeatRow).where(RepeatRow.dialog_id == id_).values(outcome=row.outcome))


def page(
    session: Session, conditions: Sequence[sa.ColumnElement[bool]], query: str | None, limit: int, offset: int
) -> tuple[int, Sequence[DialogRow]]:
    listed = sa.select(DialogRow.id, DialogRow.created).where(*conditions)
    # A search is worked out once, for the count and the page together.
    hits = (
        search.within(session, listed, query).cte().prefix_with("MATERIALIZED")
        if query
        else listed.subquery()
    )
    count = sa.select(sa.func.count()).select_from(hits)
    window = sa.select(hits.c.id, count.scalar_subquery()).order_by(hits.c.created.desc(), hits.c.id.desc())
    found = session.execute(window.limit(limit).offset(offset)).all()
    if not found:
        return session.scalars(count).one() if offset else 0, []
    rows = sa.select(DialogRow).where(DialogRow.id.in_(id_ for id_, _ in found))
    return found[0][1], session.scalars(rows.order_by(DialogRow.created.desc(), DialogRow.id.desc())).all()


def reviews(session: Session, agent: str | None) -> Counter[tuple[str | None, str | None]]:
    """How many reviewed simulated dialogs have each pair of a machine's and a person's verdict."""
    pairs = DialogRow.verdict, DialogRow.outcome
    query = sa.select(*pairs, sa.func.count()).where(DialogRow.reviewed, DialogRow.source == "simulation")
    if agent:
        query = query.where(DialogRow.agent == agent)
    return Counter({(machine, person): n for machine, person, n in session.execute(query.group_by(*pairs))})
