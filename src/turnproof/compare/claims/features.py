"""The evidence on a claim as numbers for `risk` to weigh."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

from turnproof.compare import conduct
from turnproof.compare.claims.evidence import Claim, Evidence
from turnproof.compare.edits import edit_between
from turnproof.compare.prose import acts
from turnproof.compare.prose.answer import Sentence
from turnproof.compare.synonyms import synonyms
from turnproof.inference.weights import Array
from turnproof.text.sentences import clauses
from turnproof.text.words import Word

Features = dict[str, float]

_TOPIC_WORD = 0.3
_RETOLD = 0.45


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


def _neighbours(sentence: Sentence, words: Sequence[Word]) -> set[str]:
    """The keys of the content words right beside any of `words`."""
    among = set(words)
    return {
        other.key
        for two in pairwise(sentence.words)
        for word, other in (two, two[::-1])
        if word in among and other.is_content
    }


def _lost_clause(claim: Claim, gaps: Mapping[Word, float]) -> float:
    """Up to 1 when, of several clauses, one has kept none of its words."""
    expected = claim.comparison.expected
    spans = clauses(expected.plain, claim.sentence.span)
    parts = [words for span in spans if (words := [w for w in expected.words_in(span) if w.is_weighty])]
    gone = [sum(gaps[word] for word in words) for words in parts if all(word in gaps for word in words)]
    return min(1, max(gone) / 2) if gone and len(parts) > 1 else 0


def _of_pair(claims: Sequence[Claim]) -> Features:
    """The features that all claims of a pair share."""
    comparison = claims[0].comparison
    expected, actual, added = comparison.expected, comparison.actual, comparison.added
    regrets = acts.regrets(actual) and not acts.regrets(expected) and "not" not in expected.keys
    anything_kept = len(comparison.dropped) < len(expected.sentences) or comparison.reading.matched
    support = max(max(claim.forward.follows, claim.wide.follows, claim.backward.follows) for claim in claims)
    return {
        "bias": 1,
        "setback": regrets or conduct.new_refusal(expected, added, handover=True) is not None,
        "asks_other": bool(comparison.asked_now - comparison.asked_before),
        # Nothing at all ties the two answers together.
        "unsupported": 0 if anything_kept else max(0, -_odds(support)),
        # An answer in new words throughout is a rewording more often than one with a single new word.
        "reworded": math.log(min(len(claims), 4)),
    }


def _of_claim(claim: Claim, vectors: Mapping[str, Array]) -> Features:
    comparison, sentence, best = claim.comparison, claim.sentence, claim.counterpart.best
    lost, spare = comparison.lost_words([sentence]), comparison.new_words(claim.counterpart.wide)
    new = comparison.new_words([best])
    gaps = {
        word: size * (_TOPIC_WORD if word.key in comparison.topic else 1)
        for word, size in zip(lost, _unexplained(lost, spare, vectors), strict=True)
    }
    gap = sum(gaps.values())
    nominal_gap = sum(size for word, size in gaps.items() if word.is_nominal)
    kept = len(sentence.keys & comparison.actual.keys) / max(1, len(sentence.keys))
    length = sum(len(other.words) for other in claim.counterpart.narrow)
    old_keys, new_keys = ({word.key for word in side.words} for side in (sentence, best))
    follows = max(claim.forward.follows, claim.wide.follows)
    doubts = {finding.kind for finding in comparison.doubts_in(sentence)}
    exclaims = sentence.text.endswith("!")
    asked = acts.asked_for(sentence)
    return {
        "follows": _odds(follows),
        "follows_either": _odds(max(follows, claim.backward.follows)),
        "follows_back": _odds(claim.backward.follows),
        "conflicts": _odds(claim.forward.conflicts),
        "conflicts_back": _odds(claim.backward.conflicts),
        "similarity": claim.counterpart.similarity,
        "near_copy": max(0, len(old_keys & new_keys) / len(old_keys | new_keys) - 0.4) / 0.4,
        # Words that nothing in the new answer stands for; the same when it has no new word at all.
        "gap": math.log1p(gap),
        "cut": 0 if spare else math.log1p(gap),
        # Nouns and adjectives hold the values, but their loss says little in a sentence that is all new.
        "nominal_gap": math.log1p(min(2, nominal_gap)) * min(1, 2 * kept),
        "lost_clause": _lost_clause(claim, gaps),
        "shorter": max(0, 1 - length / len(sentence.words)),
        # The new answer speaks of this claim, but not in all of its words.
        "retold": bool(lost) and claim.is_echoed and claim.counterpart.similarity > _RETOLD,
        "nothing_new": not spare,
        # Words are gone with nothing in their place, and are plainly no pleasantry.
        "plain_loss": (best not in comparison.added or not edit_between(sentence, best).inserted)
        and not exclaims
        and claim.politeness < 0.5
        and gap >= 1,
        # Words went and others came; the same beside one kept word, as "savings" and "checking" stand
        # beside "account"; the same when neither explains the other.
        "traded": bool(lost and new),
        "same_slot": not _neighbours(sentence, lost).isdisjoint(_neighbours(best, new)),
        "replaced": min(1, gap, sum(_unexplained(new, lost, vectors))),
        "polite": min(1, max(0, (claim.politeness - 0.35) / 0.3)),
        "exclaims": exclaims,
        "echoed": claim.is_echoed * min(1, max(0, claim.counterpart.similarity) / 0.5),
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
    shared = _of_pair(evidence.claims) if evidence.claims else {}
    return [shared | _of_claim(claim, evidence.word_vectors) for claim in evidence.claims]
