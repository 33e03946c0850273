"""The files that a run of simulations leaves, or a judging of recorded dialogs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from turnproof.dialog import Dialog
from turnproof.logs import message_to_json, write_dialogs
from turnproof.plurals import counted
from turnproof.report.json_file import chunks, write_json
from turnproof.report.junit import Case, write_junit
from turnproof.report.markdown import Table, write_summary
from turnproof.report.page import write_page
from turnproof.report.text import one_line
from turnproof.simulate.results import Results, SimulationResult

FILES = ("simulations.json", "report.html", "junit.xml", "summary.md", "dialogs.jsonl")
_WORST_FIRST = ("failed", "incomplete", "passed")
_SHOWN_K = 5


def write_reports(results: Results, dialogs: Sequence[Dialog], out: Path) -> None:
    write_dialogs(out / "dialogs.jsonl", dialogs)
    write_json(out / "simulations.json", results, "simulations")
    headline = results["status"].capitalize()
    page = chunks({**results, "dialogs": map(_chat, dialogs)}, "dialogs")
    write_page(out / "report.html", headline, results["summary"], page)
    write_junit(out / "junit.xml", "turnproof.simulations", [_case(each) for each in results["simulations"]])
    ranked = sorted(results["simulations"], key=lambda each: _WORST_FIRST.index(_standing(each)))
    rows = [[each["name"], each["status"], passes(each), explain(each)] for each in ranked]
    table = Table("Simulations", ["Simulation", "Status", "Passes", "Why"], rows)
    write_summary(
        out / "summary.md", headline, [results["summary"], *totals(results)], results["notes"], table
    )


def passes(simulation: SimulationResult) -> str:
    """Such as "4 of 5 passed (95% interval 38% to 96%)"."""
    text = f"{simulation['passed']} of {simulation['repeats']} passed"
    if simulation["passed"] or simulation["failed"]:
        low, high = simulation["interval"]
        text += f" (95% interval {low:.0%} to {high:.0%})"
    if baseline := simulation.get("baseline"):
        change = baseline["change"].replace("_", " ")
        text += f"; baseline {baseline['passed']} of {baseline['runs']}: {change}"
    return text


def explain(simulation: SimulationResult) -> str:
    """Why the first failed run failed, or else why the first run without a verdict has none."""
    unpassed = [run for run in simulation["runs"] if run["outcome"] != "passed"]
    if not unpassed:
        return ""
    run = min(unpassed, key=lambda run: run["outcome"] != "failed")
    return f"{run['dialog_id']}, {run['outcome']}: {run['reason']}"


def totals(results: Results) -> list[str]:
    overall = results["overall"]
    outcomes = ", ".join(
        f"{overall[outcome]:,} {outcome}"
        for outcome in ("passed", "failed", "undecided", "void", "error")
        if overall[outcome]
    )
    lines = [f"{counted(overall['runs'], 'run')}: {outcomes or 'none finished'}."]
    if pass_k := list(overall["pass_k"].items())[:_SHOWN_K]:
        lines.append(", ".join(f"pass^{k} {share:.3f}" for k, share in pass_k) + ".")
    spent = {role: tokens["input"] + tokens["output"] for role, tokens in overall["tokens"].items()}
    if any(spent.values()):
        lines.append("Tokens: " + ", ".join(f"{role} {count:,}" for role, count in spent.items()) + ".")
    if agreement := results.get("agreement"):
        lines.append(
            f"Agreement with the labels: {agreement['agreed']:,} of {agreement['labelled']:,} "
            f"(false passes {len(agreement['false_passes'])}, false failures "
            f"{len(agreement['false_failures'])}, no verdict {len(agreement['no_verdict'])})."
        )
    return lines


def _chat(dialog: Dialog) -> tuple[str, list[object]]:
    """The page gets passed around, so it carries only what it shows."""
    return dialog.id, [message_to_json(replace(message, metadata={})) for message in dialog.messages]


def _standing(simulation: SimulationResult) -> str:
    """A simulation that fell behind its baseline fails the run, even if it reaches its own pass rate."""
    baseline = simulation.get("baseline")
    return "failed" if baseline and baseline["change"] == "regressed" else simulation["status"]


def _case(simulation: SimulationResult) -> Case:
    standing = _standing(simulation)
    if standing == "passed":
        return Case(simulation["name"])
    runs = [
        f"{run['dialog_id']}, {run['outcome']}: {one_line(run['reason'], 500)}" for run in simulation["runs"]
    ]
    details = "\n".join([f"Goal: {one_line(simulation['goal'], 500)}", *runs])
    return Case(
        simulation["name"], "failure" if standing == "failed" else "error", passes(simulation), details
    )
