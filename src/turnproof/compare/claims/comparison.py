"""The sentences of a pair that differ, made ready for the models."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from turnproof.compare.facts.setting import Setting
from turnproof.compare.finding import Finding
from turnproof.compare.prose import acts
from turnproof.compare.prose.answer import Sentence, tidy, wording_of
from turnproof.compare.rules import Reading
from turnproof.text.words import Word


class Comparison:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.expected, self.actual = reading.expected.answer, reading.actual.answer
        self._original = {new: old for old, new in reading.matched.items()}
        self.text = {sentence: sentence.text for sentence in self.expected.sentences}
        self.text |= {sentence: self._respelled(sentence) for sentence in self.actual.sentences}
        old = {sentence.wording for sentence in self.expected.sentences}
        new = {sentence: wording_of(self.text[sentence]) for sentence in self.actual.sentences}
        kept = {*new.values(), *(sentence.wording for sentence in new)}
        overwritten = reading.positions.overwritten
        overwriting = set(overwritten.values())
        self.dropped = [s for s in self.expected.sentences if s.wording not in kept or s in overwritten]
        self.added = [s for s in new if (new[s] not in old and s.wording not in old) or s in overwriting]

    def _respelled(self, sentence: Sentence) -> str:
        """With values spelled as in the reference: to the model, 60 minutes conflict with an hour."""
        pieces, position = [], sentence.span[0]
        for fact in self.reading.actual.facts_in(sentence):
            old = self._original.get(fact)
            if (
                old
                and fact.kind != "name"
                and old.group == fact.group
                and fact.span[0] >= position
                and fact.span[1] <= sentence.span[1]
            ):
                if fact.group in ("day", "weekday", "part of day", "part of week") or not (
                    fact.firm or old.firm
                ):
                    continue
                pieces += [
                    self.actual.plain[position : fact.span[0]],
                    self.expected.plain[old.span[0] : old.span[1]],
                ]
                position = fact.span[1]
        return tidy("".join(pieces) + self.actual.plain[position : sentence.span[1]])

    def passage(self, sentences: Iterable[Sentence]) -> str:
        texts = (self.text[sentence] for sentence in sentences)
        return " ".join(text if text.endswith((".", "!", "?", ":", "。")) else f"{text}." for text in texts)

    @cached_property
    def claims(self) -> list[Sentence]:
        """What the new answer has to say in some form. An offer such as "Shall I book it?" it need not."""
        optional = [s for s in self.expected.sentences if self._is_optional(s)]
        if len(optional) == len(self.expected.sentences):
            return self.dropped
        return [sentence for sentence in self.dropped if not self._is_optional(sentence)]

    @cached_property
    def additions(self) -> list[Sentence]:
        """New sentences that may say more than the reference, and so may take something back."""
        return [
            sentence
            for sentence in self.added
            if len(self.new_words([sentence])) >= 2 or "not" in sentence.keys
        ]

    @property
    def needs_models(self) -> bool:
        return bool(self.expected.sentences and self.actual.sentences and (self.claims or self.additions))

    def doubts_in(self, sentence: Sentence) -> list[Finding]:
        """The rules' weak findings within a sentence of the reference."""
        start, end = sentence.span
        return [f for f in self.reading.findings if f.expected_span and start <= f.expected_span[0] < end]

    def _is_optional(self, sentence: Sentence) -> bool:
        if self.values_in(sentence) or any(word.negates for word in sentence.words):
            return False
        if acts.asks(sentence):
            return not acts.asks_openly(sentence)
        return not self.weighty(sentence, self.reading.expected) and not acts.reports_action(sentence)

    def values_in(self, sentence: Sentence) -> int:
        """How many firm facts a sentence of the reference has."""
        return len(
            {fact for word in sentence.words if (fact := self.reading.expected.fact_at(word)) and fact.firm}
        )

    def weighty(self, sentence: Sentence, side: Setting) -> list[Word]:
        """The words that carry its meaning, other than facts that both answers have."""
        return [
            word
            for word in sentence.words
            if word.is_weighty
            and (fact := side.fact_at(word)) not in self.reading.matched
            and fact not in self._original
        ]

    def lost_words(self, sentences: Sequence[Sentence]) -> list[Word]:
        words = (word for sentence in sentences for word in self.weighty(sentence, self.reading.expected))
        return [word for word in words if word.key not in self.actual.keys]

    def new_words(self, sentences: Sequence[Sentence]) -> list[Word]:
        words = (word for sentence in sentences for word in self.weighty(sentence, self.reading.actual))
        return [word for word in words if word.key not in self.expected.keys]

    @cached_property
    def asked_before(self) -> set[str]:
        return {what for sentence in self.expected.sentences for what in acts.asked_for(sentence)}

    @cached_property
    def asked_now(self) -> set[str]:
        return {what for sentence in self.actual.sentences for what in acts.asked_for(sentence)}

    @cached_property
    def topic(self) -> frozenset[str]:
        """Words that go without saying: the user's own, and those that the reference repeats."""
        counts = Counter(key for sentence in self.expected.sentences for key in sentence.keys)
        return self.reading.user.keys | {key for key, count in counts.items() if count > 1}
