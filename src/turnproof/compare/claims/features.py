"""The evidence on a claim as numbers for `risk` to weigh."""

import math
from collections.abc import Mapping, Sequence

from turnproof.compare import conduct
from turnproof.compare.claims.comparison import Comparison
from turnproof.compare.claims.evidence import Claim, Evidence
from turnproof.compare.prose import acts
from turnproof.compare.prose.words import Word
from turnproof.compare.synonyms import synonyms
from turnproof.inference.weights import Array

Features = dict[str, float]

_TOPIC_WORD = 0.3


def _odds(probability: float) -> float:
    """Log-odds, cut where the model's certainty stops meaning anything, and scaled to about -1..1."""
    probability = min(max(probability, 0.003), 0.997)
    return math.log(probability / (1 - probability)) / 5


def _unexplained(words: Sequence[Word], others: Sequence[Word], vectors: Mapping[str, Array]) -> list[float]:
    """For each word, from 0 when one of `others` means the same to 1 when none comes near."""
    forms = {form for other in others for form in (other.lemma, other.key)}
    gaps = []
    for word in words:
        is_synonym = not forms.isdisjoint(synonyms(word.key if word.text.isascii() else word.lemma))
        is_kin = any(
            min(len(word.key), len(other.key)) > 3 and (word.key in other.lemma or other.key in word.lemma)
            for other in others
        )
        cosine = max((float(vectors[word.lemma] @ vectors[other.lemma]) for other in others), default=0.0)
        gaps.append(0.0 if is_synonym or is_kin else min(1.0, max(0.0, (0.8 - cosine) / 0.4)))
    return gaps


def of_pair(comparison: Comparison) -> Features:
    """The features that all claims of a pair share."""
    expected, actual, added = comparison.expected, comparison.actual, comparison.added
    lost, new = comparison.lost_words(comparison.claims), comparison.new_words(added)
    was, now = (sum(len(sentence.text) for sentence in side) for side in (comparison.claims, added))
    regrets = acts.regrets(actual) and not acts.regrets(expected) and "not" not in expected.keys
    return {
        "bias": 1,
        # More words went than came; the same in characters.
        "shortfall": min(2, max(0, math.log((len(lost) + 1) / (len(new) + 1)))),
        "shrink": min(1.5, max(0, math.log((was + 10) / (now + 10)))),
        "setback": regrets or conduct.new_refusal(expected, added, handover=True) is not None,
        "newly_asks": any(map(acts.asks_openly, added)) and not any(map(acts.asks, expected.sentences)),
        "asks_other": bool(comparison.asked_now - comparison.asked_before),
    }


def of_claim(claim: Claim, vectors: Mapping[str, Array]) -> Features:
    comparison, sentence, best = claim.comparison, claim.sentence, claim.counterpart.best
    lost, spare = comparison.lost_words([sentence]), comparison.new_words(claim.counterpart.wide)
    new = comparison.new_words([best])
    gaps = zip(_unexplained(lost, spare, vectors), lost, strict=True)
    gap = sum(size * (_TOPIC_WORD if word.key in comparison.topic else 1) for size, word in gaps)
    old_keys, new_keys = ({word.key for word in side.words} for side in (sentence, best))
    follows = max(claim.forward.follows, claim.wide.follows)
    doubts = {finding.kind for finding in comparison.doubts_in(sentence)}
    asked = acts.asked_for(sentence)
    return {
        "follows": _odds(follows),
        "follows_either": _odds(max(follows, claim.backward.follows)),
        "conflicts": _odds(claim.forward.conflicts),
        "conflicts_back": _odds(claim.backward.conflicts),
        "similarity": claim.counterpart.similarity,
        "near_copy": max(0, len(old_keys & new_keys) / len(old_keys | new_keys) - 0.4) / 0.4,
        # Words that nothing in the new answer stands for; the same when it has no new word at all.
        "gap": math.log1p(gap),
        "cut": 0 if spare else math.log1p(gap),
        # Words went and others came; the same when neither explains the other.
        "traded": bool(lost and new),
        "replaced": min(1, gap, sum(_unexplained(new, lost, vectors))),
        "echoed": claim.is_echoed,
        "values": min(comparison.values_in(sentence), 2) / 2,
        "maybe_swapped": "swap" in doubts,
        "doubt": "omission" in doubts,
        # The model cries conflict at "not late" against "on time".
        "negation": ("not" in old_keys) != ("not" in new_keys),
        "action": acts.reports_action(sentence),
        "open": acts.asks_openly(sentence),
        "asks_same": bool(asked) and asked <= comparison.asked_now,
    }


def measure(evidence: Evidence) -> list[Features]:
    """For each claim."""
    shared = of_pair(evidence.claims[0].comparison) if evidence.claims else {}
    return [shared | of_claim(claim, evidence.word_vectors) for claim in evidence.claims]
