"""A report's changes as lines of text, which lead the terminal's output and summary.md."""

from typing import NamedTuple

from turnproof.messages import tr
from turnproof.replay.results import GroupedChange, Report
from turnproof.report.text import one_line


class Section(NamedTuple):
    title: str
    lines: list[str]


def change_sections(report: Report, most_failing: int, most_notes: int) -> list[Section]:
    """Failing changes, with those that the baseline had too at their end, and then the notes."""
    known = {
        (dialog["dialog_id"], turn["turn"])
        for dialog in report["dialogs"]
        for turn in dialog["turns"]
        if turn.get("change") == "still_degraded"
    }

    def is_known(change: GroupedChange) -> bool:
        return all((place["dialog_id"], place["turn"]) in known for place in change["turns"])

    def line(change: GroupedChange) -> str:
        since = tr(", already degraded in the baseline") if is_known(change) else ""
        return f"{one_line(change['text'], 300)}, {tr('{n:,} turn|{n:,} turns', len(change['turns']))}{since}"

    sections = []
    for title, fails, most in (
        (tr("What changed"), True, most_failing),
        (tr("Notes, which do not fail"), False, most_notes),
    ):
        changes = sorted((c for c in report.get("changes", []) if c["fails"] == fails), key=is_known)
        rest = [tr("and {count:,} more in report.html", len(changes) - most)] if len(changes) > most else []
        if changes:
            sections.append(Section(title, [*map(line, changes[:most]), *rest]))
    return sections
