"""Intervals and tests for counts of passes and failures."""

from math import comb, sqrt

_Z_95 = 1.959964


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
