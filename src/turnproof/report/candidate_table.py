"""The one table of candidates, which the terminal, summary.md and the page all draw."""

from collections.abc import Callable
from typing import NotRequired, TypedDict

from turnproof.candidates.comparison import points_text, rate_title, rise_text
from turnproof.candidates.results import Candidate, Comparison, Rate
from turnproof.messages import msg, tr
from turnproof.messages.terms import term
from turnproof.money.spending import amount, as_usage, duration
from turnproof.report.markdown import Table
from turnproof.report.text import one_line

_NOTHING = "–"
_TONES = {"passed": "good", "failed": "bad", "incomplete": "warn"}


class Cell(TypedDict):
    text: str
    #: The difference from the first candidate, if it is more than noise.
    mark: NotRequired[str]
    tone: NotRequired[str]


def rows(comparison: Comparison) -> list[list[Cell]]:
    """A row for each measure: its title, then a cell for each candidate."""
    candidates, currency = comparison["candidates"], comparison["currency"]

    def row(title: str, cell: Callable[[Candidate], Cell | str]) -> list[Cell]:
        return [
            Cell(text=each) if isinstance(each, str) else each for each in (title, *map(cell, candidates))
        ]

    def rate_row(rate: Rate) -> list[Cell]:
        return row(rate_title(rate), lambda each: _rate_cell(each, rate))

    whole, *parts = {(r["kind"], r["name"]): r for each in candidates for r in each["rates"]}.values()
    status = row(msg("Status"), lambda each: Cell(text=term(each["status"]), tone=_TONES[each["status"]]))
    table = [status, rate_row(whole)]
    if any(each["untested"] for each in candidates):
        table.append(row(msg("With no verdict"), lambda each: msg("{count:,}", each["untested"])))
    if comparison["kind"] == "replay":
        table.append(row(msg("Failing changes"), lambda each: msg("{count:,}", len(each["changes"]))))
    return [
        *table,
        row(msg("Cost"), lambda each: _marked(amount(each["cost"], currency), each, "cost")),
        row(msg("Tokens"), lambda each: _marked(_tokens(each), each, "tokens")),
        row(msg("Median latency"), lambda each: _marked(_time(each["median_latency_ms"]), each, "latency")),
        row(msg("95th percentile"), lambda each: _time(each["p95_latency_ms"])),
        *map(rate_row, parts),
    ]


def legend(comparison: Comparison) -> str:
    return msg(
        "Rates have their 95% intervals. A signed figure is a difference from {first} beyond noise.",
        comparison["candidates"][0]["name"],
    )


def candidates_table(comparison: Comparison) -> Table:
    lines = [
        [", ".join(one_line(text, 60) for text in (cell["text"], cell.get("mark")) if text) for cell in row]
        for row in rows(comparison)
    ]
    return Table(tr("Candidates"), ["", *(each["name"] for each in comparison["candidates"])], lines)


def _rate_cell(candidate: Candidate, like: Rate) -> Cell | str:
    rate = next(
        (r for r in candidate["rates"] if (r["kind"], r["name"]) == (like["kind"], like["name"])), None
    )
    if not rate or not rate["total"]:
        return _NOTHING
    # Rounded down, so that one failure in a thousand never reads as none.
    share, (low, high) = 100 * rate["passed"] // rate["total"], rate["interval"]
    cell = Cell(text=msg("{share}% ({low:.0f}–{high:.0f}%)", share, 100 * low, 100 * high))
    if (difference := rate.get("difference")) and difference["clear"]:
        cell.update({"mark": points_text(difference), "tone": "good" if difference["points"] > 0 else "bad"})
    return cell


def _marked(text: str, candidate: Candidate, measure: str) -> Cell:
    for rise in candidate["rises"].values():
        if rise["measure"] == measure and rise["clear"]:
            return Cell(text=text, mark=rise_text(rise), tone="bad" if rise["percent"] > 0 else "good")
    return Cell(text=text)


def _tokens(candidate: Candidate) -> str:
    return msg("{count:,}", as_usage(candidate["tokens"]).total) if candidate["tokens"] else _NOTHING


def _time(milliseconds: float | None) -> str:
    return _NOTHING if milliseconds is None else duration(milliseconds)
