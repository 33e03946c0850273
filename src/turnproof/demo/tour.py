"""The steps of `turnproof demo`. Each tells what it found, and whether that is how it should come out."""

from dataclasses import dataclass
from pathlib import Path

from turnproof import compare_logs, exit_code, replay_log, simulate_suite
from turnproof.connection import Connection
from turnproof.demo import demo_dialogs, demo_suite, varying_agent
from turnproof.dialog import final_text
from turnproof.messages import msg, tr
from turnproof.messages.terms import term
from turnproof.replay.results import Report, TurnResult
from turnproof.report import replay, simulations
from turnproof.report.terminal import progress
from turnproof.report.text import one_line
from turnproof.simulate.results import Results


@dataclass(frozen=True, slots=True)
class Step:
    lines: list[str]
    #: How the step should have come out, if it did not.
    surprise: str | None
    exit_code: int = 1


def replay_unchanged(out: Path) -> Step:
    return _concluded(_replay("demo:v1", out), "unchanged")


def replay_bad_release(out: Path) -> Step:
    report = _replay("demo:v2", out)
    turns = [turn for dialog in report["dialogs"] for turn in dialog["turns"] if turn["sem_sim"] is not None]
    turns.sort(key=lambda turn: turn["sem_sim"] or 0)
    degraded = [turn for turn in turns if turn["verdict"] == "degraded"]
    reworded = [turn for turn in turns if turn["verdict"] == "same"]
    # The faults most and least like their references, and the boldest rewording.
    shown = [*degraded[-1:], *degraded[:-1][:1], *reworded[:1]]
    return _concluded(report, "regression", *(line for turn in shown for line in _example(turn)))


def compare_restyled(out: Path) -> Step:
    report = compare_logs(varying_agent("trusted"), varying_agent("restyled"), out=out)
    (turn,) = varying_agent("trusted")[0].turns
    said = [(tr("user"), turn.user), (tr("trusted"), turn.answer)]
    said += [(tr("sample"), final_text(sample)) for sample in turn.samples]
    said.append((tr("now"), report["dialogs"][0]["turns"][0]["actual"]))
    return _concluded(report, "unchanged", "", *(f"  {who:8} {one_line(text, 200)}" for who, text in said))


def compare_generous(out: Path) -> Step:
    report = compare_logs(varying_agent("trusted"), varying_agent("generous"), out=out)
    failing = [change["text"] for change in report["changes"] if change["fails"]]
    return _concluded(report, "regression", *failing)


def simulate_unchanged(out: Path) -> Step:
    results = simulate_suite(demo_suite(), out=out)
    return Step(_outcomes(results), None if results["status"] == "passed" else msg("all to pass"))


def simulate_bad_release(out: Path) -> Step:
    results = simulate_suite(demo_suite(), agent_endpoint="demo:v2", out=out)
    statuses = {simulation["status"] for simulation in results["simulations"]}
    return Step(_outcomes(results), None if statuses == {"passed", "failed"} else msg("only some to fail"))


def simulate_with_model(model: Connection, out: Path) -> Step:
    suite = demo_suite(model)
    driven = [simulation.name for simulation in suite.simulations if simulation.needs_simulator]
    # A model on the user's own machine often serves one request at a time.
    results = simulate_suite(suite, only=driven, out=out, concurrency=2, progress=progress)
    surprise = None if results["status"] == "passed" else msg("all to pass, which a weak model can prevent")
    return Step(_outcomes(results), surprise, exit_code(results))


def _replay(endpoint: str, out: Path) -> Report:
    return replay_log(demo_dialogs(), endpoint, out=out, progress=progress)


def _concluded(report: Report, expected: str, *details: str) -> Step:
    headline = replay.HEADLINES[report["conclusion"]] + ". " + replay.tally(report)
    surprise = msg("no change") if expected == "unchanged" else msg("a regression")
    return Step([headline, *details], None if report["conclusion"] == expected else surprise)


def _example(turn: TurnResult) -> list[str]:
    why = turn["reasons"][0]["text"] if turn["reasons"] else msg("other words, the same meaning")
    verdict, why = term(turn["verdict"]), one_line(why, 200)
    return [
        "",
        msg("{verdict}: {why} (cosine similarity {value:.2f})", verdict, why, turn["sem_sim"]),
        msg("  user  {text}", turn["user"]),
        f"  v1    {turn['expected']}",
        f"  v2    {turn['actual']}",
    ]


def _outcomes(results: Results) -> list[str]:
    return [
        results["summary"],
        *(
            term(simulation["status"])
            + f": {simulation['name']}. {one_line(simulations.explain(simulation), 200)}"
            for simulation in results["simulations"]
            if simulation["status"] != "passed"
        ),
    ]
