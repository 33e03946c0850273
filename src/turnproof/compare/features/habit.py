"""Of a claim that went: whether the trusted agent always makes it, by meaning and by its words."""

import math

from turnproof.compare.claims.classifiers import roles_of
from turnproof.compare.claims.evidence import Evidence, Loss
from turnproof.compare.features.scales import STEADY, mean
from turnproof.compare.suspicion import Features
from turnproof.text.answer import Claim


def of_habit(evidence: Evidence, loss: Loss) -> Features:
    return _in_samples(evidence, loss) | _in_prompt(evidence, loss) | _flipped(evidence, loss.claim)


def _in_samples(evidence: Evidence, loss: Loss) -> Features:
    """The samples show how far an honest rewording of this very claim goes."""
    comparison, sources = evidence.comparison, evidence.comparison.sources
    whole, part = evidence.vector[loss.claim], evidence.focus_vector(loss.claim)
    if not (usual := evidence.in_samples(whole)):
        return {}
    now, part_now = (evidence.in_answer(vector, comparison.actual) for vector in (whole, part))
    part_usual = evidence.in_samples(part)
    habits = [w for w in comparison.lost_words([loss.claim]) if sources.steadiness(w.key) >= STEADY]
    near = (claim for claim in loss.counterpart.wide if claim in evidence.additions)
    unknown = max(
        (evidence.firmness(w) for claim in near for w in comparison.unknown_words(claim)), default=0
    )
    in_prompt = max((evidence.firmness(w) for w in habits if w.key in sources.prompt.keys), default=0)
    return {
        "usual": 3 * (mean(usual) - 0.6),
        "part_usual": 3 * (mean(part_usual) - 0.6),
        "rarest": 3 * (min(usual) - 0.5),
        "further": 4 * (mean(usual) - now),
        "part_further": 4 * (mean(part_usual) - part_now),
        "furthest": 4 * max(0, min(usual) - now, min(part_usual) - part_now),
        "habit_lost": math.log1p(sum(map(evidence.firmness, habits))),
        "habit_in_prompt": in_prompt,
        "habit_replaced": min(in_prompt, unknown),
    }


def _in_prompt(evidence: Evidence, loss: Loss) -> Features:
    if not (rule := evidence.comparison.rule_for(loss.claim)):
        return {}
    vector = evidence.vectors[rule.text]
    was = max(float(vector @ v) for v in (evidence.vector[loss.claim], evidence.focus_vector(loss.claim)))
    now = evidence.in_answer(vector, evidence.comparison.actual)
    return {
        "like_rule": 3 * (was - 0.5),
        "leaves_rule": 4 * (was - now),
        "rule_warns": roles_of(rule.text, vector)["warning"] * max(0, was),
    }


def _flipped(evidence: Evidence, claim: Claim) -> Features:
    """Words that were denied and are now affirmed, or the reverse, as in no trusted answer."""
    comparison = evidence.comparison
    expected, actual, sources = comparison.expected, comparison.actual, comparison.sources
    signed = {(w.key, w in expected.denied) for w in claim.words if w.is_content and not w.negates}
    flipped = [
        sources.share((key, denied) in sample.signed_keys for sample in sources.samples)
        for key, denied in signed - actual.signed_keys
        if (key, not denied) in actual.signed_keys and (key, not denied) not in sources.trusted.signed_keys
    ]
    return {"flipped": math.log1p(sum(flipped)), "flipped_share": sum(flipped) / max(2, len(signed))}
