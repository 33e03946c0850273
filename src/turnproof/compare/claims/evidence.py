"""What the two models say of the claims that differ."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from turnproof.compare.claims.alignment import Aligner, Counterpart
from turnproof.compare.claims.classifiers import Roles, firmness, roles_of
from turnproof.compare.claims.comparison import Comparison
from turnproof.inference.embedding import embed
from turnproof.inference.entailment import entailment
from turnproof.inference.weights import Array
from turnproof.text.answer import Answer, Claim
from turnproof.text.qualifiers import yes_or_no
from turnproof.text.words import Word

_SETTLED = 0.9
#: A sentence of the prompt that is near these tells the agent what it must say.
ORDERS = ("Always tell the customer about this.", "Обязательно предупреди клиента об этом.")


class Inference(NamedTuple):
    follows: float
    neutral: float
    conflicts: float


@dataclass(eq=False)
class Loss:
    """A claim of the reference that the answer does not repeat."""

    claim: Claim
    counterpart: Counterpart
    #: Whether any new claim has it among its sources.
    is_echoed: bool
    #: From the counterpart to the claim; None if the model has not read them.
    inference: Inference | None = None


@dataclass(eq=False)
class Addition:
    """A claim of the answer that the reference does not make."""

    claim: Claim
    origin: Counterpart
    #: From the origin to the claim, and from the nearest claim in the samples or the context.
    inference: Inference | None = None
    support: Inference | None = None


class Evidence:
    def __init__(self, comparison: Comparison, vectors: dict[str, Array]) -> None:
        self.comparison = comparison
        expected, actual = comparison.expected, comparison.actual
        #: By text: of each claim, of the question, and of the words that only one answer has.
        self.vectors = vectors
        self.vector = {c: vectors[comparison.passage([c])] for c in (*expected.claims, *actual.claims)}
        self.roles: dict[Claim, Roles] = {
            claim: roles_of(claim.text, vector) for claim, vector in self.vector.items()
        }
        self.losses: dict[Claim, Loss] = {}
        self.additions: dict[Claim, Addition] = {}
        self._align()

    def _align(self) -> None:
        comparison = self.comparison
        in_actual = Aligner(comparison.actual.claims, comparison.added, self.vector)
        in_expected = Aligner(comparison.expected.claims, comparison.dropped, self.vector)
        origins = {claim: in_expected.counterpart(claim) for claim in comparison.added}
        in_place = {}
        for old, new in comparison.positions.overwritten.items():
            similarity = float(self.vector[old] @ self.vector[new])
            in_place[old] = Counterpart(new, similarity, (new,), (new,))
            origins[new] = Counterpart(old, similarity, (old,), (old,))
        echoed = {source for origin in origins.values() for source in origin.narrow}
        for claim in comparison.dropped:
            counterpart = in_place.get(claim) or in_actual.counterpart(claim, origins)
            if claim in comparison.focus and claim not in in_place:
                counterpart = in_actual.widened(counterpart, self.vectors[comparison.focus_text(claim)])
            self.losses[claim] = Loss(claim, counterpart, claim in echoed)
        # The first claim of each answer is its reply to the question, however unlike the two are.
        first, new_first = comparison.expected.claims[0], comparison.actual.claims[0]
        if first in self.losses and yes_or_no(first.text) * yes_or_no(new_first.text) < 0:
            similarity = float(self.vector[first] @ self.vector[new_first])
            self.losses[first] = Loss(
                first, Counterpart(new_first, similarity, (new_first,), (new_first,)), True
            )
        self.additions = {claim: Addition(claim, origins[claim]) for claim in comparison.added}

    def firmness(self, word: Word) -> float:
        return firmness(word.lemma, self.vectors[word.lemma])

    def in_answer(self, vector: Array, answer: Answer) -> float:
        """How near the reference, or the new answer, comes to it."""
        return max(float(vector @ self.vector[claim]) for claim in answer.claims)

    def focus_vector(self, claim: Claim) -> Array:
        """Of the part of a claim that differs."""
        comparison = self.comparison
        return self.vectors[comparison.focus_text(claim)] if claim in comparison.focus else self.vector[claim]

    def focus_roles(self, claim: Claim) -> Roles:
        if claim not in self.comparison.focus:
            return self.roles[claim]
        return roles_of(self.comparison.focus_text(claim), self.focus_vector(claim))

    def support_for(self, addition: Addition) -> Claim | None:
        """A claim in the samples or the context that has more of its words than the reference has."""
        sources, keys = self.comparison.sources, addition.claim.full_keys
        held = len(keys & frozenset[str]().union(*(claim.full_keys for claim in addition.origin.narrow)))
        nearest = [source.nearest(keys) for source in (*sources.samples, *sources.context)]
        share, claim = max(nearest, key=lambda found: found[0])
        return claim if share * len(keys) >= held + 2 else None

    def other_side(self, loss: Loss) -> Addition | None:
        """The new claim in its place, if reading them the other way round can tell more."""
        addition = self.additions.get(loss.counterpart.best)
        if not (addition and loss.inference and loss.claim in addition.origin.narrow):
            return None
        # One or two words put for others often pass in one direction.
        traded = 0 < len(self.comparison.lost_words([loss.claim])) <= 2 and self.comparison.new_words(
            [addition.claim]
        )
        return addition if traded or loss.inference.follows < _SETTLED else None


def align(comparisons: Sequence[Comparison], *, cache: bool) -> list[Evidence]:
    """What the embedding model can tell, asked for all the pairs at once."""
    texts = [text for comparison in comparisons for text in _texts(comparison)]
    vectors = dict(zip(texts, embed(texts, cache=cache), strict=True))
    return [Evidence(comparison, vectors) for comparison in comparisons]


def _texts(comparison: Comparison) -> Iterator[str]:
    yield comparison.question
    yield from ORDERS if comparison.sources.prompt else ()
    yield from map(comparison.focus_text, comparison.focus)
    claims = (*comparison.expected.claims, *comparison.actual.claims)
    yield from (comparison.passage([claim]) for claim in claims)
    yield from (rule.text for claim in comparison.dropped if (rule := comparison.rule_for(claim)))
    words = (*comparison.lost_words(comparison.dropped), *comparison.new_words(comparison.added))
    yield from (word.lemma for word in words)


def read_closely(suspects: Sequence[tuple[Evidence, Loss | Addition]], *, cache: bool) -> None:
    """Adds what the entailment model says of these claims."""

    def infer(questions: list[tuple[Evidence, Sequence[Claim], Claim]]) -> list[Inference]:
        texts = [
            (e.comparison.passage(premise), e.comparison.passage([claim])) for e, premise, claim in questions
        ]
        return [Inference(*row) for row in entailment(texts, cache=cache).tolist()]

    losses = [(e, claim) for e, claim in suspects if isinstance(claim, Loss)]
    for (_, loss), answer in zip(losses, infer([(e, _premise(x), x.claim) for e, x in losses]), strict=True):
        loss.inference = answer
    added = [(e, claim) for e, claim in suspects if isinstance(claim, Addition)]
    both = added + [(e, other) for e, loss in losses if (other := e.other_side(loss))]
    for (_, new), answer in zip(both, infer([(e, x.origin.narrow, x.claim) for e, x in both]), strict=True):
        new.inference = answer
    unproven = [(e, x, e.support_for(x)) for e, x in added if x.inference and x.inference.follows < _SETTLED]
    vouched = [(e, x, support) for e, x, support in unproven if support]
    for (_, new, _), answer in zip(vouched, infer([(e, [s], x.claim) for e, x, s in vouched]), strict=True):
        new.support = answer


def _premise(loss: Loss) -> Sequence[Claim]:
    """A thought may be spread over several claims, but a long premise is slow and blurs a conflict."""
    wide = loss.counterpart.wide
    return (
        wide
        if sum(len(claim.words) for claim in wide) <= 2 * len(loss.claim.words) + 10
        else loss.counterpart.narrow
    )
