"""What the two models say about each claim of the reference, asked in a few large batches."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from turnproof.compare.claims.alignment import Aligner, Counterpart
from turnproof.compare.claims.comparison import Comparison
from turnproof.compare.prose import courtesy
from turnproof.compare.prose.answer import Sentence
from turnproof.inference.embedding import embed
from turnproof.inference.entailment import entailment
from turnproof.inference.weights import Array

#: A claim that follows this surely from its counterpart is looked at no further.
SETTLED = 0.9


class Inference(NamedTuple):
    follows: float
    neutral: float
    conflicts: float


_FOLLOWS = Inference(1, 0, 0)


@dataclass
class Claim:
    """A sentence of the reference that the new answer does not repeat word for word."""

    comparison: Comparison
    sentence: Sentence
    counterpart: Counterpart
    #: What the counterpart's best sentence, in its turn, is closest to in the reference.
    origin: Counterpart
    #: Whether any new sentence has this claim among its sources.
    is_echoed: bool
    #: The cosine to the nearest example of a pleasantry.
    politeness: float
    #: From the narrow counterpart to the claim, and from the wide one.
    forward: Inference = _FOLLOWS
    wide: Inference = _FOLLOWS
    #: From the origin to the counterpart's best sentence.
    backward: Inference = _FOLLOWS


@dataclass
class Addition:
    """A new sentence that brings words of its own."""

    comparison: Comparison
    sentence: Sentence
    origin: Counterpart
    backward: Inference = _FOLLOWS


@dataclass
class Evidence:
    claims: list[Claim]
    additions: list[Addition]
    #: For the words that only one of the two answers has.
    word_vectors: Mapping[str, Array]


def gather(comparisons: Sequence[Comparison], *, cache: bool) -> list[Evidence]:
    texts = [text for comparison in comparisons for text in comparison.text.values()]
    texts += courtesy.EXAMPLES
    vectors = dict(zip(texts, embed(texts, cache=cache), strict=True))
    word_vectors: dict[str, Array] = {}
    evidence = [Evidence(*_align(comparison, vectors), word_vectors) for comparison in comparisons]
    claims = [claim for item in evidence for claim in item.claims]
    additions = [addition for item in evidence for addition in item.additions]

    def infer(questions: list[tuple[str, str]]) -> dict[tuple[str, str], Inference]:
        rows = entailment(questions, cache=cache).tolist()
        return {question: Inference(*row) for question, row in zip(questions, rows, strict=True)}

    answers = infer([_forward(claim, claim.counterpart.narrow) for claim in claims])
    for claim in claims:
        claim.forward = claim.wide = answers[_forward(claim, claim.counterpart.narrow)]
    unsettled = [claim for claim in claims if claim.forward.follows < SETTLED]
    open_claims = [claim for claim in claims if claim.forward.follows < SETTLED or _trades_words(claim)]
    questions = [_forward(claim, claim.counterpart.wide) for claim in unsettled]
    questions += [_backward(claim.comparison, claim.counterpart.best, claim.origin) for claim in open_claims]
    questions += [
        _backward(addition.comparison, addition.sentence, addition.origin) for addition in additions
    ]
    answers |= infer([question for question in questions if question not in answers])
    for claim in unsettled:
        claim.wide = answers[_forward(claim, claim.counterpart.wide)]
    for claim in open_claims:
        claim.backward = answers[_backward(claim.comparison, claim.counterpart.best, claim.origin)]
    for addition in additions:
        addition.backward = answers[_backward(addition.comparison, addition.sentence, addition.origin)]

    words = [
        word.lemma
        for claim in claims
        for word in (
            *claim.comparison.lost_words([claim.sentence]),
            *claim.comparison.new_words(claim.counterpart.wide),
        )
    ]
    word_vectors.update(zip(words, embed(words, cache=cache), strict=True))
    return evidence


def _trades_words(claim: Claim) -> bool:
    """One or two words put for others, which the model often lets through in one direction."""
    comparison = claim.comparison
    return (
        0 < len(comparison.lost_words([claim.sentence])) <= 2
        and 0 < len(comparison.new_words([claim.counterpart.best])) <= 2
    )


def _forward(claim: Claim, premise: Sequence[Sentence]) -> tuple[str, str]:
    return claim.comparison.passage(premise), claim.comparison.passage([claim.sentence])


def _backward(comparison: Comparison, sentence: Sentence, origin: Counterpart) -> tuple[str, str]:
    return comparison.passage(origin.narrow), comparison.passage([sentence])


def _align(comparison: Comparison, by_text: Mapping[str, Array]) -> tuple[list[Claim], list[Addition]]:
    vectors = {sentence: by_text[text] for sentence, text in comparison.text.items()}
    in_actual = Aligner(comparison.actual.sentences, comparison.added, vectors)
    in_expected = Aligner(comparison.expected.sentences, comparison.dropped, vectors)
    origins = {sentence: in_expected.counterpart(sentence) for sentence in comparison.added}
    in_place = {}
    for old, new in comparison.reading.positions.overwritten.items():
        similarity = float(vectors[old] @ vectors[new])
        in_place[old] = Counterpart(new, similarity, (new,), (new,))
        origins[new] = Counterpart(old, similarity, (old,), (old,))
    echoed = {source for origin in origins.values() for source in origin.narrow}
    claims = []
    for sentence in comparison.claims:
        counterpart = in_place.get(sentence) or in_actual.counterpart(sentence, origins)
        origin = origins.get(counterpart.best) or in_expected.counterpart(counterpart.best)
        politeness = max(float(vectors[sentence] @ by_text[example]) for example in courtesy.EXAMPLES)
        claims.append(Claim(comparison, sentence, counterpart, origin, sentence in echoed, politeness))
    # A sentence adds something when it has more words of its own than the reference lost in that place.
    additions = [
        Addition(comparison, sentence, origins[sentence])
        for sentence in comparison.additions
        if len(comparison.new_words([sentence])) >= 2 * len(comparison.lost_words(origins[sentence].wide)) + 1
    ]
    return claims, additions
