"""Of a claim that went: whether the trusted agent always makes it."""

import math
from collections.abc import Set

from turnproof.compare.claims.classifiers import roles_of
from turnproof.compare.claims.evidence import ORDERS, Evidence, Loss
from turnproof.compare.features.scales import STEADY, mean
from turnproof.compare.suspicion import Features
from turnproof.text.answer import Signed
from turnproof.text.qualifiers import restricts


def of_habit(evidence: Evidence, loss: Loss) -> Features:
    found = _in_samples(evidence, loss) | _in_prompt(evidence, loss) | _flipped(evidence, loss)
    return found | _usurped(evidence, loss)


def _in_samples(evidence: Evidence, loss: Loss) -> Features:
    """The steady words that went, and what came in place of one that the prompt has."""
    comparison, sources = evidence.comparison, evidence.comparison.sources
    if not sources.samples:
        return {}
    habits = [w for w in comparison.lost_words([loss.claim]) if sources.steadiness(w.key) >= STEADY]
    near = (claim for claim in loss.counterpart.wide if claim in evidence.additions)
    unknown = max(
        (evidence.firmness(w) for claim in near for w in comparison.unknown_words(claim)), default=0
    )
    in_prompt = max((evidence.firmness(w) for w in habits if w.key in sources.prompt.keys), default=0)
    return {
        "habit_lost": math.log1p(sum(map(evidence.firmness, habits))),
        "habit_in_prompt": in_prompt,
        "habit_replaced": min(in_prompt, unknown),
    }


def _in_prompt(evidence: Evidence, loss: Loss) -> Features:
    shared, rule = evidence.comparison.sources.prompt.nearest(loss.claim.full_keys)
    if not rule:
        return {}
    vector = evidence.vectors[rule.text]
    was = max(float(vector @ v) for v in (evidence.vector[loss.claim], evidence.focus_vector(loss.claim)))
    now = evidence.in_answer(vector, evidence.comparison.actual)
    return {
        "like_rule": 3 * (was - 0.5),
        "leaves_rule": 4 * (was - now),
        "rule_orders": 3 * shared * mean(float(vector @ evidence.vectors[order]) for order in ORDERS),
        "rule_restricts": shared * restricts(rule.text),
        "rule_warns": roles_of(rule.text, vector)["warning"] * max(0, was),
    }


def _usurped(evidence: Evidence, loss: Loss) -> Features:
    """A word that no trusted answer has, amid the words that a lost one stands among in any of them."""
    comparison, sources = evidence.comparison, evidence.comparison.sources
    strangers = [
        (word, claim.company[word])
        for claim in loss.counterpart.wide
        if claim in evidence.additions
        for word in comparison.new_words([claim])
        if word.key not in sources.trusted.keys
    ]
    usurped = rival = 0.0
    for lost in comparison.lost_words([loss.claim]):
        company = sources.trusted.company(lost.key) | sources.prompt.company(lost.key)
        habit = evidence.firmness(lost) * sources.steadiness(lost.key) ** 2
        for word, near in strangers:
            fit = min(habit, evidence.firmness(word)) * len(near & company) / max(3, len(near))
            alike = float(evidence.vectors[lost.lemma] @ evidence.vectors[word.lemma])
            usurped, rival = max(usurped, fit), max(rival, fit * alike)
    return {"usurped": 2 * usurped, "usurped_by_kin": 3 * rival}


def _flipped(evidence: Evidence, loss: Loss) -> Features:
    """Words that were denied and are now affirmed, or the reverse: anywhere, and in the counterpart."""
    comparison, sources = evidence.comparison, evidence.comparison.sources
    signed = comparison.expected.signed([loss.claim])

    def steady_flips(now: Set[Signed], known: Set[Signed]) -> float:
        return sum(
            sources.share((key, denied) in sample.signed_keys for sample in sources.samples)
            for key, denied in signed - now
            if (key, not denied) in now and (key, not denied) not in known
        )

    anywhere = steady_flips(comparison.actual.signed_keys, sources.trusted.signed_keys)
    here = steady_flips(comparison.actual.signed(loss.counterpart.narrow), signed)
    return {
        "flipped": math.log1p(anywhere),
        "flipped_share": anywhere / max(2, len(signed)),
        "flipped_here": min(1, here / 3),
    }
