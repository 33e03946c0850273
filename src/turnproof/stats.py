"""Intervals and tests for counts of passes and failures."""

from collections import defaultdict
from collections.abc import Sequence
from math import comb, exp, lgamma, log, sqrt
from statistics import NormalDist, fmean, stdev

_Z_95 = 1.959964
_Z_99 = 2.575829
# Past this much work, the normal curve is as good as counting.
_EXACT_STEPS = 500_000


def wilson_interval(hits: int, trials: int) -> tuple[float, float]:
    """The 95% interval of a share. With no trials it is all of 0 to 1."""
    if not trials:
        return 0.0, 1.0
    share, weight = hits / trials, _Z_95**2 / trials
    centre = (share + weight / 2) / (1 + weight)
    margin = sqrt(weight * (share * (1 - share) + weight / 4)) / (1 + weight)
    return max(0.0, centre - margin), min(1.0, centre + margin)


def pass_k(passes: int, runs: int, k: int) -> float:
    """The chance that `k` runs drawn from these all pass."""
    return comb(passes, k) / comb(runs, k)


def fisher_p(hits: int, trials: int, other_hits: int, other_trials: int) -> float:
    """Fisher's one-sided p-value for the first share being the lower one."""
    total = hits + other_hits
    ways = sum(comb(trials, n) * comb(other_trials, total - n) for n in range(hits + 1))
    return ways / comb(trials + other_trials, total)


def binomial_p(hits: int, trials: int, share: float) -> float:
    """The chance of at least so many hits."""
    if hits <= trials * share:
        return 1.0  # at least a half, and no test asks for more
    ways = (lgamma(trials + 1) - lgamma(n + 1) - lgamma(trials - n + 1) for n in range(hits, trials + 1))
    return sum(exp(w + n * log(share) + (trials - n) * log(1 - share)) for n, w in enumerate(ways, hits))


def sign_flip_p(differences: Sequence[int]) -> float:
    """The chance of a sum at least this large if each difference were as likely to have the other sign."""
    sizes = [abs(difference) for difference in differences if difference]
    total = sum(differences)
    if len(sizes) * sum(sizes) > _EXACT_STEPS:
        return 1 - NormalDist().cdf((total - 1) / sqrt(sum(size * size for size in sizes)))
    chances = {0: 1.0}
    for size in sizes:
        spread: dict[int, float] = defaultdict(float)
        for value, chance in chances.items():
            spread[value + size] += chance / 2
            spread[value - size] += chance / 2
        chances = spread
    return min(1.0, sum(chance for value, chance in chances.items() if value >= total))


def clustered_interval(sums: Sequence[int], sizes: Sequence[int]) -> tuple[float, float]:
    """The 95% interval of a mean difference, from -1 to 1, where items move together in clusters."""
    clusters, items = len(sizes), sum(sizes)
    if clusters < 2:
        return -1.0, 1.0
    mean = sum(sums) / items
    residuals = sum((total - mean * size) ** 2 for total, size in zip(sums, sizes, strict=True))
    # With no change at all the residuals are zero, which proves little: count them as one changed item.
    margin = _Z_95 * sqrt(max(residuals, 1) * clusters / (clusters - 1)) / items
    return max(-1.0, mean - margin), min(1.0, mean + margin)


def ratio_of_sums(pairs: Sequence[tuple[float, float]]) -> tuple[float, float, float]:
    """The second values' sum over the first ones', and its 99% interval. Takes two pairs or more."""
    first, second = (sum(side) for side in zip(*pairs, strict=True))
    error = sqrt(len(pairs)) * stdev(b / second - a / first for a, b in pairs)
    return _ratio(log(second / first), error, len(pairs))


def typical_ratio(pairs: Sequence[tuple[float, float]]) -> tuple[float, float, float]:
    """The same for the geometric mean of the pairs' ratios, which one stalled answer hardly moves."""
    logs = [log(b / a) for a, b in pairs]
    return _ratio(fmean(logs), stdev(logs) / sqrt(len(logs)), len(logs))


def _ratio(logarithm: float, error: float, pairs: int) -> tuple[float, float, float]:
    margin = min(student_99(pairs - 1) * error, 20)
    return exp(logarithm), exp(logarithm - margin), exp(logarithm + margin)


def student_99(freedom: int) -> float:
    """Student's t for a 99% interval, within 2%."""
    if freedom < 3:
        return (63.657, 9.925)[freedom - 1]
    return sqrt(freedom * (exp(_Z_99**2 * (freedom - 1.5) / (freedom - 1) ** 2) - 1))
