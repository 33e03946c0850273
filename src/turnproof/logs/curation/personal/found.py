"""What the finders are told about a text, and what they report."""

from dataclasses import dataclass
from typing import Literal

Span = tuple[int, int]
#: A `thing` is an order, a product, a price or a city: what looks personal at times, and has to stay.
Kind = Literal[
    "name", "given", "surname", "patronymic", "initial", "login", "email", "phone", "card", "last_four",
    "document", "birth", "street", "house", "postcode", "thing",
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class Context:
    #: Who wrote the text; "data" for a key or a value in JSON, "definition" for a tool's description.
    role: str
    #: Whether the dialog has any Russian.
    russian: bool
    #: What the value's key says that it is.
    field: Kind | None = None
    #: What the agent has just asked the user for.
    asked: frozenset[Kind] = frozenset()
    #: Whether its author mostly writes in neither Russian nor English.
    foreign: bool = False


@dataclass(frozen=True, slots=True)
class Found:
    kind: Kind
    start: int
    end: int
    #: False for a guess, which gives way if the dialog's data lists the same text as a thing.
    sure: bool = True
    #: For a word of a Russian name: "masc" or "femn" where the words beside it tell.
    gender: str | None = None
    #: The same: whether they tell that it is not in the nominative.
    oblique: bool = False


def before(text: str, position: int, most: int = 60) -> str:
    return text[max(0, position - most) : position]


def in_case_of(model: str, word: str) -> str:
    if model.isupper() and len(model) > 1:
        return word.upper()
    return word.capitalize() if model[0].isupper() else word
