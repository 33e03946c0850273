"""Every dialog that Audit lists."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Any, Literal, TypeVar

import sqlalchemy as sa
from sqlalchemy.orm import Session

from turnproof.dialog import Dialog
from turnproof.errors import InputError
from turnproof.messages.printable import printable
from turnproof.server.refusals import NotFound
from turnproof.server.store import search
from turnproof.server.store.tables import DialogRow, Json, TagRow, TranscriptRow, now
from turnproof.wire.dialogs import dialog_from_json, dialog_to_json

T = TypeVar("T")
Source = Literal["import", "api", "chat", "replay", "simulation"]

_PREVIEW_LENGTH = 120


@dataclass(frozen=True, slots=True)
class Entry:
    """A dialog made ready to store. Making it is the slow part, and needs no transaction."""

    listed: Json
    transcript: Json
    words: str
    tags: set[str]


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
    digest: str | None = None,
) -> Entry:
    opening = next((message.content for message in dialog.messages if message.role == "user"), "")
    listed = {
        "dialog_id": dialog.id[:_PREVIEW_LENGTH],
        "agent": agent,
        "version": version,
        "source": source,
        "simulation": simulation,
        "created": created.replace(tzinfo=created.tzinfo or UTC) if created else now(),
        "zoneless": bool(created and not created.tzinfo),
        "digest": digest,
        "turns": len(dialog.turns),
        "preview": " ".join(opening[: 2 * _PREVIEW_LENGTH].split())[:_PREVIEW_LENGTH],
        "verdict": verdict,
        "outcome": verdict,
        "score": score,
        "reviewed": False,
        "interrupted": interrupted,
    }
    transcript = {"dialog": dialog_to_json(dialog), "result": result, "replay_id": replay_id}
    return Entry(listed, transcript, search.words_of(dialog), tags_of(dialog))


def tags_of(dialog: Dialog) -> set[str]:
    """As an index can hold them."""
    return {printable(tag)[:_PREVIEW_LENGTH] for tag in dialog.tags}


def in_parts(items: Iterable[T]) -> Iterator[list[T]]:
    """So that a large upload's entries are never all in memory, nor its ids in one statement."""
    rest = iter(items)
    return iter(lambda: list(islice(rest, 1000)), [])


def add(session: Session, entries: Iterable[Entry]) -> list[int]:
    return [id_ for part in in_parts(entries) for id_ in _add_part(session, part)]


def _add_part(session: Session, entries: Sequence[Entry]) -> list[int]:
    connection = session.connection()
    insert = sa.insert(DialogRow).returning(DialogRow.id, sort_by_parameter_order=True)
    stored = dict(zip(connection.scalars(insert, [each.listed for each in entries]), entries, strict=True))
    connection.execute(sa.insert(TranscriptRow), [{"id": i, **each.transcript} for i, each in stored.items()])
    _index(session, stored)
    return list(stored)


def _index(session: Session, stored: Mapping[int, Entry]) -> None:
    search.add(session, {i: each.words for i, each in stored.items()})
    if tags := [{"dialog_id": i, "tag": tag} for i, each in stored.items() for tag in each.tags]:
        session.connection().execute(sa.insert(TagRow), tags)


def replace(session: Session, newer: Mapping[int, Entry], columns: Sequence[str]) -> None:
    """Put other messages, and these `columns` of the list, under ids that the caller has locked."""
    listed = [{"id": i, **{name: each.listed[name] for name in columns}} for i, each in newer.items()]
    session.execute(sa.update(DialogRow), listed)
    session.execute(
        sa.update(TranscriptRow),
        [{"id": i, "dialog": each.transcript["dialog"]} for i, each in newer.items()],
    )
    session.execute(sa.delete(TagRow).where(TagRow.dialog_id.in_(newer)))
    search.remove(session, *newer)
    _index(session, newer)


