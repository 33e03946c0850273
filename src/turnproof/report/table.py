"""turns.csv: a row per turn, with an empty `label` column for a person to fill with same or degraded."""

import csv
import io
import re
from pathlib import Path

from turnproof.checks.results import RuleVerdict
from turnproof.files import replacing
from turnproof.limits import MAX_MESSAGE_CHARACTERS
from turnproof.messages import localized
from turnproof.replay.results import METRICS, Report, TurnResult

_WORDS = ("dialog_id", "turn", "user", "expected", "actual", "verdict", "label", "reasons", "error")
_FIGURES = (*METRICS.values(), "latency_ms")
COLUMNS = (*_WORDS, *_FIGURES, "risk")

# Where a spreadsheet would start a formula. One that expects semicolons, as Russian Excel does, also
# starts a cell after each semicolon and line break. Apostrophes count in, so that escaping can be undone.
_FIRST_CELL = re.compile(r"'*(?:[\t\r]|\s*[=+@-])")
_INNER_CELL = r"(?='*(?:=|[+@-]\S))"
_ESCAPE = re.compile(rf"([;\n]){_INNER_CELL}")
_UNESCAPE = re.compile(rf"([;\n])'{_INNER_CELL}")


def escape_cell(text: str) -> str:
    """Put an apostrophe before whatever a spreadsheet would take for a formula."""
    cell = _ESCAPE.sub(r"\1'", text) if ";" in text or "\n" in text else text
    return "'" + cell if _FIRST_CELL.match(cell) else cell


def unescape_cell(cell: str) -> str:
    """The text that `escape_cell` was given."""
    return _UNESCAPE.sub(r"\1", cell.removeprefix("'") if _FIRST_CELL.match(cell) else cell)


def write_table(path: Path, report: Report) -> None:
    by_meaning = report["configuration"].get("gate") == "meaning"
    rules = [rate["name"] for rate in report.get("rules", ())]
    # Excel reads UTF-8 only after a byte order mark.
    with replacing(path) as file, io.TextIOWrapper(file, "utf-8-sig", "replace", newline="") as text:
        writer = csv.writer(text)
        writer.writerow([*COLUMNS, *(escape_cell(f"rule: {name}") for name in rules)])
        for dialog in report["dialogs"]:
            name = escape_cell(dialog["dialog_id"])
            for turn in dialog["turns"]:
                # `calibrate` cannot work it out again, since the samples and the context are not here.
                risk = max((r.get("risk", 1) for r in (*turn["reasons"], *turn.get("notes", ()))), default=0)
                kept = {each["rule"]: escape_cell(_rule_cell(each)) for each in turn.get("rules", ())}
                writer.writerow([name, *_cells(turn), risk if by_meaning else "", *map(kept.get, rules)])


def _cells(turn: TurnResult) -> list[object]:
    """From the column `turn` to `latency_ms`."""
    reasons = "; ".join([localized(reason["text"]) for reason in turn["reasons"]])
    texts = turn["user"], turn["expected"], turn["actual"], turn["verdict"], "", reasons
    words = [text and escape_cell(text) for text in (*texts, localized(turn["error"] or ""))]
    return [turn["turn"], *words, *map(turn.get, _FIGURES)]


def is_untouched(path: Path) -> bool:
    """Whether it is as a run wrote it: no label, no further column, and the byte order mark."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_MESSAGE_CHARACTERS))
    try:
        with path.open(encoding="utf-8", newline="") as text:
            if text.read(1) != "\ufeff":
                return False
            rows = filter(None, csv.reader(text))
            header = next(rows, [])
            if not all(name in COLUMNS or name.startswith("rule: ") for name in header):
                return False
            label = header.index("label")
            return all(label < len(row) <= len(header) and not row[label] for row in rows)
    except (ValueError, csv.Error):  # also another encoding, or no column for labels
        return False


def _rule_cell(verdict: RuleVerdict) -> str:
    outcome = {True: "passed", False: "failed", None: "unchecked"}[verdict["holds"]]
    detail = localized(verdict.get("reason", "")) or verdict.get("score", "")
    return outcome if detail == "" else f"{outcome}: {detail}"
