"""Word search over dialogs.

Words are cut and folded here and not by the database, so that SQLite and PostgreSQL give the same
answers in any locale. The index is an FTS5 table in one and a tsvector with a GIN index in the other.
It holds words as they were written. A query asks for each form of its words, so storing takes no dictionary.
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session

from turnproof.dialog import Dialog
from turnproof.server.store.database import is_postgres
from turnproof.server.store.tables import DialogRow
from turnproof.text.inflection import forms

_INDEX = sa.table("dialog_words", sa.column("rowid", sa.Integer), sa.column("words"))
_WORD = re.compile(r"[^\W_]+")
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_WORD_LENGTH = 40
#: PostgreSQL's tsvector holds at most a megabyte.
_INDEXED_BYTES = 500_000
#: Forms are asked for by this many letters at least. A Russian verb has over a hundred, with few beginnings.
_BEGINNING = 6
_SNIPPET_BEFORE, _SNIPPET_LENGTH = 30, 160


class _Term(NamedTuple):
    text: str
    #: Whether it is only the start of a word.
    goes_on: bool


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\u0301", "")


def _words(text: str) -> list[str]:
    folded = _plain(text).casefold().replace("ё", "е")
    return [word[:_WORD_LENGTH] for word in dict.fromkeys(_WORD.findall(folded))]


def _texts(dialog: Dialog) -> Iterator[str]:
    # The system prompt is the same in all of an agent's dialogs, and would match them all.
    for message in (each for each in dialog.messages if each.role != "system"):
        for text in (message.content, *(f"{call.name} {call.arguments}" for call in message.tool_calls)):
            # Tool traffic is JSON, which often spells Russian letters as escapes.
            yield _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)


def words_of(dialog: Dialog) -> str:
    text = "\n".join([dialog.id, *_texts(dialog)])
    return " ".join(_words(text)).encode()[:_INDEXED_BYTES].decode(errors="ignore")


@lru_cache(maxsize=1000)
def _terms(word: str) -> list[_Term]:
    """What a word of a query finds: the words that start with it, and its other forms."""
    length = max(len(word), _BEGINNING)
    others = {form for form in forms(word) if form.isalnum() and not form.startswith(word)}
    return [_Term(word, True), *sorted({_Term(form[:length], len(form) >= length) for form in others})]


def add(session: Session, words: Mapping[int, str]) -> None:
    value = "CAST(:words AS tsvector)" if is_postgres(session) else ":words"
    session.execute(
        sa.text(f"INSERT INTO dialog_words (rowid, words) VALUES (:id, {value})"),
        [{"id": id_, "words": text} for id_, text in words.items()],
    )


def remove(session: Session, *ids: int) -> None:
    session.execute(sa.delete(_INDEX).where(_INDEX.c.rowid.in_(ids)))


def within(session: Session, dialogs: sa.Select[int, datetime], query: str) -> sa.Select[int, datetime]:
    """Those of the dialogs that have a term for each word of the query."""
    wanted = list(map(_terms, _words(query)))
    if not wanted:
        return dialogs.where(sa.false())
    if is_postgres(session):
        # The planner takes any prefix for rare, and would then look up 100,000 hits one at a time.
        session.execute(sa.text("SET LOCAL enable_nestloop = off"))
        either = (" | ".join(f"'{text}'" + ":*" * goes_on for text, goes_on in terms) for terms in wanted)
        match = sa.text("words @@ CAST(:terms AS tsquery)").bindparams(terms=f"({') & ('.join(either)})")
        return dialogs.join(_INDEX, _INDEX.c.rowid == DialogRow.id).where(match)
    either = (" OR ".join(f'"{text}"' + "*" * goes_on for text, goes_on in terms) for terms in wanted)
    match = sa.text("dialog_words MATCH :terms").bindparams(terms=f"({') AND ('.join(either)})")
    # The sum keeps SQLite from probing the index for each dialog, which repeats the whole search each time.
    return dialogs.join(_INDEX, _INDEX.c.rowid + 0 == DialogRow.id).where(match)


@lru_cache(maxsize=10)
def _pattern(query: str) -> re.Pattern[str]:
    """Has a group for each word of the query."""
    groups = (
        "|".join(text.replace("е", "[её]") + r"[^\W_]*" * goes_on for text, goes_on in _terms(word))
        for word in _words(query)
    )
    return re.compile(rf"(?<![^\W_])(?:({')|('.join(groups)}))(?![^\W_])", re.IGNORECASE)


def snippet(dialog: Dialog, query: str) -> list[str]:
    """From the first text with the most words of the query, cut so that every second piece is one of them."""
    best: list[re.Match[str]] = []
    most, pattern = 0, _pattern(query)
    for text in _texts(dialog):
        hits = list(pattern.finditer(" ".join(_plain(text).encode(errors="replace").decode().split())))
        if (count := len({hit.lastindex for hit in hits})) > most:
            best, most = hits, count
        if most == pattern.groups:
            break
    return _around(best) if best else []


def _around(hits: list[re.Match[str]]) -> list[str]:
    text, first = hits[0].string, hits[0].start()
    start = 0 if first <= _SNIPPET_BEFORE else text.find(" ", first - _SNIPPET_BEFORE, first) + 1 or first
    end = start + _SNIPPET_LENGTH
    cuts = [start, *(min(cut, end) for hit in hits if hit.start() < end for cut in hit.span()), end]
    pieces = [text[a:b] for a, b in pairwise(cuts)]
    pieces[0], pieces[-1] = "…" * (start > 0) + pieces[0], pieces[-1] + "…" * (end < len(text))
    return pieces
