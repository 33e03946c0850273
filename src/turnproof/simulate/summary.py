"""From runs to a simulation's status, and from simulations to the whole result."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from statistics import fmean
from typing import Any

from turnproof.checks.rates import add_rates, status_from_counts
from turnproof.messages import msg
from turnproof.messages.terms import some_of
from turnproof.money.results import Tokens
from turnproof.money.spending import as_usage, latency_figures
from turnproof.replay.tags import Tested, by_tag
from turnproof.simulate.cast import add_tokens
from turnproof.simulate.judging.rules import rates_in
from turnproof.simulate.results import (
    FORMAT,
    Agreement,
    BaselineChange,
    Change,
    Outcome,
    Overall,
    Results,
    RunResult,
    SimulationResult,
    Status,
)
from turnproof.stats import fisher_p, pass_k, wilson_interval
from turnproof.suite import Rule, Simulation

_MAX_K = 20
_SIGNIFICANT = 0.05
# A gap in pass rates this wide is not "unchanged", even when the runs cannot prove it.
_WIDE_GAP = 0.25


def status_of(simulation: Simulation, outcomes: Iterable[Outcome]) -> Status:
    counts = Counter(outcomes)
    return status_from_counts(
        counts["passed"], counts["failed"], simulation.repeats, simulation.min_pass_rate
    )


def is_settled(simulation: Simulation, outcomes: Iterable[Outcome]) -> bool:
    """Whether the status is the same however the remaining repeats end."""
    known = list(outcomes)
    left = simulation.repeats - len(known)
    extremes: tuple[Outcome, ...] = ("passed", "failed")
    return len({status_of(simulation, known + [outcome] * left) for outcome in extremes}) == 1


def summarise(
    simulation: Simulation, runs: Sequence[RunResult], warnings: Sequence[str] = ()
) -> SimulationResult:
    counts = Counter(run["outcome"] for run in runs)
    passed, decided = counts["passed"], counts["passed"] + counts["failed"]
    scores = [run["score"] for run in runs if run["score"] is not None]
    result = SimulationResult(
        name=simulation.name,
        goal=simulation.goal,
        success=simulation.success,
        failure=simulation.failure,
        status=status_of(simulation, counts.elements()),
        passed=passed,
        failed=counts["failed"],
        repeats=simulation.repeats,
        min_pass_rate=simulation.min_pass_rate,
        interval=_interval(passed, decided),
        pass_k=_mean_pass_k([(passed, decided)]),
        score=round(fmean(scores), 1) if scores else None,
        warnings=list(warnings),
        runs=sorted(runs, key=lambda run: run["repeat"]),
    )
    if simulation.tags:
        result["tags"] = list(dict.fromkeys(simulation.tags))
    return result


def standing(simulation: SimulationResult) -> Status:
    """A simulation that fell behind its baseline fails the run, even if it reaches its own pass rate."""
    baseline = simulation.get("baseline")
    return "failed" if baseline and baseline["change"] == "regressed" else simulation["status"]


def build_results(
    simulations: Sequence[SimulationResult],
    configuration: Mapping[str, Any],
    notes: Sequence[str] = (),
    baseline: Results | None = None,
    rules: Sequence[Rule] = (),
) -> Results:
    before = {simulation["name"]: simulation for simulation in baseline["simulations"]} if baseline else {}
    compared = [simulation.copy() for simulation in simulations]
    for simulation in compared:
        if simulation["name"] in before:
            simulation["baseline"] = _change(simulation, before[simulation["name"]])
    if baseline and (new := [s["name"] for s in compared if "baseline" not in s]):
        notes = [*notes, msg("Not in the baseline: {new}.", some_of(new))]
    runs = [run for simulation in compared for run in simulation["runs"]]
    status, summary = _conclude(compared, runs)
    results = Results(
        format=FORMAT,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        configuration=dict(configuration),
        status=status,
        summary=summary,
        notes=list(notes),
        overall=_overall(compared, runs),
        simulations=compared,
    )
    if rules:
        add_rates(results, rates_in(runs, rules))
    if tags := by_tag(
        Tested(each.get("tags", ()), standing(each) == "failed", [run["outcome"] for run in each["runs"]])
        for each in compared
    ):
        results["tags"] = tags
    if labelled := [run for run in runs if "label" in run]:
        results["agreement"] = _agreement(labelled)
    return results


def _interval(hits: int, trials: int) -> list[float]:
    return [round(bound, 4) for bound in wilson_interval(hits, trials)]


def _mean_pass_k(counts: Sequence[tuple[int, int]]) -> dict[str, float]:
    """Up to the k that every simulation with a verdict has the runs for."""
    counts = [(passed, runs) for passed, runs in counts if runs]
    largest = min(min((runs for _, runs in counts), default=0), _MAX_K)
    return {
        str(k): round(fmean(pass_k(passed, runs, k) for passed, runs in counts), 6)
        for k in range(1, largest + 1)
    }


def _change(now: SimulationResult, before: SimulationResult) -> BaselineChange:
    passed, old_passed = now["passed"], before["passed"]
    runs, old_runs = passed + now["failed"], old_passed + before["failed"]
    worse = fisher_p(passed, runs, old_passed, old_runs)
    better = fisher_p(old_passed, old_runs, passed, runs)
    change: Change = "unchanged"
    if min(worse, better) < _SIGNIFICANT:
        change = "regressed" if worse < better else "improved"
    elif (
        fisher_p(0, runs, old_runs, old_runs) >= _SIGNIFICANT
        or abs(passed / runs - old_passed / old_runs) >= _WIDE_GAP
    ):
        change = "too_few_runs"
    return BaselineChange(
        change=change,
        passed=old_passed,
        runs=old_runs,
        p_value=round(min(worse, better), 6),
        status=before["status"],
    )


def _overall(simulations: Sequence[SimulationResult], runs: Sequence[RunResult]) -> Overall:
    counts = Counter(run["outcome"] for run in runs)
    tokens: dict[str, Tokens] = {}
    for run in runs:
        for role, used in run["tokens"].items():
            add_tokens(tokens, role, as_usage(used))
    latency = latency_figures(each for run in runs for each in run.get("latencies_ms", ()))
    return Overall(
        simulations=len(simulations),
        runs=len(runs),
        passed=counts["passed"],
        failed=counts["failed"],
        undecided=counts["undecided"],
        void=counts["void"],
        error=counts["error"],
        pass_k=_mean_pass_k([(s["passed"], s["passed"] + s["failed"]) for s in simulations]),
        tokens=tokens,
        median_latency_ms=latency["median_latency_ms"],
        p95_latency_ms=latency["p95_latency_ms"],
    )


def _conclude(simulations: Sequence[SimulationResult], runs: Sequence[RunResult]) -> tuple[Status, str]:
    total = msg("of {n} simulation|of {n} simulations", len(simulations))
    if failed := [s["name"] for s in simulations if s["status"] == "failed"]:
        return "failed", msg("{count} {total} failed: {failed}.", len(failed), total, some_of(failed))
    if worse := [s["name"] for s in simulations if standing(s) == "failed"]:
        return "failed", msg(
            "{count} {total} passed less often than in the baseline: {worse}.",
            len(worse),
            total,
            some_of(worse),
        )
    unfinished = [s["name"] for s in simulations if s["status"] == "incomplete"]
    if unfinished or not simulations:
        return "incomplete", msg(
            "{count} {total} had too few verdicts to tell: {unfinished}.",
            len(unfinished),
            total,
            some_of(unfinished),
        )
    passed = sum(run["outcome"] == "passed" for run in runs)
    return "passed", msg(
        "{count} {total} passed, with {passed} of {runs} runs.", len(simulations), total, passed, len(runs)
    )


def _agreement(runs: Sequence[RunResult]) -> Agreement:
    differing = [run for run in runs if run["outcome"] != run["label"]]
    agreed = len(runs) - len(differing)
    return Agreement(
        labelled=len(runs),
        agreed=agreed,
        interval=_interval(agreed, len(runs)),
        false_passes=[run["dialog_id"] for run in differing if run["outcome"] == "passed"],
        false_failures=[run["dialog_id"] for run in differing if run["outcome"] == "failed"],
        no_verdict=[run["dialog_id"] for run in differing if run["outcome"] not in ("passed", "failed")],
    )
