"""Thresholds from labelled pairs, and the mistakes to expect with them."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from turnproof.messages import msg
from turnproof.stats import wilson_interval

_FOLDS = 10

#: How suspect an answer looks, and whether it is labelled degraded.
Example = tuple[float, bool]


@dataclass(frozen=True, slots=True)
class Rate:
    count: int
    total: int

    def __str__(self) -> str:
        low, high = wilson_interval(self.count, self.total)
        return msg(
            "{count} of {total}, {share:.0%} ({low:.0%} to {high:.0%})",
            self.count,
            self.total,
            self.count / self.total,
            low,
            high,
        )


@dataclass(frozen=True, slots=True)
class Mistakes:
    misses: Rate
    false_alarms: Rate


@dataclass(frozen=True, slots=True)
class Proposal:
    threshold: float
    at_default: Mistakes
    #: Each label is judged by a threshold that was chosen without it.
    expected: Mistakes


def propose(examples: Sequence[Example], default: float) -> Proposal:
    """An answer is flagged when it looks at least as suspect as the threshold."""
    # Ordered by label, so that each fold has its share of both.
    ordered = sorted(examples, key=lambda example: example[1])
    held_out = []
    for fold in range(_FOLDS):
        threshold = _best([e for i, e in enumerate(ordered) if i % _FOLDS != fold], default)
        held_out += [(score >= threshold, degraded) for score, degraded in ordered[fold::_FOLDS]]
    at_default = _mistakes([(score >= default, degraded) for score, degraded in examples])
    return Proposal(_best(examples, default), at_default, _mistakes(held_out))


def _mistakes(decisions: Sequence[tuple[bool, bool]]) -> Mistakes:
    on_degraded = [flagged for flagged, degraded in decisions if degraded]
    on_same = [flagged for flagged, degraded in decisions if not degraded]
    return Mistakes(Rate(on_degraded.count(False), len(on_degraded)), Rate(sum(on_same), len(on_same)))


def _best(examples: Sequence[Example], default: float) -> float:
    """The least balanced error; among equals, the fewest misses, and then the nearest to the default."""
    bad = sorted(score for score, degraded in examples if degraded)
    good = sorted(score for score, degraded in examples if not degraded)
    between = (round((low + high) / 2, 3) for low, high in pairwise(sorted({*bad, *good})))

    def cost(threshold: float) -> tuple[int, int, float]:
        misses, false_alarms = bisect_left(bad, threshold), len(good) - bisect_left(good, threshold)
        return misses * len(good) + false_alarms * len(bad), misses, abs(threshold - default)

    return min([default, *between], key=cost)
