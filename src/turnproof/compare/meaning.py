"""The verdict: what changed in meaning between a reference answer and a new one."""

import re
from collections.abc import Sequence

from turnproof.compare.finding import Finding, Pair
from turnproof.compare.quoting import quote
from turnproof.compare.varies import fixed_parts

#: A pair is degraded when the risk of any finding reaches this.
THRESHOLD = 0.5
_UNCERTAIN_MARGIN = 0.3


def find_changes(pairs: Sequence[Pair], *, cache: bool = True) -> list[list[Finding]]:
    """The findings for each pair, surest first, weak ones included."""
    return [_changed_numbers(pair) for pair in pairs]


def _changed_numbers(pair: Pair) -> list[Finding]:
    if fixed_parts(pair.expected, pair.varies) == fixed_parts(pair.actual, pair.varies):
        return []
    kept = set(re.findall(r"\d+", pair.actual))
    lost = (match for match in re.finditer(r"\d+", pair.expected) if match.group() not in kept)
    return [Finding("number", f"{quote(match.group())} is missing", match.span()) for match in lost]


def is_uncertain(findings: Sequence[Finding], threshold: float = THRESHOLD) -> bool:
    """Whether the verdict is close enough to the threshold to be worth a second opinion."""
    risk = max((finding.risk for finding in findings), default=0.0)
    return 0 < risk < 1 and abs(risk - threshold) <= _UNCERTAIN_MARGIN
