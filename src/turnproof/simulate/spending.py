"""The tokens and cost of a run of simulations."""

from statistics import fmean
from typing import Any, cast

from turnproof.money.prices import Prices
from turnproof.money.rises import Measured, Measures, against_baseline
from turnproof.money.spending import Meter, agent_cost, as_usage
from turnproof.options.common import Money
from turnproof.simulate.results import Results, RunResult

#: The fields of a run that the next two functions read.
MEASURED = ("tokens", "latencies_ms", "outcome", "discarded")


def measured(run: RunResult) -> Measured:
    times = run.get("latencies_ms")
    return Measured(as_usage(run["tokens"].get("agent")), fmean(times) if times else None)


def is_comparable(run: RunResult) -> bool:
    """A whole conversation. One that was started over holds the tokens of its discarded attempts too."""
    return run["outcome"] not in ("error", "void") and not run["discarded"]


def simulation_measures(results: Results) -> Measures:
    each = {
        (simulation["name"], run["repeat"]): measured(run)
        for simulation in results["simulations"]
        for run in filter(is_comparable, simulation["runs"])
    }
    configuration = results["configuration"]
    return Measures(configuration.get("agent", {}) | {"concurrency": configuration.get("concurrency")}, each)


def add_spending(results: Results, prices: Prices, limits: Money, baseline: Results | None) -> None:
    meter = Meter()
    for role, tokens in results["overall"]["tokens"].items():
        meter.add(role.split()[0], results["configuration"].get(role, {}), as_usage(tokens))
    results["spending"] = meter.rows(prices)
    results["overall"].update(cast(Any, agent_cost(results["spending"], prices)))
    if baseline:
        found = against_baseline(simulation_measures(baseline), simulation_measures(results), prices, limits)
        found.add_to(results)
