"""All the finders on one text, and an index for meeting in it what was found elsewhere in the dialog."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from turnproof.logs.curation.personal.addresses import addresses, whole_address
from turnproof.logs.curation.personal.contacts import PLAIN, emails
from turnproof.logs.curation.personal.dates import WrittenDate, dates
from turnproof.logs.curation.personal.found import Context, Found, Span, blanked
from turnproof.logs.curation.personal.lexicon import folded
from turnproof.logs.curation.personal.names import IDENTIFIER, WORD, in_identifiers, names
from turnproof.logs.curation.personal.numbers import is_amount, numbers, runs, stretches

_DIGIT = re.compile(r"\d")
#: A shorter number counts as a known one only when it stands alone, and not as a part of another.
_TELLING_LENGTH = 7


@dataclass(frozen=True, slots=True)
class Scan:
    #: The text with plain spaces and dashes, and of the same length.
    text: str
    found: list[Found]
    dates: list[WrittenDate]
    #: Where each `folded` word stands, outside all that was found.
    words: dict[str, list[Span]]
    #: The same for each number's `signs`.
    numbers: dict[str, list[Span]]
    identifiers: list[Span]


def signs(written: str) -> str:
    """A number or a code without its spacing."""
    return "".join(group for group in re.findall(r"[^\W_]+", written) if _counts(group)).upper()


def _counts(group: str) -> bool:
    return group.lower() not in ("номер", "no")


# Prompts, keys and canned answers recur in dialog after dialog.
@lru_cache(maxsize=8192)
def scan(text: str, context: Context, keep: re.Pattern[str] | None = None) -> Scan:
    rest = plain = text.translate(PLAIN)
    found: list[Found] = []

    def take(more: Iterable[Found]) -> None:
        """What one finder has taken, no other sees."""
        nonlocal rest
        taken: set[int] = set()
        for each in more:
            if taken.isdisjoint(range(each.start, each.end)):
                taken.update(range(each.start, each.end))
                found.append(each)
        if taken:
            rest = blanked(rest, ((at, at + 1) for at in taken))

    if keep:
        take(Found("thing", *match.span()) for match in keep.finditer(rest))
    if "@" in rest or "%40" in rest:
        take(emails(rest))
    written_dates = []
    if _DIGIT.search(rest):
        if context.field == "house":
            take(Found("house", *match.span()) for match in re.finditer(r"\d+", rest))
        take(addresses(rest, context))
        written_dates = list(dates(rest, context))
        rest = blanked(rest, (written.match.span() for written in written_dates))
        take(numbers(rest, context))
    if context.field == "street" and not found and len(rest) < 100 and not rest.islower():
        take(whole_address(rest))
    identifiers = [match.span() for match in IDENTIFIER.finditer(rest)]
    take(in_identifiers(rest, context))
    take(names(rest, context))
    words: dict[str, list[Span]] = {}
    for match in WORD.finditer(rest):
        words.setdefault(folded(match[0]), []).append(match.span())
    return Scan(plain, found, written_dates, words, _numbers(rest), identifiers)


def _numbers(text: str) -> dict[str, list[Span]]:
    spans = {match.span() for match in re.finditer(rf"\d{{{_TELLING_LENGTH},}}", text)}
    for run in runs(text):
        for first in range(len(run)):
            for last, (start, end) in stretches(run, first):
                alone = (first == 0 or text[start - 1] in " (") and (
                    last == len(run) - 1 or text[end] in " )"
                )
                if end - start >= (3 if alone else _TELLING_LENGTH) and not is_amount(text, start, end):
                    spans.add((start, end))
    index: dict[str, list[Span]] = {}
    for start, end in spans:
        index.setdefault(signs(text[start:end]), []).append((start, end))
    return index
