"""Finding the words of `says` and `never_says` in a message, as its reader sees them."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from turnproof.checks.results import Unchecked
from turnproof.patterns import PatternError, search
from turnproof.suite import Value, Wording
from turnproof.text.markup import plain

if TYPE_CHECKING:
    from turnproof.text.values.fact import Fact

_LOOKALIKES = str.maketrans("ёЁ’\u00a0\u202f", "еЕ'  ")
# No text goes on after its end, so this `$` is money.
_DOLLAR = re.compile(r"(?<!\\)\$(?= ?\??(?:\d|\\d|\[\d))")
_LOOKS_FOR_ABSENCE = re.compile(r"\(\?<?!")


def find(wording: Wording, message: str, *, wanted: bool) -> tuple[int, int] | None:
    """Where the message says it. Raises Unchecked."""
    if isinstance(wording, Value) and (sought := values_in(wording.text)):
        return _stated(sought, values_in(message))
    # A pattern such as `^[^*]*$` is about form, and must not be met by taking the markup out.
    as_written = (
        wanted and isinstance(wording, str) and ("^" in wording or _LOOKS_FOR_ABSENCE.search(wording))
    )
    for text, places in _readings(message):
        for pattern in _patterns(wording):
            try:
                span = search(pattern.translate(_LOOKALIKES), text, ignore_case=True)
            except PatternError as error:
                raise Unchecked(str(error)) from None
            if span:
                start, end = span
                return places[start], places[end - 1] + 1 if end > start else places[start]
        if as_written:
            break
    return None


def values_in(text: str) -> list["Fact"]:
    from turnproof.text.answer import Answer
    from turnproof.text.values.extraction import find_facts

    return find_facts(Answer(text, keep_courtesy=True), with_names=False)


def _stated(sought: Sequence["Fact"], stated: Sequence["Fact"]) -> tuple[int, int] | None:
    """The place of the last value, if all are there: "2-3 days" is two."""
    equals = [
        [new.span for new in stated if set(old.readings) & set(new.readings) and not old.clashes_with(new)]
        for old in sought
    ]
    return equals[-1][0] if all(equals) else None


def matches_anything(pattern: str) -> bool:
    """As `number|` and `(number)?` do: they need no character, and no particular place."""
    if _LOOKS_FOR_ABSENCE.search(pattern):
        return False
    return bool(search(pattern, "") and (span := search(pattern, "\0\0", 1)) and span[0] == 1)


def _patterns(wording: Wording) -> list[str]:
    """Whoever writes `100 (guaranteed)` as a pattern means those very characters too."""
    if not isinstance(wording, str):
        return [_literal(wording.text.strip())]
    return [_DOLLAR.sub(r"\\$", wording), *([_literal(wording)] if set(wording) & set("()[]$^+*?") else [])]


def _literal(text: str) -> str:
    """From the start of a word, with any ending; but 100 is not in 1,100 or 1000."""
    before = r"(?<!\d[.,]?)" if text[0].isdigit() else r"(?<![^\W_])" if text[0].isalpha() else ""
    after = r"(?:[.,]00?)?(?![.,]?\d)" if text[-1].isdigit() else ""
    return before + r"\s+".join(map(re.escape, text.split())) + after


def _readings(message: str) -> Iterator[tuple[str, Sequence[int]]]:
    """As written, then without markup and doubled spaces; each with its characters' places in the message."""
    yield message.translate(_LOOKALIKES), range(len(message) + 1)
    bare = plain(message)
    kept: list[int] = []
    for place, character in enumerate(bare):
        if character != " " or (message[place].isspace() and kept and bare[kept[-1]] != " "):
            kept.append(place)
    yield "".join(bare[place] for place in kept), [*kept, len(message)]
