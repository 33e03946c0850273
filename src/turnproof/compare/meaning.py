"""The verdict: what changed in meaning between a reference answer and a new one.

Words and values raise candidates, the models add evidence, and one fitted network gives each its risk.
"""

from collections.abc import Sequence
from pathlib import Path

from turnproof.compare.finding import Finding, Pair
from turnproof.compare.structured import compare_json, in_field
from turnproof.compare.varies import fixed_parts
from turnproof.options.replay import Gate

#: A pair is degraded when the risk of any finding reaches this.
THRESHOLD = Gate.meaning_threshold
MAX_FINDINGS = 20
_UNCERTAIN_MARGIN = 0.3
_PAIRS_A_BATCH = 256  # enough to keep the models busy, and memory stays flat


def find_changes(
    pairs: Sequence[Pair], *, cache: bool = True, weights: Path | None = None
) -> list[list[Finding]]:
    """The findings for each pair, surest first, weak ones included. `weights` is a fit other than ours."""
    findings: list[list[Finding]] = [[] for _ in pairs]
    #: Prose to compare: the index of its pair, its place within a JSON answer if any, and the texts.
    prose: list[tuple[int, str | None, Pair]] = []
    for index, pair in enumerate(pairs):
        if is_trusted(pair):
            continue
        if pair.actual.strip() and (structured := compare_json(pair)):
            findings[index], fields = structured
            prose += [(index, place, field) for place, field in fields.items()]
        else:
            prose.append((index, None, pair))
    for start in range(0, len(prose), _PAIRS_A_BATCH):
        batch = prose[start : start + _PAIRS_A_BATCH]
        for (index, place, pair), found in zip(
            batch, _compare_prose([p for *_, p in batch], cache, weights), strict=True
        ):
            findings[index] += (
                found if place is None else [in_field(f, place, pair, pairs[index]) for f in found]
            )
    return [_surest_first(found) for found in findings]


def is_trusted(pair: Pair) -> bool:
    """Whether the trusted agent gave this very answer."""
    answer = fixed_parts(pair.actual.strip(), pair.varies)
    return any(fixed_parts(text.strip(), pair.varies) == answer for text in (pair.expected, *pair.samples))


def is_uncertain(findings: Sequence[Finding], threshold: float = THRESHOLD) -> bool:
    """Whether the verdict is close enough to the threshold to be worth a second opinion."""
    risk = max((finding.risk for finding in findings), default=0.0)
    return 0 < risk < 1 and abs(risk - threshold) <= _UNCERTAIN_MARGIN + 1e-9


def _compare_prose(pairs: Sequence[Pair], cache: bool, weights: Path | None) -> list[list[Finding]]:
    from turnproof.compare.claims.comparison import Comparison

    found = {comparison: comparison.sure_findings for comparison in map(Comparison, pairs)}
    if open_pairs := [comparison for comparison in found if comparison.needs_models]:
        from turnproof.compare.claims.decision import changed_claims

        for comparison, changes in zip(open_pairs, changed_claims(open_pairs, cache, weights), strict=True):
            found[comparison] += changes
    return list(found.values())


def _surest_first(findings: Sequence[Finding]) -> list[Finding]:
    distinct: dict[tuple[str, str], Finding] = {}
    for finding in sorted(findings, key=lambda finding: -finding.risk):
        distinct.setdefault((finding.kind, finding.text), finding)
    return list(distinct.values())[:MAX_FINDINGS]
