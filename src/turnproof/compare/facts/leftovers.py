"""The facts of one answer that the other does not restate."""

from collections import defaultdict
from collections.abc import Container, Hashable
from dataclasses import dataclass
from functools import cached_property

from turnproof.compare.facts.matching import Stated
from turnproof.compare.facts.mentions import Mentions
from turnproof.compare.facts.setting import Setting
from turnproof.text.values.fact import Fact
from turnproof.text.words import Word


@dataclass(frozen=True, eq=False)
class Leftover:
    setting: Setting
    fact: Fact
    #: How much of it the other answer lacks: 0 for a value that it has elsewhere, 0.5 for half of a name.
    lack: float

    @cached_property
    def words(self) -> list[Word]:
        return self.setting.answer.words_in(self.fact.span)

    @cached_property
    def keys(self) -> set[str]:
        return {word.key for word in self.words}

    def terms(self, sign: str) -> frozenset[str]:
        return frozenset(sign + self.setting.term(word) for word in self.words if word.is_content)

    @cached_property
    def neighbours(self) -> tuple[Word | None, Word | None]:
        before, after = self.setting.beside(self.fact)
        return next(iter(before), None), next(iter(after), None)

    @cached_property
    def nouns(self) -> set[str]:
        """What it may count or number: the "floor" of "floor 3" and of "3rd floor"."""
        return {w.key for w in self.neighbours if w and w.is_content and not self.setting.fact_at(w)}


class Presence:
    """How much of each fact of one answer another text lacks, from 0 to 1."""

    def __init__(self, own: Setting, other: Setting) -> None:
        self._own, self._stated, self._mentions = own, Stated(other.facts), Mentions(other.answer)
        self._names_with: dict[str, set[Hashable]] = defaultdict(set)
        for fact in own.facts:
            for word in own.answer.words_in(fact.span) if fact.kind == "name" else ():
                self._names_with[word.key].add(fact.readings)

    def lack(self, fact: Fact) -> float:
        if fact.kind != "name":
            return float(fact not in self._stated)
        words = self._own.answer.words_in(fact.span)
        words = [word for word in words if word.is_content] or words
        if self._mentions.abbreviates(words):
            return 0
        # With two stations in the text, the word "Station" shows neither.
        words = [word for word in words if len(self._names_with[word.key]) < 2] or words
        return sum(not self._mentions.has(word) for word in words) / len(words)


def leftovers(own: Setting, other: Setting, matched: Container[Fact]) -> list[Leftover]:
    """Those that are firm and wholly lacking come first."""
    facts = [fact for fact in own.facts if fact not in matched]
    if not facts:
        return []
    presence = Presence(own, other)
    left = (Leftover(own, fact, presence.lack(fact)) for fact in facts)
    return sorted(left, key=lambda leftover: -leftover.lack - leftover.fact.firm)
