"""The words around a fact, which tell what it is the value of."""

from bisect import bisect_right
from collections.abc import Hashable, Sequence
from functools import cache

from turnproof.text.answer import Answer, Claim
from turnproof.text.values.fact import Fact
from turnproof.text.words import Word, word_set

Surroundings = dict[Hashable, float]

_CONJUNCTIONS = word_set("and or but while whereas и а но или либо")
_PREPOSITIONS = word_set("in at from to by until till for в из с до к от по за")
_REACH = 8
_OTHER_CLAUSE = 0.3


class Setting:
    """An answer with its facts."""

    def __init__(self, answer: Answer, facts: Sequence[Fact]) -> None:
        self.answer = answer
        self.facts = facts
        self._starts = [word.start for word in answer.words]
        self._fact_at = {word.start: fact for fact in facts for word in answer.words_in(fact.span)}
        self._readings = {fact.readings for fact in facts}
        self.around = cache(self._around)

    def fact_at(self, word: Word) -> Fact | None:
        return self._fact_at.get(word.start)

    def term(self, word: Word) -> str:
        """The same for every form of a word, and for every spelling of the value that it is part of."""
        fact = self.fact_at(word)
        return fact.term if fact and fact.kind != "name" else word.key

    def frame(self, claim: Claim) -> Hashable:
        """A claim without its values, and its subject."""
        outside = tuple(word.text.lower() for word in claim.words if not self.fact_at(word))
        return outside, claim.is_question, tuple(subject.wording for subject in claim.subject)

    def place(self, fact: Fact) -> Hashable:
        claim = self.answer.claim_at(fact.span[0])
        return claim and (self.frame(claim), self.facts_in(claim).index(fact))

    def states(self, fact: Fact) -> bool:
        return fact.readings in self._readings

    def facts_in(self, sentence: Claim) -> list[Fact]:
        return list(dict.fromkeys(filter(None, map(self.fact_at, sentence.words))))

    def beside(self, fact: Fact) -> tuple[list[Word], list[Word]]:
        """The words of its sentence before and after a fact, nearest first."""
        sentence = self.answer.claim_at(fact.span[1] - 1)
        start, end = sentence.span if sentence else fact.span
        first, last = (
            bisect_right(self._starts, fact.span[0] - 1),
            bisect_right(self._starts, fact.span[1] - 1),
        )
        before = self.answer.words[max(0, first - 3 * _REACH) : first]
        after = self.answer.words[last : last + 3 * _REACH]
        return [word for word in reversed(before) if word.start >= start], [
            word for word in after if word.end <= end
        ]

    def _around(self, fact: Fact) -> Surroundings:
        """Content words and other facts, weighed by nearness. A rival of the same group ends the view."""
        weights: Surroundings = {}
        for side in self.beside(fact):
            weight, edge = 1.0, fact.span
            for word in side:
                gap = self.answer.plain[min(edge[1], word.end) : max(edge[0], word.start)]
                other = self.fact_at(word)
                inside = other is not None and other.span[0] <= edge[0] < other.span[1]
                if not inside and ("," in gap or ";" in gap or word.lemma in _CONJUNCTIONS):
                    weight *= _OTHER_CLAUSE
                edge = (word.start, word.end)
                if other and other.group == fact.group and not inside:
                    weight *= _OTHER_CLAUSE
                elif word.is_content and not (other and other.group == fact.group):
                    term = self.term(word)
                    weights[term] = max(weights.get(term, 0), weight)
                weight *= 1 if inside else 0.87
        before = [word for word in self.beside(fact)[0][:2] if word.lemma not in ("the", "a", "an")]
        if before and before[0].lemma in _PREPOSITIONS:
            weights[f"{before[0].lemma} _"] = 0.7
        sentence = self.answer.claim_at(fact.span[0])
        if sentence:
            for word in (word for subject in sentence.subject for word in subject.words if word.is_content):
                weights.setdefault(self.term(word), 1 if sentence.block.kind == "cell" else 0.4)
        return weights


def likeness(one: Surroundings, other: Surroundings) -> float:
    return sum(min(weight, other[term]) for term, weight in one.items() if term in other)
