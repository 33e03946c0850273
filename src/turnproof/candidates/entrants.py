"""Either kind of report, reduced to what candidates are compared by."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from turnproof.candidates.results import RateKind
from turnproof.checks.results import RuleRate, RuleVerdict
from turnproof.money.rises import Measures
from turnproof.replay.results import Report, turns_of
from turnproof.replay.spending import replay_measures
from turnproof.simulate.results import Results
from turnproof.simulate.spending import simulation_measures

#: A dialog and its turn, or a simulation and its repeat.
Key = tuple[str, int]


class Scores(NamedTuple):
    passed: int
    total: int
    #: Whether each turn or run passed. One with no verdict is absent.
    outcomes: Mapping[Key, bool]


class Entrant(NamedTuple):
    report: Mapping[str, Any]
    #: Those of the whole run come first.
    scores: Mapping[tuple[RateKind, str], Scores]
    untested: int
    measures: Measures


def from_replay(report: Report) -> Entrant:
    turns = turns_of(report["dialogs"])
    sound = {key: turn["verdict"] != "degraded" for key, turn in turns.items() if turn["verdict"] != "error"}
    scores = _of_rules(report.get("rules", ()), {key: turn.get("rules", ()) for key, turn in turns.items()})
    scores = {("turns", ""): _counted(sound), **scores}
    return Entrant(report, scores, len(turns) - len(sound), replay_measures(report))


def from_simulations(results: Results) -> Entrant:
    simulations = results["simulations"]
    runs = {(each["name"], run["repeat"]): run for each in simulations for run in each["runs"]}
    passed = {
        k: run["outcome"] == "passed" for k, run in runs.items() if run["outcome"] in ("passed", "failed")
    }
    scores = _of_rules(results.get("rules", ()), {key: run.get("rules", ()) for key, run in runs.items()})
    scores = {("runs", ""): _counted(passed), **scores}
    for each in simulations:
        own = ((each["name"], run["repeat"]) for run in each["runs"])
        scores["simulation", each["name"]] = _counted({key: passed[key] for key in own if key in passed})
    return Entrant(results, scores, len(runs) - len(passed), simulation_measures(results))


def _counted(outcomes: Mapping[Key, bool]) -> Scores:
    return Scores(sum(outcomes.values()), len(outcomes), outcomes)


def _of_rules(
    rates: Sequence[RuleRate], verdicts: Mapping[Key, Iterable[RuleVerdict]]
) -> dict[tuple[RateKind, str], Scores]:
    """A rule's rate is over answers. Those of one conversation move together, so they are one outcome."""
    outcomes: dict[str, dict[Key, bool]] = {rate["name"]: {} for rate in rates}
    for key, own in verdicts.items():
        for verdict in own:
            if verdict["holds"] is not None:
                kept = outcomes[verdict["rule"]]
                kept[key] = kept.get(key, True) and verdict["holds"]
    return {
        ("rule", rate["name"]): Scores(
            rate["passed"], rate["passed"] + rate["failed"], outcomes[rate["name"]]
        )
        for rate in rates
    }
