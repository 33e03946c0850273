"""Tokens, cost and latency, as a replay and a run of simulations both report them."""

from collections.abc import Mapping
from typing import Any

from turnproof.messages import localized, msg, tr
from turnproof.messages.terms import term
from turnproof.money.results import Spent
from turnproof.money.spending import amount, duration
from turnproof.report.junit import PROBLEMS, Case
from turnproof.report.markdown import Table
from turnproof.report.text import one_line


def spending_table(report: Mapping[str, Any]) -> Table:
    rows = [_row(spent, report["overall"]["currency"]) for spent in report.get("spending", ())]
    return Table(
        tr("Tokens and cost"), tr("Role, Model, Input, Cached, Output, Reasoning, Cost").split(", "), rows
    )


def _row(spent: Spent, currency: str) -> list[str]:
    role = msg("agent, asked again") if spent["role"] == "confirming" else term(spent["role"])
    counts = (spent["tokens"].get(kind, 0) for kind in ("input", "cached", "output", "reasoning"))
    figures = (tr("{count:,}", count) for count in counts)
    return [
        localized(role),
        one_line(spent["model"] or "–", 60),
        *figures,
        localized(amount(spent["cost"], currency)),
    ]


def agent_line(report: Mapping[str, Any]) -> list[str]:
    """Such as "The agent's cost: 0.0132 USD. Latency: median 820 ms, 95th percentile 1.9 s."."""
    overall = report["overall"]
    if overall.get("median_latency_ms") is None or "spending" not in report:  # 0.1.0 priced nothing
        return []
    cost = amount(overall["cost"], overall["currency"])
    if not any(spent["role"] == "agent" for spent in report["spending"]):
        cost = msg("unknown, as it reports no tokens")
    return [
        tr(
            "The agent's cost: {cost}. Latency: median {median}, 95th percentile {p95}.",
            cost,
            duration(overall["median_latency_ms"]),
            duration(overall["p95_latency_ms"]),
        )
    ]


def limit_cases(report: Mapping[str, Any]) -> list[Case]:
    return [
        Case(f"limit: {limit['name']}", PROBLEMS.get(limit["status"]), limit["text"])
        for limit in report.get("limits", ())
    ]
