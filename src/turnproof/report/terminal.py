"""What a run prints: progress while it lasts, then the conclusion and what to look at first."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from turnproof.checks.results import RuleRate
from turnproof.messages import joined, localized, tr
from turnproof.messages.printable import printable
from turnproof.messages.terms import term
from turnproof.replay.results import Report
from turnproof.report import replay
from turnproof.report.changes import Section, change_sections
from turnproof.report.markdown import MOST_ROWS, Table
from turnproof.report.rules import breach_line, rate_text
from turnproof.report.spending import agent_line, spending_table
from turnproof.report.tags import tags_table
from turnproof.report.text import one_line

if TYPE_CHECKING:
    from turnproof.candidates.results import Comparison
    from turnproof.money.forecast import Estimate
    from turnproof.simulate.results import Results

#: In a CI log, seconds between lines of progress.
LOG_INTERVAL = 10.0
# Few enough that the changes have not scrolled away when the run ends.
_CHANGES_SHOWN, _NOTES_SHOWN, _TURNS_SHOWN, _ROWS_SHOWN = 10, 3, 2, 8
_RED, _GREEN, _YELLOW, _BOLD, _DIM = "1;31", "1;32", "1;33", "1", "2"
_COLOURS = {
    **dict.fromkeys(("regression", "degraded", "failed"), _RED),
    **dict.fromkeys(("unchanged", "improvement", "passed"), _GREEN),
}


@contextmanager
def progress(total: int, label: str) -> Iterator[Callable[[], None]]:
    """Yield what to call after each step. A terminal gets a bar; a log gets a line now and then."""
    done, last_line = 0, time.monotonic()

    def log() -> None:
        nonlocal done, last_line
        done += 1
        if time.monotonic() - last_line >= LOG_INTERVAL:
            last_line = time.monotonic()
            line = tr("{label}: {done:,} of {total:,}", one_line(label), done, total)
            print(line, file=sys.stderr, flush=True)

    if not sys.stderr.isatty():
        yield log
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    with Progress(*columns, TimeRemainingColumn(), console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(one_line(label), total=total)
        yield lambda: bar.advance(task)


def show_replay(report: Report, out: Path) -> None:
    lines = _section_lines(change_sections(report, _CHANGES_SHOWN, _NOTES_SHOWN))
    for dialog_id, turn in replay.worst_turns(report, _TURNS_SHOWN):
        place = _styled(tr("{dialog}, turn {turn}", one_line(dialog_id, 60), turn["turn"]), _BOLD)
        lines += [f"{_status(turn['verdict'])} {place}: {one_line(replay.explain(turn), 300)}"]
        notes = joined("; ", (note["text"] for note in turn.get("notes", [])))
        texts = {
            tr("user"): turn["user"],
            tr("expected"): turn["expected"],
            tr("actual"): turn["actual"],
            tr("note"): notes,
        }
        lines += [f"  {_styled(f'{name:9}', _DIM)}{one_line(text)}" for name, text in texts.items() if text]
        lines += [""]
    lines += [*_table_lines(tags_table(report)), *_rule_lines(report.get("rules", ()))]
    lines += _table_lines(spending_table(report))
    headline = _status(report["conclusion"], replay.HEADLINES[report["conclusion"]] + ".")
    lines += [f"{headline} {one_line(report['summary'], 600)}", replay.tally(report), *agent_line(report)]
    _finish([*lines, *replay.against_baseline(report)], report["notes"], out)


def show_simulations(results: "Results", out: Path) -> None:
    from turnproof.report import simulations  # a replay should not pay for importing the simulator

    lines = []
    for simulation in results["simulations"]:
        name = _styled(one_line(simulation["name"], 60), _BOLD)
        lines += [f"{_status(simulation['status'])} {name}: {simulations.passes(simulation)}"]
        advice = [simulations.explain(simulation), *simulation["warnings"]]
        lines += [f"  {one_line(text, 300)}" for text in advice if text]
    headline = _status(results["status"], localized(term(results["status"])).capitalize() + ".")
    lines += ["", *_table_lines(tags_table(results)), *_table_lines(spending_table(results))]
    lines += [*_rule_lines(results.get("rules", ())), f"{headline} {one_line(results['summary'], 600)}"]
    _finish([*lines, *simulations.totals(results)], results["notes"], out)


def show_estimate(estimate: "Estimate") -> None:
    from turnproof.report.estimate import estimate_text

    table, sentences = estimate_text(estimate)
    show([*_table_lines(table), *sentences])


def show_candidates(comparison: "Comparison", out: Path) -> None:
    from turnproof.report.candidate_table import candidates_table, legend
    from turnproof.report.candidates import HEADLINE, sections

    lines = [*_section_lines(sections(comparison)), *_table_lines(candidates_table(comparison), MOST_ROWS)]
    headline = f"{_status(comparison['conclusion'], HEADLINE + '.')} {one_line(comparison['summary'], 600)}"
    lines += [localized(legend(comparison)), "", headline]
    _finish([*lines, *(one_line(each, 600) for each in comparison["differences"])], comparison["notes"], out)


def _section_lines(sections: Sequence[Section]) -> list[str]:
    lines = []
    for section in sections:
        lines += [_styled(f"{section.title}:", _BOLD), *(f"  {line}" for line in section.lines), ""]
    return lines


def _table_lines(table: Table, most: int = _ROWS_SHOWN) -> list[str]:
    if not table.rows:
        return []
    rows = [table.header, *table.rows[:most]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    header, *lines = ("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    if rest := table.rows[most:]:
        lines.append("  " + tr("and {count:,} more in report.html", len(rest)))
    return [_styled(f"{table.title}:", _BOLD), _styled(header, _DIM), *lines, ""]


def _rule_lines(rates: Sequence[RuleRate]) -> list[str]:
    lines = []
    for rate in rates:
        lines += [f"  {_status(rate['status'])} {one_line(rate['name'], 100)}: {rate_text(rate)}"]
        lines += [f"    {breach_line(breach)}" for breach in rate["examples"][:_TURNS_SHOWN]]
    return [_styled(tr("Rules") + ":", _BOLD), *lines, ""] if lines else []


def _finish(lines: list[str], notes: list[str], out: Path) -> None:
    lines = [*lines, *(f"{_styled(tr('Note:'), _YELLOW)} {one_line(note, 600)}" for note in notes)]
    show(["", *lines, tr("Report: {path}", printable(str(out / "report.html")))])


def show(lines: list[str]) -> None:
    text = "\n".join(lines)
    # A log in a legacy code page must not crash a finished run.
    encoding = sys.stdout.encoding or "utf-8"
    try:
        print(text.encode(encoding, "replace").decode(encoding), flush=True)
    except BrokenPipeError:
        # A reader that left, such as `head`, must not turn the exit code into a regression's.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _status(status: str, text: str | None = None) -> str:
    return _styled(localized(text or term(status)), _COLOURS.get(status, _YELLOW))


def _styled(text: str, style: str) -> str:
    coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return f"\x1b[{style}m{text}\x1b[0m" if coloured else text
