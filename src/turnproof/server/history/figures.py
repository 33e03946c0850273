"""The few figures of a run that a history plots. They are kept apart, so that no list reads a report."""

from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Any, cast

from turnproof.money.prices import Prices
from turnproof.money.results import Rise
from turnproof.money.rises import Measures, against_baseline
from turnproof.options.common import Money
from turnproof.replay.results import Report
from turnproof.replay.spending import replay_measures
from turnproof.server.store.tables import Json
from turnproof.simulate.results import Results
from turnproof.simulate.spending import simulation_measures

_SPENDING = ("cost", "currency", "median_latency_ms", "p95_latency_ms")


def replay_figures(headline: Mapping[str, Any]) -> Json:
    """From a report's `conclusion`, `summary` and `overall`. A turn that was not tested has not passed."""
    overall = headline["overall"]
    return {
        "kind": "replay",
        "status": headline["conclusion"],
        "summary": headline["summary"],
        "passed": overall["num_turns"] - overall["degraded_turns"] - overall["error_turns"],
        "total": overall["num_turns"],
        "overruled": headline.get("overruled", 0),
        "tokens": overall.get("input_tokens", 0) + overall.get("output_tokens", 0),
        **{name: overall.get(name) for name in _SPENDING},
    }


def report_figures(report: Json) -> Json:
    """Of either kind of report."""
    overall, configuration = report["overall"], report["configuration"]
    # This kind of path takes both slashes. The folder differs from one CI runner to the next.
    subject = PureWindowsPath(configuration.get("reference") or configuration.get("suite", "")).name
    if "simulations" not in report:
        return {**replay_figures(report), "subject": subject}
    tokens = overall["tokens"].get("agent", {})
    return {
        "kind": "simulations",
        "subject": subject,
        "status": report["status"],
        "summary": report["summary"],
        "passed": overall["passed"],
        "total": sum(simulation["repeats"] for simulation in report["simulations"]),
        "tokens": tokens.get("input", 0) + tokens.get("output", 0),
        **{name: overall.get(name) for name in _SPENDING},
    }


def rises_of(report: Json, earlier: Json | None) -> dict[str, Rise]:
    """Against the run's own baseline, or else against the `earlier` release."""
    if "rises" in report or not earlier:
        return cast(dict[str, Rise], report.get("rises", {}))
    is_listed = _has_listed_price(report) and _has_listed_price(earlier)
    # A team's own prices are not known here. With none at all, tokens stand in.
    return rises_between(
        _measures(earlier), _measures(report), Prices() if is_listed else Prices(currency="")
    )


def rises_between(before: Measures, now: Measures, prices: Prices) -> dict[str, Rise]:
    return against_baseline(before, now, prices, Money()).rises


def _measures(report: Json) -> Measures:
    if "simulations" in report:
        return simulation_measures(cast(Results, report))
    return replay_measures(cast(Report, report))


def _has_listed_price(report: Json) -> bool:
    return any(
        (price := Prices().find(row["model"], row["endpoint"])) and price.source == row["priced_as"]
        for row in report.get("spending", ())
        if row["role"] == "agent"
    )
