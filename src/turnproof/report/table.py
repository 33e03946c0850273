"""turns.csv: a row per turn, with an empty `label` column for a person to fill with same or degraded."""

import csv
import io
import re
from pathlib import Path

from turnproof.checks.results import RuleVerdict
from turnproof.files import replacing
from turnproof.limits import MAX_MESSAGE_CHARACTERS
from turnproof.messages import localized
from turnproof.replay.results import METRICS, Report

_WORDS = ("dialog_id", "turn", "user", "expected", "actual", "verdict", "label", "reasons", "error")
COLUMNS = (*_WORDS, *METRICS.values(), "latency_ms", "risk")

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
    # Excel reads UTF-8 only after a byte order mark.
    with replacing(path) as file, io.TextIOWrapper(file, "utf-8-sig", "replace", newline="") as text:
        rule_columns = [f"rule: {rate['name']}" for rate in report.get("rules", ())]
        writer = csv.DictWriter(text, [*COLUMNS, *map(escape_cell, rule_columns)], extrasaction="ignore")
        writer.writeheader()
        for dialog in report["dialogs"]:
            for turn in dialog["turns"]:
                texts = {
                    "dialog_id": dialog["dialog_id"],
                    "user": turn["user"],
                    "expected": turn["expected"],
                    "actual": turn["actual"],
                    "reasons": "; ".join(localized(reason["text"]) for reason in turn["reasons"]),
                    "error": localized(turn["error"] or ""),
                }
                texts |= {
                    escape_cell(f"rule: {each['rule']}"): _rule_cell(each) for each in turn.get("rules", ())
                }
                cells = {name: escape_cell(cell) for name, cell in texts.items()}
                # `calibrate` cannot work it out again, since the samples and the context are not here.
                risk = max((r.get("risk", 1) for r in (*turn["reasons"], *turn.get("notes", ()))), default=0)
                writer.writerow({**turn, **cells, "risk": risk if by_meaning else ""})


def is_untouched(path: Path) -> bool:
    """Whether it is as a run wrote it: no label, no further column, and the byte order mark."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_MESSAGE_CHARACTERS))
    try:
        with path.open(encoding="utf-8", newline="") as text:
            if text.read(1) != "\ufeff":
                return False
            rows = csv.DictReader(text)
            is_ours = all(name in COLUMNS or name.startswith("rule: ") for name in rows.fieldnames or ())
            return is_ours and all(row.get("label") == "" and None not in row for row in rows)
    except (UnicodeDecodeError, csv.Error):
        return False


def _rule_cell(verdict: RuleVerdict) -> str:
    outcome = {True: "passed", False: "failed", None: "unchecked"}[verdict["holds"]]
    detail = localized(verdict.get("reason", "")) or verdict.get("score", "")
    return outcome if detail == "" else f"{outcome}: {detail}"
