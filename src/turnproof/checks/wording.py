"""Finding the words of `says` and `never_says` in a message, as its reader sees them."""

import re
from collections.abc import Iterator, Sequence

from turnproof.checks.results import Unchecked
from turnproof.patterns import PatternError, search
from turnproof.suite import PlainText
from turnproof.text.markup import plain

_LOOKALIKES = str.maketrans("ёЁ’\u00a0\u202f", "еЕ'  ")
# No text goes on after its end, so this `$` is money.
_DOLLAR = re.compile(r"(?<!\\)\$(?= ?\??(?:\d|\\d|\[\d))")
_LOOKS_FOR_ABSENCE = re.compile(r"\(\?<?!")


def find(wording: PlainText | str, message: str, *, wanted: bool) -> tuple[int, int] | None:
    """Where the message says it. Raises Unchecked."""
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


def matches_anything(pattern: str) -> bool:
    """As `number|` and `(number)?` do: they need no character, and no particular place."""
    if _LOOKS_FOR_ABSENCE.search(pattern):
        return False
    return bool(search(pattern, "") and (span := search(pattern, "\0\0", 1)) and span[0] == 1)


def _patterns(wording: PlainText | str) -> list[str]:
    """Whoever writes `100 (guaranteed)` as a pattern means those very characters too."""
    if isinstance(wording, PlainText):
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
