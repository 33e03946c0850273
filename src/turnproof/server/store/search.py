"""Word search over dialogs.

Words are cut and folded here and not by the database, so that SQLite and PostgreSQL give the same
answers in any locale. The index is an FTS5 table in one and a tsvector with a GIN index in the other.
"""

import re
import unicodedata
from collections.abc import Mapping
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import Session

from turnproof.dialog import Dialog
from turnproof.server.store.database import is_postgres
from turnproof.server.store.tables import DialogRow

_INDEX = sa.table("dialog_words", sa.column("rowid", sa.Integer), sa.column("words"))
_WORD = re.compile(r"[^\W_]+")
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_WORD_LENGTH = 40
#: PostgreSQL's tsvector holds at most a megabyte.
_INDEXED_BYTES = 500_000


def _words(text: str) -> list[str]:
    folded = unicodedata.normalize("NFC", text).casefold().replace("ё", "е").replace("\u0301", "")
    return [word[:_WORD_LENGTH] for word in dict.fromkeys(_WORD.findall(folded))]


def words_of(dialog: Dialog) -> str:
    texts = [dialog.id]
    for message in dialog.messages:
        # The system prompt is the same in all of an agent's dialogs, and would match them all.
        if message.role != "system":
            texts += [message.content, *(f"{call.name} {call.arguments}" for call in message.tool_calls)]
    # Tool traffic is JSON, which often spells Russian letters as escapes.
    text = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), "\n".join(texts))
    return " ".join(_words(text)).encode()[:_INDEXED_BYTES].decode(errors="ignore")


def add(session: Session, words: Mapping[int, str]) -> None:
    value = "CAST(:words AS tsvector)" if is_postgres(session) else ":words"
    session.execute(
        sa.text(f"INSERT INTO dialog_words (rowid, words) VALUES (:id, {value})"),
        [{"id": id_, "words": text} for id_, text in words.items()],
    )


def remove(session: Session, id_: int) -> None:
    session.execute(sa.delete(_INDEX).where(_INDEX.c.rowid == id_))


def within(session: Session, dialogs: sa.Select[int, datetime], query: str) -> sa.Select[int, datetime]:
    """Those of the dialogs in which each word of the query starts some word."""
    words = _words(query)
    if not words:
        return dialogs.where(sa.false())
    if is_postgres(session):
        # The planner takes any prefix for rare, and would then look up 100,000 hits one at a time.
        session.execute(sa.text("SET LOCAL enable_nestloop = off"))
        terms = " & ".join(f"'{word}':*" for word in words)
        match = sa.text("words @@ CAST(:terms AS tsquery)").bindparams(terms=terms)
        return dialogs.join(_INDEX, _INDEX.c.rowid == DialogRow.id).where(match)
    match = sa.text("dialog_words MATCH :terms").bindparams(terms=" ".join(f'"{word}"*' for word in words))
    # The sum keeps SQLite from probing the index for each dialog, which repeats the whole search each time.
    return dialogs.join(_INDEX, _INDEX.c.rowid + 0 == DialogRow.id).where(match)
