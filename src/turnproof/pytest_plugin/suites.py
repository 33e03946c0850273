"""A suite collected as a test file, with a test for each simulation."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from turnproof.api.simulations import simulate_suite
from turnproof.checks.results import RuleRate
from turnproof.errors import TurnproofError
from turnproof.messages import localized, tr
from turnproof.messages.printable import printable
from turnproof.messages.terms import term
from turnproof.options.simulations import SimulationOptions
from turnproof.pytest_plugin import settings
from turnproof.report.rules import unmet_lines
from turnproof.report.simulations import passes, run_line
from turnproof.report.text import one_line
from turnproof.simulate.results import SimulationResult
from turnproof.simulate.suite_file import load_suite
from turnproof.suite import Simulation

_SHOWN_RUNS = 5


class SuiteFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            self.suite = load_suite(self.path)
        except TurnproofError as error:
            raise self.CollectError(printable(localized(str(error)))) from None
        self._results: dict[str, SimulationResult] = {}
        #: By simulation: the rules that it broke, with their rates over all that ran with it.
        self.unmet_rules: dict[str, list[RuleRate]] = {}
        for simulation in self.suite.simulations:
            yield SimulationTest.from_parent(self, name=one_line(simulation.name, 200), simulation=simulation)

    def result(self, test: "SimulationTest") -> SimulationResult:
        """The file's selected simulations run together, when the first of them is asked for."""
        if test.simulation not in self._results:
            # An xdist worker does not know which tests it will be given.
            alone = hasattr(self.config, "workerinput") or self._results
            names = [
                item.simulation
                for item in ([test] if alone else [test, *self.session.items])
                if isinstance(item, SimulationTest) and item.parent is self
            ]
            results = simulate_suite(self.suite, **{**self._options(), "only": names})
            self._results |= {result["name"]: result for result in results["simulations"]}
            for result in results["simulations"]:
                self.unmet_rules[result["name"]] = _unmet_in(result, results.get("rules", []))
        return self._results.pop(test.simulation)

    def _options(self) -> dict[str, Any]:
        """A baseline and a system prompt are the replay's. The suite's endpoint beats the environment's."""
        given = settings(self.config)
        if given.get("agent_endpoint") == os.environ.get("TURNPROOF_AGENT_ENDPOINT"):
            given["agent_endpoint"] = self.config.getoption("agent_endpoint")
        ours = SimulationOptions.declared().keys() - {"baseline", "system_prompt", "tag"}
        return {name: value for name, value in given.items() if name in ours}


def _unmet_in(result: SimulationResult, rates: list[RuleRate]) -> list[RuleRate]:
    """A rule fails the tests that broke it, or all of them if it met no answer."""
    blamed = {each["rule"] for run in result["runs"] for each in run.get("rules", ()) if not each["holds"]}
    return [rate for rate in rates if rate["name"] in blamed or rate["pass_rate"] is None]


class SimulationTest(pytest.Item):
    def __init__(self, *, simulation: Simulation, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.simulation = simulation.name
        self.simulation_label = simulation.name, simulation.tags

    def runtest(self) -> None:
        assert isinstance(self.parent, SuiteFile)
        try:
            result = self.parent.result(self)
        except TurnproofError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        if result["status"] != "passed":
            unpassed = [run for run in result["runs"] if run["outcome"] != "passed"][:_SHOWN_RUNS]
            lines = [run_line(run, localized(run["reason"])) for run in unpassed]
            heading = tr(
                "{status}: {result}. Goal: {goal}", term(result["status"]), passes(result), result["goal"]
            )
            pytest.fail("\n".join(one_line(line, 600) for line in [heading, *lines]), pytrace=False)
        if lines := unmet_lines(self.parent.unmet_rules[self.simulation]):
            pytest.fail("\n".join(lines), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"simulation {self.name}"
