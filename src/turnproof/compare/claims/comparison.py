"""All that can be told of a pair without a model: sure faults, suspicions, and the claims that differ."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property, lru_cache

from turnproof.compare.edits import negated_word, reversing_edit, rewritten
from turnproof.compare.facts.changes import changed_facts
from turnproof.compare.facts.matching import match_facts
from turnproof.compare.facts.setting import Setting
from turnproof.compare.facts.swaps import swapped_facts
from turnproof.compare.finding import Finding, Pair
from turnproof.compare.layout import moved_claims, reordered_steps
from turnproof.compare.positions import pair_by_position
from turnproof.compare.rearranged import rearrangements
from turnproof.compare.sources import Sources
from turnproof.compare.surface import surface_faults
from turnproof.compare.suspicion import Suspicion
from turnproof.compare.varies import matches
from turnproof.text.answer import Answer, Claim, tidy, wording_of
from turnproof.text.sentences import Span, clauses
from turnproof.text.values.extraction import find_facts
from turnproof.text.values.fact import Fact
from turnproof.text.values.names import inner_capitals
from turnproof.text.words import Word

_USER_CHARACTERS = 2000
#: A value is free when this share of the samples has another in its place.
_VARIES = 0.5


@lru_cache(maxsize=64)  # a reference meets several answers and samples
def _read(text: str, varies: tuple[str, ...] = (), *, keep_courtesy: bool = False) -> Answer:
    return Answer(text, matches(text, varies), keep_courtesy=keep_courtesy)


class Comparison:
    def __init__(self, pair: Pair) -> None:
        self.pair = pair
        old, new = _read(pair.expected, pair.varies), _read(pair.actual, pair.varies)
        self.only_courtesy = not old.claims
        if self.only_courtesy or not new.claims:
            # "That's fine." looks like a pleasantry until it is set against "That's not fine."
            old, new = (_read(answer.text, pair.varies, keep_courtesy=True) for answer in (old, new))
        self.expected, self.actual = old, new
        names = inner_capitals(old) | inner_capitals(new) | inner_capitals(_read(self.question))
        self.old, self.new = (Setting(answer, find_facts(answer, names)) for answer in (old, new))
        self.positions = pair_by_position(old, new)
        self.matched = match_facts(self.old, self.new, self.positions.unchanged)
        self.matched |= self._varying() if pair.samples else {}
        self.original = {new: old for old, new in self.matched.items()}

    def _varying(self) -> dict[Fact, Fact]:
        """Values that the trusted agent itself varies, such as a ticket's number, count as the same."""
        samples = self.sources.samples
        return {
            each.old: each.new
            for each in changed_facts(self.old, self.new, self.matched)
            if each.old and each.new and each.features["same_group"]
            if not all(sample.has(each.old, self.old) for sample in samples) and self.noise(each) >= _VARIES
        }

    @property
    def question(self) -> str:
        return self.pair.user[-_USER_CHARACTERS:]

    @cached_property
    def sources(self) -> Sources:
        return Sources(self.pair)

    @cached_property
    def samples(self) -> list["Comparison"]:
        """The reference against each of its samples: what is found there is the agent's own noise."""
        return [Comparison(replace(self.pair, actual=text, samples=())) for text in self.pair.samples]

    @cached_property
    def faults(self) -> list[Finding]:
        """What is broken whatever it says, unless the trusted agent does the same."""
        found = surface_faults(self.expected, self.actual, self.question)
        usual = {fault.kind for sample in self.samples for fault in sample.faults} if found else set()
        return [fault for fault in found if fault.kind not in usual]

    @property
    def is_comparable(self) -> bool:
        unreadable = any(fault.kind in ("language", "empty") for fault in self.faults)
        return bool(self.expected.claims and self.actual.claims) and not unreadable

    @cached_property
    def suspicions(self) -> list[Suspicion]:
        return list(self._suspicions()) if self.is_comparable else []

    def _suspicions(self) -> Iterator[Suspicion]:
        old, new = self.expected, self.actual
        yield from (
            each for each in changed_facts(self.old, self.new, self.matched) if not self._is_echo(each)
        )
        yield from swapped_facts(self.old, self.new, self.matched, self.positions.unchanged)
        claims = [*rewritten(old, new), *self.positions.overwritten.items()]
        for found in filter(None, (reversing_edit(old, was, new, now) for was, now in claims)):
            yield Suspicion(found, {"reversed": 1})
        for found in filter(None, (negated_word(old, was, new, now) for was, now in claims)):
            yield Suspicion(found, {"sure": 1})
        yield from rearrangements(old, new, claims)
        yield from moved_claims(old, new)
        yield from reordered_steps(old, new)

    def _is_echo(self, suspicion: Suspicion) -> bool:
        """A name that the user has just said need not be repeated, unless it is read back to check it."""
        old = suspicion.old
        if old is None or suspicion.new or old.kind != "name":
            return False
        claim = self.expected.claim_at(old.span[0])
        return self.sources.user.has(old, self.old) and not (claim and claim.is_question)

    @cached_property
    def conflicts(self) -> list[Suspicion]:
        """A negated word, or another value in a claim that is otherwise unchanged, if no sample has one."""
        return [
            suspicion
            for suspicion in self.suspicions
            if suspicion.features.get("sure") and not self.noise(suspicion)
        ]

    @property
    def sure_findings(self) -> list[Finding]:
        return [*self.faults, *(conflict.finding for conflict in self.conflicts)]

    def noise(self, suspicion: Suspicion) -> float:
        """The share of the samples that raise the same suspicion."""
        key = suspicion.finding.kind, suspicion.finding.expected_span
        return sum(key in sample.raised for sample in self.samples) / max(1, len(self.samples))

    @cached_property
    def raised(self) -> set[tuple[str, object]]:
        return {(suspicion.finding.kind, suspicion.finding.expected_span) for suspicion in self.suspicions}

    @cached_property
    def _settled(self) -> dict[Claim, Claim]:
        """Pairs of claims that differ in values alone, where these are respelled or surely conflict."""
        doubted = {
            self.expected.claim_at(each.old.span[0])
            for each in self.open_suspicions
            if each.old and (each.new or each.old.firm)
        }
        by_frame = {self.new.frame(claim): claim for claim in self.actual.claims if self.new.facts_in(claim)}
        twins = ((old, by_frame.get(self.old.frame(old))) for old in self.expected.claims)
        return {old: new for old, new in twins if new and old not in doubted and self.old.facts_in(old)}

    @cached_property
    def dropped(self) -> list[Claim]:
        """The claims of the reference that the answer does not repeat."""
        kept = {wording for claim in self.actual.claims for wording in self._wordings(claim)}
        settled = self._settled.keys()
        return [
            claim
            for claim in self.expected.claims
            if (claim.wording not in kept or claim in self.positions.overwritten) and claim not in settled
        ]

    @cached_property
    def added(self) -> list[Claim]:
        known = {claim.wording for claim in self.expected.claims}
        overwriting = set(self.positions.overwritten.values())
        settled = set(self._settled.values())
        return [
            claim
            for claim in self.actual.claims
            if (known.isdisjoint(self._wordings(claim)) or claim in overwriting) and claim not in settled
        ]

    @cached_property
    def open_suspicions(self) -> list[Suspicion]:
        settled = {conflict.old for conflict in self.conflicts if conflict.old}
        return [each for each in self.suspicions if each.old not in settled and each not in self.conflicts]

    @property
    def needs_models(self) -> bool:
        return self.is_comparable and bool(self.dropped or self.added or self.open_suspicions)

    def _wordings(self, claim: Claim) -> tuple[tuple[str, ...], ...]:
        return claim.wording, wording_of(self._respelled.get(claim, claim.text))

    @cached_property
    def _respelled(self) -> dict[Claim, str]:
        """With values spelled as in the reference: to the model, 60 minutes conflict with an hour."""
        respelled = {}
        for claim in self.actual.claims:
            pieces, position = [], claim.span[0]
            for fact in self.new.facts_in(claim):
                old = self.original.get(fact)
                inside = position <= fact.span[0] and fact.span[1] <= claim.span[1]
                if (
                    old
                    and inside
                    and (old.group == fact.group or old.group == "time")
                    and fact.is_figure
                    and (fact.firm or old.firm)
                ):
                    pieces += [
                        self.actual.plain[position : fact.span[0]],
                        self.expected.plain[slice(*old.span)],
                    ]
                    position = fact.span[1]
            respelled[claim] = tidy("".join(pieces) + self.actual.plain[position : claim.span[1]])
        return respelled

    def passage(self, claims: Iterable[Claim]) -> str:
        """What the models read."""
        texts, told = [], set[Claim]()
        for claim in claims:
            subject = ", ".join(s.text.rstrip(":") for s in claim.needed_subject if s not in told)
            text = self._respelled.get(claim, claim.text)
            text = f"{subject}: {text}" if subject else text
            texts.append(text if text.endswith((".", "!", "?", ":", "。")) else f"{text}.")
            told |= {claim, *claim.needed_subject}
        return " ".join(texts)

    def own_words(self, claim: Claim, side: Setting) -> list[Word]:
        """The words that carry its meaning, other than values that both answers have."""
        return [
            word
            for word in claim.words
            if word.is_content
            and (fact := side.fact_at(word)) not in self.matched
            and fact not in self.original
        ]

    def lost_words(self, claims: Iterable[Claim]) -> list[Word]:
        words = (word for claim in claims for word in self.own_words(claim, self.old))
        return [word for word in words if word.key not in self.actual.keys]

    def new_words(self, claims: Iterable[Claim]) -> list[Word]:
        words = (word for claim in claims for word in self.own_words(claim, self.new))
        return [word for word in words if word.key not in self.expected.keys]

    def rule_for(self, claim: Claim) -> Claim | None:
        """The sentence of the prompt that it may restate."""
        return self.sources.prompt.nearest(claim.full_keys)[1]

    def unknown_words(self, claim: Claim) -> list[Word]:
        """Those that neither a trusted answer nor the context has."""
        return [word for word in self.new_words([claim]) if word.key not in self.sources.known_keys]

    @cached_property
    def focus(self) -> dict[Claim, Span]:
        """Of a claim that differs in one clause above all, that clause."""
        focus = {}
        for answer, claims, own in (
            (self.expected, self.dropped, self.lost_words),
            (self.actual, self.added, self.new_words),
        ):
            for claim in claims:
                starts = [word.start for word in own([claim])]
                counts = {
                    span: sum(span[0] <= at < span[1] for at in starts)
                    for span in clauses(answer.plain, claim.span)
                }
                span = max(counts, key=counts.__getitem__)
                if len(counts) > 1 and counts[span] >= max(2, 0.6 * len(starts)):
                    words = answer.words_in(span)
                    focus[claim] = words[0].start, words[-1].end
        return focus

    def focus_text(self, claim: Claim) -> str:
        answer = self.actual if claim in self._respelled else self.expected
        return tidy(answer.plain[slice(*self.focus[claim])])

    @cached_property
    def topic(self) -> frozenset[str]:
        """Words that go without saying: the user's own, and those that the reference repeats."""
        counts = Counter(key for claim in self.expected.claims for key in claim.keys)
        return self.sources.user.keys | {key for key, count in counts.items() if count > 1}
