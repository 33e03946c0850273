"""What every part of a suite shares."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, StringConstraints

from turnproof.messages import msg

#: Keys and list positions from the top of a suite down to one value.
Place = tuple[str | int, ...]

#: The context of a validation that applies no limit on size.
STORED = "stored"

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Text = Annotated[str, StringConstraints(pattern=r"\S")]
#: A form sends a field that was left blank as empty text.
OptionalText = Annotated[
    str | None, BeforeValidator(lambda value: None if isinstance(value, str) and not value.strip() else value)
]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class MistakeAt(ValueError):
    """Raised by a validator to point at a place below the value that it checks."""

    def __init__(self, place: Place, message: str) -> None:
        super().__init__(message)
        self.place = place


def spelled(place: Place) -> str:
    """Such as `simulations[0].goal`."""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place).lstrip(".")


def refuse_repeated_names(key: str, names: Iterable[str]) -> None:
    seen = set()
    for index, name in enumerate(names):
        if name and name in seen:
            raise MistakeAt((key, index, "name"), msg("the name {name!r} is used twice", name))
        seen.add(name)


def suggestion(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    close = get_close_matches(word, list(known), n=1, cutoff=cutoff)
    return msg("; did you mean {name!r}?", close[0]) if close else ""
