"""The files that a replay or a comparison leaves."""

import heapq
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from turnproof.messages import joined, msg, tr
from turnproof.messages.terms import term
from turnproof.replay.results import METRICS, DialogResult, Report, TurnResult
from turnproof.report.changes import change_sections, newly_degraded
from turnproof.report.json_file import write_json
from turnproof.report.junit import Case, write_junit
from turnproof.report.kinds import TITLES
from turnproof.report.markdown import MOST_ROWS, Table, write_summary
from turnproof.report.page import write_page
from turnproof.report.rules import rule_cases, rules_table
from turnproof.report.spending import agent_line, limit_cases, spending_table
from turnproof.report.table import write_table
from turnproof.report.tags import tags_table
from turnproof.report.text import one_line, shares

FILES = ("report.json", "report.html", "turns.csv", "junit.xml", "summary.md")
HEADLINES = {
    "regression": msg("Regression"),
    "improvement": msg("Improvement"),
    "unchanged": msg("No regression"),
    "incomplete": msg("Incomplete"),
}
_SEVERITY = {"degraded": 0, "error": 1, "flaky": 2}


def write_reports(report: Report, out: Path) -> None:
    write_json(out / "report.json", report, "dialogs")
    write_table(out / "turns.csv", report)
    headline = HEADLINES[report["conclusion"]]
    write_page(out / "report.html", headline, report["summary"], page_data(report))
    write_junit(
        out / "junit.xml",
        "turnproof.replay",
        [*_cases(report), *rule_cases(report.get("rules", ())), *limit_cases(report)],
    )
    sentences = [report["summary"], tally(report), *agent_line(report), *against_baseline(report)]
    changes = change_sections(report, MOST_ROWS, MOST_ROWS // 2)
    write_summary(out / "summary.md", headline, sentences, report["notes"], *_tables(report), leading=changes)


def page_data(report: Report) -> dict[str, Any]:
    """What the page of a replay draws."""
    return {"titles": TITLES, **report}


def worst_turns(report: Report, limit: int) -> list[tuple[str, TurnResult]]:
    """Degraded turns, new ones first, then errors and flaky turns; wrong calls and unlike texts lead."""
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
    reasons = joined("; ", (reason["text"] for reason in turn["reasons"]))
    return turn["error"] or reasons or msg("similarity {value:.2f}", _similarity(turn))


def tally(report: Report) -> str:
    """Such as "12 dialogs, 45 turns: 40 identical, 5 degraded."."""
    verdicts = Counter(turn["verdict"] for dialog in report["dialogs"] for turn in dialog["turns"])
    dialogs = tr("{n:,} dialog|{n:,} dialogs", len(report["dialogs"]))
    return f"{dialogs}, {tr('{n:,} turn|{n:,} turns', verdicts.total())}: {shares(verdicts.most_common())}."


def against_baseline(report: Report) -> list[str]:
    if (baseline := report.get("baseline")) is None:
        return []
    low, high = baseline["interval"]
    repeated = baseline["reproducibility"]
    tolerance = tr(", within {tolerance:g}", repeated["tolerance"]) if repeated["tolerance"] else ""
    return [
        tr(
            "Against the baseline: {newly:,} newly degraded, {still:,} still degraded, {improved:,} "
            "improved. Degraded turns changed by {difference:+.1f} points (95% interval {low:+.1f} to "
            "{high:+.1f}). {worse:g}% of dialogs got worse and {better:g}% better.",
            baseline["newly_degraded_turns"],
            baseline["still_degraded_turns"],
            baseline["improved_turns"],
            baseline["difference"],
            low,
            high,
            baseline["worse_dialogs_percent"],
            baseline["better_dialogs_percent"],
        ),
        tr(
            "Reproducibility: {equal:g}% of answers equal the baseline's, and the metrics' means moved by at "
            "most {change:g}{tolerance}.",
            repeated["identical_turns_percent"],
            repeated["largest_metric_change"],
            tolerance,
        ),
    ]


def _similarity(turn: TurnResult) -> float:
    return 1.0 if turn["sem_sim"] is None else turn["sem_sim"]


def _rank(turn: TurnResult) -> tuple[int, bool, bool, float]:
    known = turn.get("change") == "still_degraded"
    wrong_call = any(reason["kind"].startswith("tool_") for reason in turn["reasons"])
    return _SEVERITY.get(turn["verdict"], len(_SEVERITY)), known, not wrong_call, _similarity(turn)


def _cases(report: Report) -> Iterator[Case]:
    """CI systems fail a job on this file, so it fails exactly when the gate does."""
    degraded, errors = set(report["degraded_dialogs"]), set(report["error_dialogs"])
    newly = {dialog_id for dialog_id, _ in newly_degraded(report)}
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
            yield Case(
                name, "skipped", tr("Degraded, but the gate allows it. {message}", message), details, seconds
            )
        else:
            yield Case(name, seconds=seconds)


def _problem(dialog: DialogResult) -> tuple[str, str]:
    flagged = [turn for turn in dialog["turns"] if turn["verdict"] in _SEVERITY]
    turns = flagged or [turn for turn in dialog["turns"] if turn["verdict"] != "identical"]
    if not turns:
        return tr("See report.html"), ""
    worst = min(turns, key=_rank)
    details = "\n\n".join(
        tr(
            "Turn {turn}, {verdict}: {why}\n  User:     {user}\n  Expected: {expected}\n  Actual:   {actual}",
            turn["turn"],
            term(turn["verdict"]),
            *(
                one_line(text, 500)
                for text in (explain(turn), turn["user"], turn["expected"], turn["actual"])
            ),
        )
        for turn in turns
    )
    return tr("Turn {turn}: {why}", worst["turn"], explain(worst)), details


def _tables(report: Report) -> tuple[Table, ...]:
    worst = [
        [name, str(turn["turn"]), term(turn["verdict"]), explain(turn), turn["expected"], turn["actual"]]
        for name, turn in worst_turns(report, MOST_ROWS + 1)
    ]
    statistics = ("avg", "median", "min", "max")
    metrics = [
        [name, *(_figure(report["overall"].get(f"{statistic}_{name}")) for statistic in statistics)]
        for name in METRICS
    ]
    return (
        rules_table(report.get("rules", ())),
        tags_table(report),
        Table(tr("Worst turns"), tr("Dialog, Turn, Verdict, Why, Expected, Actual").split(", "), worst),
        spending_table(report),
        Table(tr("Metrics"), tr("Metric, Mean, Median, Min, Max").split(", "), metrics),
    )


def _figure(value: float | None) -> str:
    return "–" if value is None else tr("{value:.3f}", value)
