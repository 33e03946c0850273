"""All the finders on one text, and an index for meeting in it what was found elsewhere in the dialog."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from turnproof.logs.curation.personal.addresses import addresses, whole_address
from turnproof.logs.curation.personal.contacts import emails, in_plain_signs
from turnproof.logs.curation.personal.dates import WrittenDate, dates
from turnproof.logs.curation.personal.found import Context, Found, Span
from turnproof.logs.curation.personal.lexicon import folded, look_up
from turnproof.logs.curation.personal.name_words import WORD
from turnproof.logs.curation.personal.names import IDENTIFIER, Name, in_identifiers, names
from turnproof.logs.curation.personal.numbers import is_amount, numbers, runs, stands_alone, stretches

_EXAMPLE = re.compile(r"\b(?:such as|e\.g\.|for example|например).*", re.IGNORECASE)
_DIGIT = re.compile(r"\d")
#: A shorter number counts as a known one only when it stands alone, and not as a part of another.
_TELLING_LENGTH = 7


@dataclass(frozen=True, slots=True)
class Scan:
    #: The text with plain spaces and dashes, and of the same length.
    text: str
    found: list[Found]
    #: What may be a name, and is not taken for one on this text alone.
    others: list[Name]
    dates: list[WrittenDate]
    #: Where each `folded` word stands, outside all that was found.
    words: dict[str, list[Span]]
    #: The same for each number's `signs`.
    numbers: dict[str, list[Span]]
    identifiers: list[Span]
    #: Of `words`, those that no dictionary has: they may be names in other letters, or glued together.
    unlisted: frozenset[str]

    def at(self, found: Found) -> str:
        return self.text[found.start : found.end]


class _Page:
    """A text under the finders. What one has taken is hidden from the next, and all else stays in place."""

    def __init__(self, text: str) -> None:
        self.rest = text
        self.found: list[Found] = []

    def take(self, findings: Iterable[Found]) -> None:
        taken: set[int] = set()
        new = []
        for each in findings:
            if taken.isdisjoint(range(each.start, each.end)):
                taken.update(range(each.start, each.end))
                new.append(each)
        self.found += new
        self.hide((each.start, each.end, each.kind != "thing") for each in new)

    def hide(self, spans: Iterable[tuple[int, int, bool]]) -> None:
        """Each span with whether it is personal: then it becomes \\0, and otherwise \\1."""
        if spans := list(spans):
            characters = list(self.rest)
            for start, end, personal in spans:
                characters[start:end] = ("\0" if personal else "\1") * (end - start)
            self.rest = "".join(characters)


def signs(written: str) -> str:
    """A number or a code without its spacing."""
    groups = re.findall(r"[^\W_]+", written.upper())
    return "".join(group for group in groups if group not in ("НОМЕР", "NO"))


# Prompts, keys and canned answers recur in dialog after dialog.
@lru_cache(maxsize=8192)
def scan(text: str, context: Context, keep: re.Pattern[str] | None = None) -> Scan:
    plain = in_plain_signs(text)
    page = _Page(plain)
    for left_alone in filter(None, (keep, _EXAMPLE if context.role == "definition" else None)):
        page.hide((*match.span(), False) for match in left_alone.finditer(page.rest))
    if "@" in page.rest or "%40" in page.rest:
        page.take(emails(page.rest))
    identifiers = [match.span() for match in IDENTIFIER.finditer(page.rest)]
    written_dates = _take_numbered(page, context) if _DIGIT.search(page.rest) else []
    if context.field == "street" and not page.found and len(plain) < 100 and not plain.islower():
        page.take(whole_address(page.rest))
    page.take(in_identifiers(page.rest, context))
    candidates = [name for name in names(page.rest, context) if name.parts]
    page.take(part for name in candidates if name.seems == "person" for part in name.parts)
    others = [name for name in candidates if name.seems != "person"]

    words: dict[str, list[Span]] = {}
    for match in WORD.finditer(page.rest):
        words.setdefault(folded(match[0]), []).append(match.span())
    unlisted = frozenset(word for word in words if word.isascii() and not look_up(word).ordinary)
    index: dict[str, list[Span]] = {}
    # What passed for an order's number here may be known as a phone from elsewhere.
    things = (
        (f.start, f.end) for f in page.found if f.kind == "thing" and f.end - f.start >= _TELLING_LENGTH
    )
    for start, end in {*_number_spans(page.rest), *things}:
        index.setdefault(signs(plain[start:end]), []).append((start, end))
    return Scan(plain, page.found, others, written_dates, words, index, identifiers, unlisted)


def _take_numbered(page: _Page, context: Context) -> list[WrittenDate]:
    """All that has digits. Every date is returned, since any may prove to be a birth date."""
    if context.field == "house":
        page.take(Found("house", *match.span()) for match in re.finditer(r"\d+", page.rest))
    page.take(addresses(page.rest, context))
    written_dates = list(dates(page.rest, context))
    page.hide((*written.match.span(), written.is_birth) for written in written_dates)
    page.take(numbers(page.rest, context))
    return written_dates


def _number_spans(text: str) -> Iterator[Span]:
    yield from (match.span() for match in re.finditer(rf"\d{{{_TELLING_LENGTH},}}", text))
    for run in runs(text):
        for first in range(len(run)):
            for last, (start, end) in stretches(run, first):
                least = 3 if stands_alone(text, run, first, last) else _TELLING_LENGTH
                if end - start >= least and not is_amount(text, start, end):
                    yield start, end