def rewrite(session: Session, id_: int, grown: Entry) -> None:
    """For a chat, which grows by a turn at a time."""
    find(session, id_, locked=True)
    replace(session, {id_: grown}, ["turns"])


def give_verdict(session: Session, id_: int, verdict: str, result: Any) -> None:
    """For one that was stored without. A person may have reviewed or deleted it since."""
    if row := session.get(DialogRow, id_, with_for_update=True):
        row.verdict, row.outcome = verdict, row.outcome if row.reviewed else verdict
        session.get_one(TranscriptRow, id_).result = result


def find(session: Session, id_: int, *, locked: bool = False) -> tuple[DialogRow, TranscriptRow]:
    if row := session.get(DialogRow, id_, with_for_update=locked):
        return row, session.get_one(TranscriptRow, id_)
    raise NotFound("There is no dialog {id}.", id_)


def remove(session: Session, ids: Sequence[int]) -> list[int]:
    """Gives those that were there."""
    removed = list(session.scalars(sa.delete(DialogRow).where(DialogRow.id.in_(ids)).returning(DialogRow.id)))
    search.remove(session, *removed)
    return removed


Conditions = Sequence[sa.ColumnElement[bool]]


def _matching(session: Session, conditions: Conditions, query: str) -> sa.Select[int, datetime]:
    listed = sa.select(DialogRow.id, DialogRow.created).where(*conditions)
    return search.within(session, listed, query) if query else listed


def ids(session: Session, conditions: Conditions, query: str) -> list[int]:
    return list(session.scalars(_matching(session, conditions, query)))


def page(
    session: Session, conditions: Conditions, query: str, limit: int, offset: int
) -> tuple[int, Sequence[DialogRow]]:
    listed = _matching(session, conditions, query)
    # A search is worked out once, for the count and the page together.
    hits = listed.cte().prefix_with("MATERIALIZED") if query else listed.subquery()
    count = sa.select(sa.func.count()).select_from(hits)
    window = sa.select(hits.c.id, count.scalar_subquery()).order_by(hits.c.created.desc(), hits.c.id.desc())
    found = session.execute(window.limit(limit).offset(offset)).all()
    if not found:
        return session.scalars(count).one() if offset else 0, []
    rows = sa.select(DialogRow).where(DialogRow.id.in_(id_ for id_, _ in found))
    return found[0][1], session.scalars(rows.order_by(DialogRow.created.desc(), DialogRow.id.desc())).all()


def tags(session: Session, ids: Iterable[int]) -> defaultdict[int, list[str]]:
    found = defaultdict(list)
    for row in session.scalars(sa.select(TagRow).where(TagRow.dialog_id.in_(ids)).order_by(TagRow.tag)):
        found[row.dialog_id].append(row.tag)
    return found


def commonest_tags(session: Session, limit: int) -> list[str]:
    query = sa.select(TagRow.tag).group_by(TagRow.tag).order_by(sa.func.count().desc(), TagRow.tag)
    return sorted(session.scalars(query.limit(limit)), key=str.casefold)


def snippets(session: Session, ids: Iterable[int], query: str) -> dict[int, list[str]]:
    held = session.execute(sa.select(TranscriptRow.id, TranscriptRow.dialog).where(TranscriptRow.id.in_(ids)))
    found = {}
    for id_, record in held:
        with suppress(InputError):  # an earlier release may have stored what today's reader refuses
            found[id_] = search.snippet(dialog_from_json(record), query)
    return found


def reviews(session: Session, agent: str | None) -> Counter[tuple[str | None, str | None]]:
    """How many reviewed simulated dialogs have each pair of a machine's and a person's verdict."""
    pairs = DialogRow.verdict, DialogRow.outcome
    query = sa.select(*pairs, sa.func.count()).where(DialogRow.reviewed, DialogRow.source == "simulation")
    if agent:
        query = query.where(DialogRow.agent == agent)
    return Counter({(machine, person): n for machine, person, n in session.execute(query.group_by(*pairs))})
