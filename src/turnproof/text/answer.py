"""An answer read into claims: sentences, list items and table cells, each tied to its subject."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from turnproof.text import markup
from turnproof.text.blocks import Block, blocks
from turnproof.text.courtesy import is_courtesy
from turnproof.text.language import LATIN, language_of
from turnproof.text.quoting import quote
from turnproof.text.sentences import Span, clauses, lines, sentences
from turnproof.text.words import Word, find_words

_BOLD_LINE = re.compile(r"\s*(?:\*\*|__)[^*_.!?]{1,60}(?:\*\*|__):?\s*")
_LABEL = re.compile(r"[^:.!?\n]{1,50}:(?=\s)")
_LABEL_WORDS, _LEAD_WORDS = 5, 2
_BOLD_LEAD = re.compile(r"\*\*[^*\d]{1,40}\.\*\* \S")
_UNSAID = frozenset(["a", "an", "the", "please", "пожалуйста"])
#: Stands in for a value that may vary.
PLACEHOLDER = "x"
#: A word's key, and whether its clause denies it.
Signed = tuple[str, bool]


def tidy(text: str) -> str:
    return re.sub(r" (?=[.,;:!?])", "", " ".join(text.split()))


def wording_of(text: str) -> tuple[str, ...]:
    """Equal for two sentences that differ in case, articles and punctuation only."""
    tokens = re.findall(r"[-+]?\d+(?:[.,:/]\d+)*|[^\s.,;:!?…\"«»“”()—–-]+", text.lower())
    return (*(token for token in tokens if token not in _UNSAID), "?" * text.endswith("?"))


@dataclass(frozen=True, eq=False)
class Claim:
    span: Span
    #: Without markup, and without pleasantries at either end.
    text: str
    words: tuple[Word, ...]
    block: Block
    #: A heading, or the head of a table's column: it names a subject and says nothing of it.
    is_heading: bool
    #: What it stands under: a heading, the line that opens its list, its item, or its row and column.
    subject: tuple["Claim", ...]

    @cached_property
    def wording(self) -> tuple[str, ...]:
        return wording_of(self.text)

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(word.key for word in self.words if word.is_content)

    @cached_property
    def needed_subject(self) -> tuple["Claim", ...]:
        """Its subject, if it says nothing without, as a cell or a very short item does."""
        is_bare = self.block.kind == "cell" or (self.block.kind == "item" and len(self.keys) <= 2)
        return self.subject if is_bare else ()

    @cached_property
    def full_keys(self) -> frozenset[str]:
        return self.keys.union(*(claim.keys for claim in self.needed_subject))

    @cached_property
    def company(self) -> dict[Word, set[str]]:
        """For each content word, the two before it and the two after."""
        words = [word for word in self.words if word.is_content]
        return {
            word: {other.key for other in words[max(0, at - 2) : at + 3]} - {word.key}
            for at, word in enumerate(words)
        }

    @cached_property
    def label_end(self) -> int:
        """Where a label such as "Flight Number:" ends. Its capitals make no name."""
        if self.is_heading:
            return self.span[1]
        label = _LABEL.match(self.text + " ")
        count = len(find_words(label.group())) if label else 0
        return self.words[count - 1].end if 0 < count <= min(_LABEL_WORDS, len(self.words)) else self.span[0]

    @property
    def is_question(self) -> bool:
        return self.text.rstrip('"»”).!').endswith(("?", "？"))

    @property
    def negates(self) -> bool:
        return any(word.negates for word in self.words)


class Answer:
    def __init__(
        self, text: str, varied: Sequence[tuple[Span, str]] = (), *, keep_courtesy: bool = False
    ) -> None:
        """`varied` are the places of values that may vary, each with a name for its kind."""
        self._keep_courtesy = keep_courtesy
        self.text = text
        self.varied = varied
        #: As long as `text`, without markup and varying values.
        self.plain = markup.plain(_masked(text, [span for span, _ in self.varied]))
        self.words = find_words(self.plain)
        self._word_starts = [word.start for word in self.words]
        self.language = language_of(self.words)
        #: Pleasantries are left out.
        self.claims = list(self._read())
        self._claim_starts = [claim.span[0] for claim in self.claims]

    @property
    def is_russian_or_english(self) -> bool:
        return self.language in ("Russian", "English", None) or (
            self.language == LATIN and self.plain.isascii()
        )

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(word.key for word in self.words)

    @cached_property
    def denied(self) -> frozenset[Word]:
        """The words of each clause that has a negation."""
        parts = (self.words_in(span) for claim in self.claims for span in clauses(self.plain, claim.span))
        return frozenset(word for words in parts if any(w.negates for w in words) for word in words)

    @cached_property
    def signed_keys(self) -> frozenset[Signed]:
        return self.signed(self.claims)

    def signed(self, claims: Iterable[Claim]) -> frozenset[Signed]:
        words = (word for claim in claims for word in claim.words if word.is_content and not word.negates)
        return frozenset((word.key, word in self.denied) for word in words)

    @cached_property
    def stressed(self) -> frozenset[str]:
        """The keys of the words in bold, other than labels and headings."""
        marks = [mark.start() for mark in re.finditer(r"\*\*", self.text)]
        return frozenset(
            word.key
            for claim in self.claims
            for word in claim.words
            if word.end > claim.label_end and bisect_left(marks, word.start) % 2
        )

    def claims_not_in(self, other: "Answer") -> list[Claim]:
        wordings = {claim.wording for claim in other.claims}
        return [claim for claim in self.claims if claim.wording not in wordings]

    def words_in(self, span: Span) -> list[Word]:
        return self.words[bisect_left(self._word_starts, span[0]) : bisect_left(self._word_starts, span[1])]

    def claim_at(self, position: int) -> Claim | None:
        index = bisect_right(self._claim_starts, position) - 1
        return self.claims[index] if index >= 0 and position < self.claims[index].span[1] else None

    def written(self, span: Span) -> str:
        return " ".join(re.sub(r"\*\*|__|`", "", self.text[span[0] : span[1]]).split())

    def quote(self, span: Span) -> str:
        return quote(self.written(span))

    def _read(self) -> Iterator[Claim]:
        heading: tuple[Claim, ...] = ()
        #: By depth of list: the line that opens the list, then the current item of each level.
        openers: list[tuple[Claim, ...]] = [()]
        columns: dict[int, tuple[Claim, ...]] = {}
        row: tuple[Claim, ...] = ()
        for block in blocks(self.text):
            if block.kind == "cell":
                is_head = block.row == 0
                subject = () if is_head else (*(row if block.column else ()), *columns.get(block.column, ()))
                cell = self._claims(block.span, block, subject, is_heading=is_head)
                if is_head:
                    columns[block.column] = tuple(cell[:1])
                elif block.column == 0:
                    row = tuple(cell[:1])
                yield from cell
                continue
            del openers[max(1, block.depth + (block.kind != "item")) :]
            if not block.depth and not (openers[0] and self._is_next_line(openers[0][0], block)):
                openers = [()]
            for line in lines(self.text, self.plain, block.span):
                is_heading = block.kind == "heading" or bool(_BOLD_LINE.fullmatch(self.text, *line))
                found = self._claims(line, block, openers[-1] or heading, is_heading=is_heading)
                yield from found
                if found and is_heading and not block.depth:
                    heading, openers = (found[-1],), [()]
                elif found and len(openers) <= block.depth:
                    openers.append((found[0],))
                elif found and not block.depth:
                    openers = [(found[-1],) if found[-1].text.endswith(":") else ()]

    def _is_next_line(self, opener: Claim, block: Block) -> bool:
        return block.kind != "heading" and not self.plain[opener.span[1] : block.span[0]].strip()

    def _claims(
        self, line: Span, block: Block, subject: tuple[Claim, ...], *, is_heading: bool
    ) -> list[Claim]:
        found = []
        for span in filter(None, (self._trimmed(span, block) for span in sentences(self.plain, line))):
            text, words = tidy(self.plain[span[0] : span[1]]), tuple(self.words_in(span))
            is_lead = len(words) <= _LEAD_WORDS and _BOLD_LEAD.match(self.text, max(0, span[0] - 2))
            found.append(
                Claim(span, text, words, block, is_heading or bool(is_lead and not block.is_step), subject)
            )
        return found

    def _trimmed(self, sentence: Span, block: Block) -> Span | None:
        """Without the pleasantries at its ends. In a cell, "Good" is a value."""
        kept: list[Span] = []
        previous, keep_all = "", self._keep_courtesy or block.kind in ("cell", "code")
        for start, end in clauses(self.plain, sentence):
            if words := self.words_in((start, end)):
                polite = not keep_all and is_courtesy(words, self.plain[start:end], previous)
                previous = self.plain[start:end] if polite else ""
                if not polite:
                    kept.append((start, end))
        if not kept:
            return None
        start, end = kept[0][0], kept[-1][1]
        text = self.plain[start:end]
        return end - len(text.lstrip()), start + len(text.rstrip(" \n,;—–-"))


def _masked(text: str, spans: Sequence[Span]) -> str:
    pieces, position = [], 0
    for start, end in spans:
        pieces += [text[position:start], PLACEHOLDER.ljust(end - start)]
        position = end
    return "".join(pieces) + text[position:]
