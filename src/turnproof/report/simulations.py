"""The files that a run of simulations leaves, or a judging of recorded dialogs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from turnproof.dialog import Dialog
from turnproof.logs import write_dialogs
from turnproof.messages import localized, msg, tr
from turnproof.messages.terms import term
from turnproof.report.changes import Section, baseline_sections, section
from turnproof.report.json_file import write_json
from turnproof.report.junit import Case, write_junit
from turnproof.report.markdown import MOST_ROWS, Table, write_summary
from turnproof.report.page import write_page
from turnproof.report.rules import rule_cases, rules_table
from turnproof.report.spending import agent_line, limit_cases, spending_table
from turnproof.report.tags import tags_table
from turnproof.report.text import one_line, shares
from turnproof.simulate.results import Results, RunResult, SimulationResult
from turnproof.simulate.summary import standing
from turnproof.wire.messages import message_to_json

FILES = ("simulations.json", "report.html", "junit.xml", "summary.md", "dialogs.jsonl")
_WORST_FIRST = ("failed", "incomplete", "passed")
_SHOWN_K = 5


def write_reports(results: Results, dialogs: Sequence[Dialog], out: Path) -> None:
    write_dialogs(out / "dialogs.jsonl", dialogs)
    write_json(out / "simulations.json", results, "simulations")
    headline = localized(term(results["status"])).capitalize()
    page = {**results, "dialogs": list(map(shown_chat, dialogs))}
    write_page(out / "report.html", headline, results["summary"], page)
    rules = results.get("rules", ())
    cases = [*map(_case, results["simulations"]), *rule_cases(rules), *limit_cases(results)]
    write_junit(out / "junit.xml", "turnproof.simulations", cases)
    ranked = sorted(results["simulations"], key=lambda each: _WORST_FIRST.index(standing(each)))
    rows = [[each["name"], term(each["status"]), passes(each), explain(each)] for each in ranked]
    table = Table(tr("Simulations"), tr("Simulation, Status, Passes, Why").split(", "), rows)
    write_summary(
        out / "summary.md",
        headline,
        [results["summary"], *totals(results)],
        results["notes"],
        table,
        tags_table(results),
        rules_table(rules),
        spending_table(results),
        leading=_sections(results),
    )


def _sections(results: Results) -> list[Section]:
    newly: list[str] = []
    still: list[str] = []
    fixed = []
    for each in results["simulations"]:
        before = each.get("baseline")
        failed_before = before and before.get("status") == "failed" and before["change"] != "regressed"
        name = one_line(each["name"], 60)
        if standing(each) == "failed":
            (still if failed_before else newly).append(f"{name}: {one_line(explain(each), 300)}")
        elif failed_before and each["status"] == "passed":
            fixed.append(f"{name}: {passes(each)}")
    if "baseline" in results["configuration"]:
        return baseline_sections(newly, still, fixed, MOST_ROWS)
    return section(tr("What failed"), newly, MOST_ROWS)


def passes(simulation: SimulationResult) -> str:
    """Such as "4 of 5 passed (95% interval 38% to 96%)"."""
    text = tr("{passed} of {repeats} passed", simulation["passed"], simulation["repeats"])
    if simulation["passed"] or simulation["failed"]:
        low, high = simulation["interval"]
        text += tr(" (95% interval {low:.0%} to {high:.0%})", low, high)
    if baseline := simulation.get("baseline"):
        change = term(baseline["change"])
        text += tr("; baseline {passed} of {runs}: {change}", baseline["passed"], baseline["runs"], change)
    return text


def explain(simulation: SimulationResult) -> str:
    """Why the first failed run failed, or else why the first run without a verdict has none."""
    unpassed = [run for run in simulation["runs"] if run["outcome"] != "passed"]
    if not unpassed:
        return ""
    run = min(unpassed, key=lambda run: run["outcome"] != "failed")
    return run_line(run, localized(run["reason"]))


def totals(results: Results) -> list[str]:
    overall = results["overall"]
    outcomes = shares((name, overall[name]) for name in ("passed", "failed", "undecided", "void", "error"))
    lines = [
        tr(
            "{n:,} run: {outcomes}.|{n:,} runs: {outcomes}.",
            overall["runs"],
            outcomes or msg("none finished"),
        )
    ]
    if pass_k := list(overall["pass_k"].items())[:_SHOWN_K]:
        lines.append(", ".join(f"pass^{k} {share:.3f}" for k, share in pass_k) + ".")
    lines += agent_line(results)
    if agreement := results.get("agreement"):
        lines.append(
            tr(
                "Agreement with the labels: {agreed:,} of {labelled:,} (false passes {passes}, false "
                "failures {failures}, no verdict {undecided}).",
                agreement["agreed"],
                agreement["labelled"],
                len(agreement["false_passes"]),
                len(agreement["false_failures"]),
                len(agreement["no_verdict"]),
            )
        )
    return lines


def run_line(run: RunResult, reason: str) -> str:
    return f"{run['dialog_id']}, {localized(term(run['outcome']))}: {reason}"


def shown_chat(dialog: Dialog) -> tuple[str, list[object]]:
    """The page gets passed around, so it carries only what it shows."""
    return dialog.id, [message_to_json(replace(message, metadata={})) for message in dialog.messages]


def _case(simulation: SimulationResult) -> Case:
    status = standing(simulation)
    if status == "passed":
        return Case(simulation["name"])
    runs = [run_line(run, one_line(run["reason"], 500)) for run in simulation["runs"]]
    details = "\n".join([tr("Goal: {goal}", one_line(simulation["goal"], 500)), *runs])
    return Case(simulation["name"], "failure" if status == "failed" else "error", passes(simulation), details)
