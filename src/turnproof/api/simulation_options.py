"""A suite as the options of `simulate`, `judge` and `draft` change it."""

import os
from pathlib import Path

from turnproof.api.selecting import selected
from turnproof.api.target import ENDPOINT_VARIABLE, connection_options, with_options
from turnproof.connection import Connection
from turnproof.decoding import read_text
from turnproof.errors import InputError
from turnproof.messages import msg
from turnproof.messages.terms import term
from turnproof.options.simulations import SimulationOptions
from turnproof.simulate.suite_file import with_rules_of
from turnproof.suite import AgentDefinition, Simulation, Suite, overridden, suite_from_json, suite_to_json


def with_models(suite: Suite, options: SimulationOptions) -> Suite:
    """The suite with its agent and models as the options have them."""
    suite = with_rules_of(suite, options.rules)
    changes = {
        "agent": _agent(options, suite.agent),
        "simulator": _model(options, "simulator", suite.simulator),
        "arbiter": _model(options, "arbiter", suite.arbiter),
        "votes": options.votes or suite.votes,
        "prompts": str(options.prompts) if options.prompts else suite.prompts,
    }
    return suite.model_copy(update=changes)


def chosen_of(simulations: list[Simulation], options: SimulationOptions) -> list[Simulation]:
    chosen = selected(simulations, lambda each: (each.name, each.tags), options, msg("simulation"))
    return (
        [each.model_copy(update={"repeats": options.repeats}) for each in chosen]
        if options.repeats
        else chosen
    )


def _agent(options: SimulationOptions, agent: AgentDefinition | None) -> AgentDefinition | None:
    # Here `seed` is the run's, from which each repeat gets its own.
    given = connection_options(options) | {"seed": None}
    if not given["endpoint"] and not (agent and agent.endpoint):
        given["endpoint"] = os.environ.get(ENDPOINT_VARIABLE) or None
    if not agent and not given["endpoint"] and not options.tools:
        return None
    given["tools_visible"] = options.tools == "visible" if options.tools else None
    agent = with_options(agent or AgentDefinition(), given)
    if options.system_prompt is None:
        return agent
    instructions = "" if options.system_prompt == "none" else read_text(Path(options.system_prompt))
    return suite_from_json({"agent": {**suite_to_json(agent), "instructions": instructions.strip()}}).agent


def _model(options: SimulationOptions, role: str, connection: Connection | None) -> Connection | None:
    given = {name: getattr(options, f"{role}_{name}") for name in ("endpoint", "model", "api_key_env")}
    if connection or given["endpoint"]:
        return overridden(connection or Connection(endpoint=""), **given)
    if any(given.values()):
        raise InputError("The {who} needs an endpoint: pass --{role}-endpoint URL.", term(role), role)
    return None
