"""The verdict on the pairs that need the models."""

from collections.abc import Sequence
from pathlib import Path

from turnproof.compare.claims.candidates import Candidate, candidates
from turnproof.compare.claims.comparison import Comparison
from turnproof.compare.claims.evidence import Addition, Evidence, Loss, align, read_closely
from turnproof.compare.claims.findings import findings
from turnproof.compare.claims.risk import Model, Risk, fitted, risk_of
from turnproof.compare.finding import Finding

_WORTH_READING = 0.03
_FLIP = 0.6
#: The entailment model reads this many claims of a pair, and one more for so many in the reference.
_READ, _CLAIMS_FOR_ONE_MORE = 4, 15


def changed_claims(
    comparisons: Sequence[Comparison], cache: bool, weights: Path | None
) -> list[list[Finding]]:
    evidence = align(comparisons, cache=cache)
    read_suspects(evidence, fitted("screen", weights), cache=cache)
    return [findings(item, _ranked(item, fitted("decision", weights))) for item in evidence]


def read_suspects(evidence: Sequence[Evidence], screen: Model, *, cache: bool) -> None:
    read_closely([(item, claim) for item in evidence for claim in _suspects(item, screen)], cache=cache)


def _ranked(evidence: Evidence, model: Model) -> list[tuple[Risk, Candidate]]:
    weighed = ((risk_of(each.sort, each.features, model), each) for each in candidates(evidence))
    return sorted(weighed, key=lambda pair: -pair[0].chance)


def _suspects(evidence: Evidence, screen: Model) -> list[Loss | Addition]:
    """The few claims that are worth the slow model's time. Where few differ at all, it reads them all."""
    least = _WORTH_READING if len(evidence.losses) + len(evidence.additions) > _READ else 0
    ranked = _ranked(evidence, screen)
    claims = (each.subject for risk, each in ranked if each.subject and risk.chance >= least)
    room = _READ + len(evidence.comparison.expected.claims) // _CLAIMS_FOR_ONE_MORE
    chosen = list(dict.fromkeys(claims))[:room]
    # Words alone cannot tell a reversal from a rewording, so the screen rates both low.
    flipped = [each.subject for _, each in ranked if each.subject and each.features.get("flip", 0) >= _FLIP]
    return chosen + [claim for claim in flipped if claim not in chosen][:1]
