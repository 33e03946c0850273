"""Notes that a helpdesk's staff leave for each other, which the customer never saw."""

from functools import lru_cache

from turnproof.messages import msg
from turnproof.wire.roles import plain
from turnproof.wire.values import NO, YES, Json

NOTES = msg("private notes")
_NOTE_NAMES = frozenset(
    {"note", "private", "internal", "private note", "internal note", "internal comment", "whisper"}
    | {"заметка", "внутренняя заметка", "приватная заметка", "внутренний комментарий", "скрытый комментарий"}
)
_FIELDS = (
    (
        "private, is private, private note, internal, is internal, is note, internal note, приватный, "
        "приватное, внутренний, внутреннее, скрытый, скрытое",
        YES,
    ),
    ("public, is public, публичный, публичное, видно клиенту", NO),
    (
        "role, type, message type, comment type, part type, visibility, тип, тип сообщения, видимость",
        _NOTE_NAMES,
    ),
)
_SIGNS = {name.replace(" ", ""): values for names, values in _FIELDS for name in names.split(", ")}


@lru_cache(maxsize=1000)
def _marks(fields: tuple[str, ...]) -> list[tuple[str, frozenset[str]]]:
    spellings = ((field, plain(field).replace(" ", "").removesuffix("?")) for field in fields)
    return [(field, _SIGNS[name]) for field, name in spellings if name in _SIGNS]


def is_private(record: Json) -> bool:
    """The same marks may also say that a whole chat is private, so look at the other messages too."""
    return any(plain(record[field]) in signs for field, signs in _marks(tuple(record)))
