"""The verdict: what changed in meaning between a reference answer and a new one.

Rules come first: surface faults, facts, small edits. The models read only the sentences that differ, and only
in the pairs that the rules leave open.
"""

from collections.abc import Sequence

from turnproof.compare.finding import Finding, Pair
from turnproof.compare.structured import compare_json, in_field
from turnproof.compare.varies import fixed_parts
from turnproof.options.replay import Gate

#: A pair is degraded when the risk of any finding reaches this.
THRESHOLD = Gate.meaning_threshold
MAX_FINDINGS = 20
_UNCERTAIN_MARGIN = 0.3
_PAIRS_A_BATCH = 256  # enough to keep the models busy, and memory stays flat


def find_changes(pairs: Sequence[Pair], *, cache: bool = True) -> list[list[Finding]]:
    """The findings for each pair, surest first, weak ones included."""
    findings: list[list[Finding]] = [[] for _ in pairs]
    #: Prose to compare: the index of its pair, its place within a JSON answer if any, and the texts.
    prose: list[tuple[int, str | None, Pair]] = []
    for index, pair in enumerate(pairs):
        if fixed_parts(pair.expected.strip(), pair.varies) == fixed_parts(pair.actual.strip(), pair.varies):
            continue
        if pair.actual.strip() and (structured := compare_json(pair)):
            findings[index], fields = structured
            prose += [(index, place, field) for place, field in fields.items()]
        else:
            prose.append((index, None, pair))
    for start in range(0, len(prose), _PAIRS_A_BATCH):
        batch = prose[start : start + _PAIRS_A_BATCH]
        for (index, place, pair), found in zip(
            batch, _compare_prose([p for *_, p in batch], cache), strict=True
        ):
            findings[index] += (
                found if place is None else [in_field(f, place, pair, pairs[index]) for f in found]
            )
    return [_surest_first(found) for found in findings]


def is_uncertain(findings: Sequence[Finding], threshold: float = THRESHOLD) -> bool:
    """Whether the verdict is close enough to the threshold to be worth a second opinion."""
    risk = max((finding.risk for finding in findings), default=0.0)
    return 0 < risk < 1 and abs(risk - threshold) <= _UNCERTAIN_MARGIN + 1e-9


def _compare_prose(pairs: Sequence[Pair], cache: bool) -> list[list[Finding]]:
    from turnproof.compare.claims.comparison import Comparison
    from turnproof.compare.rules import read_pair

    readings = [read_pair(pair) for pair in pairs]
    open_pairs = [Comparison(reading) for reading in readings if not reading.is_decided]
    open_pairs = [comparison for comparison in open_pairs if comparison.needs_models]
    if open_pairs:
        from turnproof.compare.claims.findings import changed_claims

        for comparison, found in zip(open_pairs, changed_claims(open_pairs, cache=cache), strict=True):
            comparison.reading.findings.extend(found)
    return [reading.findings for reading in readings]


def _surest_first(findings: Sequence[Finding]) -> list[Finding]:
    distinct: dict[tuple[str, str], Finding] = {}
    for finding in sorted(findings, key=lambda finding: -finding.risk):
        distinct.setdefault((finding.kind, finding.text), finding)
    return list(distinct.values())[:MAX_FINDINGS]
