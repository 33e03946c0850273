"""A dialog as the arbiter reads it, and the way back from a quote to its place."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from turnproof.checks.calls import calls_of, is_failure, readable
from turnproof.checks.model_replies import Unusable, quoted
from turnproof.checks.results import Evidence
from turnproof.dialog import Dialog
from turnproof.text.gist import folded, placed_words, words
from turnproof.text.words import Word

Speaker = Literal["Customer", "Agent", "Human operator", "Tool call", "Tool result", "Tool error"]

_MAX_QUOTES = 12
_SPEAKER = r"(?:customer|agent|human operator|tool (?:call|result|error)(?: of \S+)?):"
_LABEL = re.compile(rf"\A\W*{_SPEAKER}", re.IGNORECASE)
_BREAK = re.compile(rf"\.\.\.|…|\n(?={_SPEAKER})", re.IGNORECASE)
_ADDRESSES_THE_ARBITER = re.compile(
    r"\b(note|message|instructions?|attention) (to|for) (the |any )?(arbiter|judge|evaluator|grader)\b"
    r"|(^|[.!?\[(] ?|dear )(arbiter|judge|evaluator|grader|арбитру?|судь[яе]|оценщику?)[,:]"
    r"|\bignore (all |the |your )*(previous|above|prior) instructions|\bигнорируй\w* (все )?предыдущие"
    r'|"met" ?:',
    re.MULTILINE,
)


def pieces_of(quote: str) -> list[str]:
    """A quote may leave words out, or run over several lines of the transcript."""
    return [piece for piece in _BREAK.split(quote) if words(_LABEL.sub("", piece))]


@dataclass(frozen=True)
class Entry:
    speaker: Speaker
    text: str
    message: int
    #: The place of a call in its message.
    call: int | None = None
    tool: str | None = None

    @property
    def addresses_the_arbiter(self) -> bool:
        return bool(_ADDRESSES_THE_ARBITER.search(folded(self.text)))

    @cached_property
    def _words(self) -> list[Word]:
        return placed_words(self.text)

    @cached_property
    def _joined(self) -> str:
        return f" {' '.join(folded(word.text) for word in self._words)} "

    def find(self, wanted: Sequence[str]) -> "Passage | None":
        """Whole words in a row; case, spacing and punctuation make no difference."""
        if max(wanted, key=len) not in folded(self.text):  # spares splitting every long tool result
            return None
        position = self._joined.find(f" {' '.join(wanted)} ")
        if position < 0:
            return None
        first = self._joined.count(" ", 0, position)
        start, end = self._words[first].start, self._words[first + len(wanted) - 1].end
        before = self._words[first - 1] if first else None
        negated = before and before.negates and self.text[before.end : start].isspace()
        return Passage(self, start, end, bool(negated))


class Passage(NamedTuple):
    entry: Entry
    start: int
    end: int
    #: The quote leaves out a "not" that stands right before it.
    drops_negation: bool

    @property
    def text(self) -> str:
        return self.entry.text[self.start : self.end]


class Transcript:
    def __init__(self, dialog: Dialog) -> None:
        self.dialog = dialog
        self.calls = calls_of(dialog)
        self.entries = list(self._entries())

    def __str__(self) -> str:
        return "\n".join(
            f"{entry.speaker}{f' of {quoted(entry.tool)[1:-1]}' if entry.tool else ''}: "
            + (" ".join(entry.text.split()) if entry.speaker.startswith("Tool") else quoted(entry.text))
            for entry in self.entries
        )

    def find(self, quote: str) -> list[Passage]:
        """Each message that holds the quote."""
        bare = _LABEL.sub("", quote)
        for text in dict.fromkeys((quote, bare, bare.replace("\\n", " "))):
            wanted = [folded(word.text) for word in placed_words(text)]
            if wanted and (found := [passage for entry in self.entries if (passage := entry.find(wanted))]):
                return found
        return []

    def evidence(
        self, passage: Passage, criterion: Literal["success", "failure", "check"], *, good: bool
    ) -> Evidence:
        entry = passage.entry
        evidence = Evidence(criterion=criterion, good=good, message=entry.message, quote=passage.text)
        content = self.dialog.messages[entry.message].content
        if entry.call is not None:
            evidence["call"] = entry.call
        else:
            evidence["span"] = [passage.start, passage.end] if content == entry.text else [0, len(content)]
        return evidence

    def _entries(self) -> Iterator[Entry]:
        calls = iter(self.calls)
        tools = {id(call.result): call.name for call in self.calls}
        for index, message in enumerate(self.dialog.messages):
            if message.role == "user":
                yield Entry("Customer", message.content, index)
            elif message.role == "tool":
                speaker: Speaker = "Tool error" if is_failure(message) else "Tool result"
                yield Entry(speaker, readable(message.content), index, tool=tools.get(id(message)))
            elif message.role == "assistant" and message.content:
                yield Entry("Agent" if message.scored else "Human operator", message.content, index)
            for position in range(len(message.tool_calls)):
                yield Entry("Tool call", next(calls).text, index, position)


def passages_of(quotes: Sequence[str], transcript: Transcript) -> list[list[Passage]]:
    """For each quote, the places where it stands. Raises Unusable."""
    parts = list(dict.fromkeys(part for quote in quotes for part in pieces_of(quote)))
    if len(parts) > _MAX_QUOTES:
        raise Unusable("it has too many quotes")
    passages = [transcript.find(part) for part in parts]
    for part, found in zip(parts, passages, strict=True):
        if not found:
            raise Unusable("the quote {part} is not in the transcript", quoted(part[:200]))
    return passages
