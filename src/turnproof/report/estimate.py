"""What --dry-run prints."""

from turnproof.messages import localized, tr
from turnproof.messages.terms import term
from turnproof.money.forecast import Estimate, Total
from turnproof.money.spending import amount
from turnproof.report.markdown import Table
from turnproof.report.text import one_line


def estimate_text(estimate: Estimate) -> tuple[Table, list[str]]:
    currency = estimate["currency"]
    rows = [
        [
            localized(term(row["role"])),
            one_line(row["model"] or "–", 60),
            *(tr("{count:,}", n) for n in (row["requests"], row["tokens"]["input"], row["tokens"]["output"])),
            localized(amount(row["cost"], currency)),
        ]
        for row in estimate["spending"]
    ]

    def worded(total: Total) -> str:
        requests = tr("{n:,} request|{n:,} requests", total["requests"])
        tokens = tr("{n:,} token|{n:,} tokens", total["tokens"])
        return tr("{requests}, {tokens}, cost: {cost}", requests, tokens, amount(total["cost"], currency))

    header = tr("Role, Model, Requests, Input, Output, Cost").split(", ")
    lines = [tr("About {total}.", worded(estimate))]
    if estimate["at_most"]["requests"] > estimate["requests"]:
        lines.append(
            tr("If all of it takes the most turns and requests: {total}.", worded(estimate["at_most"]))
        )
    if estimate["cost"] is None:
        lines.append(tr("--prices FILE gives the prices that are unknown."))
    lines.append(tr("No model was asked. A service's own prompt and a model's reasoning would add to this."))
    return Table(tr("Estimate"), header, rows), lines
