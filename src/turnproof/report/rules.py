"""The rules' pass rates, as a replay and a run of simulations both report them."""

from collections.abc import Sequence

from turnproof.checks.results import Breach, RuleRate
from turnproof.messages import tr
from turnproof.messages.terms import term
from turnproof.report.junit import PROBLEMS, Case
from turnproof.report.markdown import Table
from turnproof.report.text import one_line


def rate_text(rate: RuleRate) -> str:
    """Such as "38 of 40 answers (95%), 100% needed"."""
    total = rate["passed"] + rate["failed"] + rate["unchecked"]
    # Rounded down, so that a rule that missed by one answer never reads as met.
    share = 1000 * rate["passed"] // total / 10 if total else 0
    text = tr(
        "{passed:,} of {n:,} answer ({share:g}%), {needed:g}% needed"
        "|{passed:,} of {n:,} answers ({share:g}%), {needed:g}% needed",
        rate["passed"],
        total,
        share,
        100 * rate["min_pass_rate"],
    )
    if rate["unchecked"]:
        text += tr("; not checked: {count:,}", rate["unchecked"])
    if rate["mean_score"] is not None:
        text += tr("; mean score {score:.3g}", rate["mean_score"])
    return text


def breach_line(breach: Breach) -> str:
    place = tr("{dialog}, turn {turn}", one_line(breach["dialog_id"], 60), breach["turn"])
    return f"{place}: {one_line(breach['reason'], 300)}"


def rules_table(rates: Sequence[RuleRate]) -> Table:
    rows = [
        [rate["name"], term(rate["status"]), rate_text(rate), "".join(map(breach_line, rate["examples"][:1]))]
        for rate in sorted(rates, key=lambda rate: rate["status"] == "passed")
    ]
    return Table(tr("Rules"), tr("Rule, Status, Passes, Example").split(", "), rows)


def rule_cases(rates: Sequence[RuleRate]) -> list[Case]:
    return [
        Case(
            f"rule: {one_line(rate['name'])}",
            PROBLEMS.get(rate["status"]),
            rate_text(rate),
            "\n".join(map(breach_line, rate["examples"])),
        )
        for rate in rates
    ]


def unmet_lines(rates: Sequence[RuleRate]) -> list[str]:
    """For a failed test: each rule that did not pass, with its first breaches."""
    return [
        line
        for rate in rates
        if rate["status"] != "passed"
        for line in (
            tr("Rule {rule}: {rate}", one_line(rate["name"]), rate_text(rate)),
            *(f"  {breach_line(breach)}" for breach in rate["examples"]),
        )
    ]
