"""The files that a replay or a comparison leaves."""

import heapq
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from turnproof.plurals import counted
from turnproof.replay.results import METRICS, DialogResult, Report, TurnResult
from turnproof.report.changes import change_sections
from turnproof.report.json_file import chunks, write_json
from turnproof.report.junit import Case, write_junit
from turnproof.report.markdown import MOST_ROWS, Table, write_summary
from turnproof.report.page import write_page
from turnproof.report.table import write_table
from turnproof.report.text import one_line

FILES = ("report.json", "report.html", "turns.csv", "junit.xml", "summary.md")
HEADLINES = {
    "regression": "Regression",
    "improvement": "Improvement",
    "unchanged": "No regression",
    "incomplete": "Incomplete",
}
_SEVERITY = {"degraded": 0, "error": 1, "flaky": 2}


def write_reports(report: Report, out: Path) -> None:
    write_json(out / "report.json", report, "dialogs")
    headline = HEADLINES[report["conclusion"]]
    write_page(out / "report.html", headline, report["summary"], chunks(report, "dialogs"))
    write_table(out / "turns.csv", report)
    write_junit(out / "junit.xml", "turnproof.replay", list(_cases(report)))
    sentences = [report["summary"], f"{tally(report)}.", *against_baseline(report)]
    changes = change_sections(report, MOST_ROWS, MOST_ROWS // 2)
    write_summary(out / "summary.md", headline, sentences, report["notes"], *_tables(report), leading=changes)


def worst_turns(report: Report, limit: int) -> list[tuple[str, TurnResult]]:
    """Degraded turns, new ones first, then errors and flaky turns; the least similar lead each group."""
    gate = report["configuration"].get("gate")
    failed = set(report["degraded_dialogs"]) if gate == "similarity" else set()
    threshold = report["similarity_rule"]["dialog_threshold"]
    candidates = (
        (dialog["dialog_id"], turn)
        for dialog in report["dialogs"]
        for turn in dialog["turns"]
        # Under the similarity gate a dialog can fail on its mean, with no one turn degraded.
        if turn["verdict"] in _SEVERITY or (dialog["dialog_id"] in failed and _similarity(turn) < threshold)
    )
    return heapq.nsmallest(limit, candidates, key=lambda candidate: _rank(candidate[1]))


def explain(turn: TurnResult) -> str:
    reasons = "; ".join(reason["text"] for reason in turn["reasons"])
    return turn["error"] or reasons or f"similarity {_similarity(turn):.2f}"


def tally(report: Report) -> str:
    """Such as "12 dialogs, 45 turns: 40 identical, 5 degraded"."""
    verdicts = Counter(turn["verdict"] for dialog in report["dialogs"] for turn in dialog["turns"])
    shares = ", ".join(f"{count:,} {verdict}" for verdict, count in verdicts.most_common())
    return f"{counted(len(report['dialogs']), 'dialog')}, {counted(verdicts.total(), 'turn')}: {shares}"


def against_baseline(report: Report) -> list[str]:
    if (baseline := report.get("baseline")) is None:
        return []
    low, high = baseline["interval"]
    repeated = baseline["reproducibility"]
    tolerance = f", within {repeated['tolerance']:g}" if repeated["tolerance"] else ""
    return [
        f"Against the baseline: {baseline['newly_degraded_turns']:,} newly degraded, "
        f"{baseline['still_degraded_turns']:,} still degraded, {baseline['improved_turns']:,} improved. "
        f"Degraded turns changed by {baseline['difference']:+.1f} points "
        f"(95% interval {low:+.1f} to {high:+.1f}). {baseline['worse_dialogs_percent']:g}% of dialogs "
        f"got worse and {baseline['better_dialogs_percent']:g}% better.",
        f"Reproducibility: {repeated['identical_turns_percent']:g}% of answers equal the baseline's, and "
        f"the metrics' means moved by at most {repeated['largest_metric_change']:g}{tolerance}.",
    ]


def _similarity(turn: TurnResult) -> float:
    return 1.0 if turn["sem_sim"] is None else turn["sem_sim"]


def _rank(turn: TurnResult) -> tuple[int, bool, float]:
    known = turn.get("change") == "still_degraded"
    return _SEVERITY.get(turn["verdict"], len(_SEVERITY)), known, _similarity(turn)


def _cases(report: Report) -> Iterator[Case]:
    """CI systems fail a job on this file, so it fails exactly when the gate does."""
    degraded, errors = set(report["degraded_dialogs"]), set(report["error_dialogs"])
    newly = {
        dialog["dialog_id"]
        for dialog in report["dialogs"]
        if any(turn.get("change") == "newly_degraded" for turn in dialog["turns"])
    }
    failures = (newly if "baseline" in report else degraded) if report["conclusion"] == "regression" else ()
    if report["conclusion"] == "incomplete":
        errors = errors or newly
    for dialog in report["dialogs"]:
        name = dialog["dialog_id"]
        seconds = sum(turn["latency_ms"] or 0 for turn in dialog["turns"]) / 1000
        if name in failures or name in errors:
            yield Case(name, "failure" if name in failures else "error", *_problem(dialog), seconds)
        elif name in degraded:
            message, details = _problem(dialog)
            yield Case(name, "skipped", f"Degraded, but the gate allows it. {message}", details, seconds)
        else:
            yield Case(name, seconds=seconds)


def _problem(dialog: DialogResult) -> tuple[str, str]:
    flagged = [turn for turn in dialog["turns"] if turn["verdict"] in _SEVERITY]
    turns = flagged or [turn for turn in dialog["turns"] if turn["verdict"] != "identical"]
    if not turns:
        return "See report.html", ""
    worst = min(turns, key=_rank)
    details = "\n\n".join(
        f"Turn {turn['turn']}, {turn['verdict']}: {one_line(explain(turn), 500)}\n"
        f"  User:     {one_line(turn['user'], 500)}\n"
        f"  Expected: {one_line(turn['expected'], 500)}\n"
        f"  Actual:   {one_line(turn['actual'], 500)}"
        for turn in turns
    )
    return f"Turn {worst['turn']}: {explain(worst)}", details


def _tables(report: Report) -> tuple[Table, Table]:
    worst = [
        [name, str(turn["turn"]), turn["verdict"], explain(turn), turn["expected"], turn["actual"]]
        for name, turn in worst_turns(report, MOST_ROWS + 1)
    ]
    statistics = ("avg", "median", "min", "max")
    metrics = [
        [name, *(_figure(report["overall"].get(f"{statistic}_{name}")) for statistic in statistics)]
        for name in METRICS
    ]
    return (
        Table("Worst turns", ["Dialog", "Turn", "Verdict", "Why", "Expected", "Actual"], worst),
        Table("Metrics", ["Metric", "Mean", "Median", "Min", "Max"], metrics),
    )


def _figure(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"
