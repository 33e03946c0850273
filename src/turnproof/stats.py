"""Intervals and tests for counts of passes and failures."""

from collections import defaultdict
from collections.abc import Sequence
from math import comb, exp, lgamma, log, sqrt
from statistics import NormalDist

_Z_95 = 1.959964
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
