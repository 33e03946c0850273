"""The options of `simulate`, `judge` and `draft`, and the suite as they change it."""

import os
from pathlib import Path

from turnproof.api.selecting import selected
from turnproof.api.target import ENDPOINT_VARIABLE, connection_options, with_options
from turnproof.connection import Connection
from turnproof.decoding import read_text
from turnproof.errors import InputError
from turnproof.messages import msg
from turnproof.messages.terms import term
from turnproof.options.common import Agent, Baseline, Limits, Money, Rules, Selection, Spending, Wording
from turnproof.options.simulations import Arbiter, Prompts, Repeats, Simulator
from turnproof.simulate.suite_file import with_rules_of
from turnproof.suite import AgentDefinition, Simulation, Suite, overridden, suite_from_json, suite_to_json


class SimulationOptions(
    Agent, Simulator, Arbiter, Prompts, Rules, Selection, Repeats, Baseline, Money, Spending, Limits, Wording
):
    def apply(self, suite: Suite) -> Suite:
        """The suite with its agent and models as the options have them."""
        suite = with_rules_of(suite, self.rules)
        changes = {
            "agent": self._agent(suite.agent),
            "simulator": self._model("simulator", suite.simulator),
            "arbiter": self._model("arbiter", suite.arbiter),
            "votes": self.votes or suite.votes,
            "prompts": str(self.prompts) if self.prompts else suite.prompts,
        }
        return suite.model_copy(update=changes)

    def choose(self, simulations: list[Simulation]) -> list[Simulation]:
        chosen = selected(simulations, lambda each: (each.name, each.tags), self, msg("simulation"))
        return (
            [each.model_copy(update={"repeats": self.repeats}) for each in chosen] if self.repeats else chosen
        )

    def _agent(self, agent: AgentDefinition | None) -> AgentDefinition | None:
        # Here `seed` is the run's, from which each repeat gets its own.
        given = connection_options(self) | {"seed": None}
        if not given["endpoint"] and not (agent and agent.endpoint):
            given["endpoint"] = os.environ.get(ENDPOINT_VARIABLE) or None
        if not agent and not given["endpoint"] and not self.tools:
            return None
        given["tools_visible"] = self.tools == "visible" if self.tools else None
        agent = with_options(agent or AgentDefinition(), given)
        if self.system_prompt is None:
            return agent
        instructions = "" if self.system_prompt == "none" else read_text(Path(self.system_prompt))
        return suite_from_json(
            {"agent": {**suite_to_json(agent), "instructions": instructions.strip()}}
        ).agent

    def _model(self, role: str, connection: Connection | None) -> Connection | None:
        given = {name: getattr(self, f"{role}_{name}") for name in ("endpoint", "model", "api_key_env")}
        if connection or given["endpoint"]:
            return overridden(connection or Connection(endpoint=""), **given)
        if any(given.values()):
            raise InputError("The {who} needs an endpoint: pass --{role}-endpoint URL.", term(role), role)
        return None
