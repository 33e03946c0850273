"""The tokens and cost of a run of simulations."""

from statistics import fmean
from typing import Any, cast

from turnproof.money.prices import Prices
from turnproof.money.rises import Measured, Measures, against_baseline
from turnproof.money.spending import Meter, agent_cost, as_usage
from turnproof.options.common import Money
from turnproof.simulate.results import Results


def simulation_measures(results: Results) -> Measures:
    """Whole conversations. One that was started over holds the tokens of its discarded attempts too."""
    each = {
        (simulation["name"], run["repeat"]): Measured(
            as_usage(run["tokens"].get("agent")), fmean(times) if (times := run.get("latencies_ms")) else None
        )
        for simulation in results["simulations"]
        for run in simulation["runs"]
        if run["outcome"] not in ("error", "void") and not run["discarded"]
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
        if found.status != "passed" and results["status"] != "failed":
            results["status"] = found.status
