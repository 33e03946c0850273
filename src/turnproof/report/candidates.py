"""The files that compare candidates. Each one's own reports are in the folder of its name."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from turnproof.candidates.results import Comparison
from turnproof.dialog import Dialog
from turnproof.messages import msg, tr
from turnproof.replay.results import Report, turns_of
from turnproof.report.candidate_table import candidates_table, legend, rows
from turnproof.report.changes import Section
from turnproof.report.json_file import write_json
from turnproof.report.junit import PROBLEMS, Case, write_junit
from turnproof.report.markdown import write_summary
from turnproof.report.page import write_page
from turnproof.report.simulations import shown_chat
from turnproof.report.text import one_line
from turnproof.simulate.results import Results

FILES = ("candidates.json", "report.html", "junit.xml", "summary.md")
HEADLINE = msg("Candidates compared")
_CHANGES_SHOWN = 5
#: A dialog's turn or a simulation's repeat, with what each candidate made of it: None if it has none.
SideBySide = tuple[str, int, list[Any]]


def write_reports(comparison: Comparison, side_by_side: Sequence[SideBySide], out: Path) -> None:
    write_json(out / "candidates.json", comparison, "candidates")
    page = {**comparison, "table": rows(comparison), "legend": legend(comparison), "dialogs": side_by_side}
    write_page(out / "report.html", HEADLINE, comparison["summary"], page)
    cases = [Case(c["name"], PROBLEMS.get(c["status"]), c["summary"]) for c in comparison["candidates"]]
    write_junit(out / "junit.xml", "turnproof.candidates", cases)
    write_summary(
        out / "summary.md",
        HEADLINE,
        [comparison["summary"], legend(comparison), *comparison["differences"]],
        comparison["notes"],
        *sections(comparison),
        leading=[candidates_table(comparison)],
    )


def sections(comparison: Comparison) -> list[Section]:
    """Each candidate's own conclusion, and its first changes."""
    found = []
    for each in comparison["candidates"]:
        changes = [
            f"{one_line(change['text'], 300)}, {tr('{n:,} turn|{n:,} turns', change['turns'])}"
            for change in each["changes"][:_CHANGES_SHOWN]
        ]
        found.append(Section(each["name"], [one_line(each["summary"], 600), *changes]))
    return found


def turns_side_by_side(reports: Sequence[Report]) -> list[SideBySide]:
    """Without the turns that every candidate answered as the reference does."""
    turns = (turns_of(report["dialogs"]) for report in reports)
    return [row for row in _aligned(turns) if any(turn and turn["verdict"] != "identical" for turn in row[2])]


def runs_side_by_side(finished: Sequence[tuple[Results, Sequence[Dialog]]]) -> list[SideBySide]:
    def runs(results: Results, dialogs: Sequence[Dialog]) -> dict[tuple[str, int], Any]:
        chats = dict(map(shown_chat, dialogs))
        return {
            (simulation["name"], run["repeat"]): {
                "verdict": run["outcome"],
                "reason": run["reason"],
                "evidence": run["evidence"],
                "messages": chats[run["dialog_id"]],
            }
            for simulation in results["simulations"]
            for run in simulation["runs"]
        }

    return _aligned(runs(*each) for each in finished)


def _aligned(columns: Iterable[Mapping[tuple[str, int], Any]]) -> list[SideBySide]:
    columns = list(columns)
    keys = dict.fromkeys(key for column in columns for key in column)
    return [(*key, [column.get(key) for column in columns]) for key in keys]
