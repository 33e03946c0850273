"""A report's changes as lines of text, which lead the terminal's output and summary.md."""

from collections.abc import Iterable
from itertools import filterfalse
from typing import NamedTuple

from turnproof.messages import tr
from turnproof.replay.results import GroupedChange, Report, turns_of
from turnproof.report.text import one_line


class Section(NamedTuple):
    title: str
    lines: list[str]


def section(title: str, lines: list[str], most: int) -> list[Section]:
    """None without lines."""
    rest = [tr("and {count:,} more in report.html", len(lines) - most)] if len(lines) > most else []
    return [Section(title, [*lines[:most], *rest])] if lines else []


def baseline_sections(newly: list[str], still: list[str], fixed: list[str], most: int) -> list[Section]:
    return [
        *section(tr("Newly broken"), newly, most),
        *section(tr("Fixed since the baseline"), fixed, most // 2),
        *section(tr("Already broken in the baseline"), still, most // 2),
    ]


def change_sections(report: Report, most_failing: int, most_notes: int) -> list[Section]:
    """Failing changes, told apart by the baseline if there is one, and then the notes."""
    changes = report.get("changes", [])
    failing = [change for change in changes if change["fails"]]
    notes = section(tr("Notes, which do not fail"), _lines(c for c in changes if not c["fails"]), most_notes)
    if "baseline" not in report:
        return section(tr("What changed"), _lines(failing), most_failing) + notes
    new = newly_degraded(report)

    def is_new(change: GroupedChange) -> bool:
        return any((place["dialog_id"], place["turn"]) in new for place in change["turns"])

    newly, still = _lines(filter(is_new, failing)), _lines(filterfalse(is_new, failing))
    return baseline_sections(newly, still, _lines(report["baseline"].get("fixed", [])), most_failing) + notes


def newly_degraded(report: Report) -> set[tuple[str, int]]:
    return {at for at, turn in turns_of(report["dialogs"]).items() if turn.get("change") == "newly_degraded"}


def _lines(changes: Iterable[GroupedChange]) -> list[str]:
    return [f"{one_line(c['text'], 300)}, {tr('{n:,} turn|{n:,} turns', len(c['turns']))}" for c in changes]
