"""An answer read into sentences."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from turnproof.compare.prose.courtesy import is_courtesy
from turnproof.compare.varies import matches
from turnproof.text import markup
from turnproof.text.language import LATIN, language_of
from turnproof.text.quoting import quote
from turnproof.text.sentences import Span, clauses, lines, sentences
from turnproof.text.words import Word, find_words

_HEADING = re.compile(r"\s*(?:#{1,6} .*|(?:\*\*|__)[^*_.!?]{1,60}(?:\*\*|__):?\s*)")
_UNSAID = frozenset(["a", "an", "the", "please", "пожалуйста"])
#: Stands in for a value that may vary.
PLACEHOLDER = "x"


def tidy(text: str) -> str:
    return re.sub(r" (?=[.,;:!?])", "", " ".join(text.split()))


def wording_of(text: str) -> tuple[str, ...]:
    """Equal for two sentences that differ in case, articles and punctuation only."""
    tokens = re.findall(r"[-+]?\d+(?:[.,:/]\d+)*|[^\s.,;:!?…\"«»“”()—–-]+", text.lower())
    return (*(token for token in tokens if token not in _UNSAID), "?" * text.endswith("?"))


@dataclass(frozen=True, eq=False)
class Sentence:
    span: Span
    #: Without markup, and without pleasantries at either end.
    text: str
    words: tuple[Word, ...]
    is_heading: bool
    is_question: bool
    #: The heading, or the line that opens the list, under which the sentence stands.
    parent: "Sentence | None"

    @cached_property
    def wording(self) -> tuple[str, ...]:
        return wording_of(self.text)

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(word.key for word in self.words if word.is_content)


class Answer:
    def __init__(self, text: str, varies: Sequence[str] = (), *, keep_courtesy: bool = False) -> None:
        self._keep_courtesy = keep_courtesy
        self.text = text
        self.varied = matches(text, varies)
        #: As long as `text`, without markup and varying values.
        self.plain = markup.plain(_masked(text, [span for span, _ in self.varied]))
        self.words = find_words(self.plain)
        self._word_starts = [word.start for word in self.words]
        self.language = language_of(self.words)
        #: Those that say something: pleasantries are left out.
        self.sentences = list(self._read())
        self._sentence_starts = [sentence.span[0] for sentence in self.sentences]

    @property
    def is_russian_or_english(self) -> bool:
        return self.language in ("Russian", "English", None) or (
            self.language == LATIN and self.plain.isascii()
        )

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(word.key for word in self.words)

    def sentences_not_in(self, other: "Answer") -> list[Sentence]:
        wordings = {sentence.wording for sentence in other.sentences}
        return [sentence for sentence in self.sentences if sentence.wording not in wordings]

    def words_in(self, span: Span) -> list[Word]:
        return self.words[bisect_left(self._word_starts, span[0]) : bisect_left(self._word_starts, span[1])]

    def sentence_at(self, position: int) -> Sentence | None:
        index = bisect_right(self._sentence_starts, position) - 1
        return self.sentences[index] if index >= 0 and position < self.sentences[index].span[1] else None

    def written(self, span: Span) -> str:
        return " ".join(re.sub(r"\*\*|__|`", "", self.text[span[0] : span[1]]).split())

    def quote(self, span: Span) -> str:
        return quote(self.written(span))

    def _read(self) -> Iterator[Sentence]:
        heading: Sentence | None = None
        opener: Sentence | None = None
        below_label = False
        for line in lines(self.text, self.plain):
            source = self.text[line[0] : line[1]]
            is_heading = _HEADING.fullmatch(source) is not None
            is_row = source.lstrip().startswith("|")
            # A label heads the line right below it, and any list or table that follows.
            if source.strip() and not (below_label or is_row or markup.LIST_MARK.match(source)):
                opener = None
            below_label = self.plain[line[0] : line[1]].rstrip().endswith(":")
            for span in sentences(self.plain, line):
                parent = None if is_heading else opener or heading
                if sentence := self._sentence(span, parent, is_heading=is_heading or (is_row and not opener)):
                    yield sentence
                    if is_heading:
                        heading = sentence
                    elif sentence.text.endswith(":") or (is_row and not opener):
                        opener = sentence

    def _sentence(self, span: Span, parent: Sentence | None, *, is_heading: bool) -> Sentence | None:
        kept: list[Span] = []
        previous = ""
        for start, end in clauses(self.plain, span):
            if words := self.words_in((start, end)):
                polite = not self._keep_courtesy and is_courtesy(words, self.plain[start:end], previous)
                previous = self.plain[start:end] if polite else ""
                if not polite:
                    kept.append((start, end))
        if not kept:
            return None
        start, end = kept[0][0], kept[-1][1]
        text = self.plain[start:end]
        start, end = end - len(text.lstrip()), start + len(text.rstrip(" \n,;—–-"))
        text = tidy(self.plain[start:end])
        asks = text.rstrip('"»”).!').endswith(("?", "？"))
        return Sentence((start, end), text, tuple(self.words_in((start, end))), is_heading, asks, parent)


def _masked(text: str, spans: Sequence[Span]) -> str:
    pieces, position = [], 0
    for start, end in spans:
        pieces += [text[position:start], PLACEHOLDER.ljust(end - start)]
        position = end
    return "".join(pieces) + text[position:]
