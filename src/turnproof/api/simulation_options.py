"""The options of `simulate`, `judge` and `draft`, and the suite as they change it."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from turnproof.agents.protocol import Limits
from turnproof.api.options import Options, Texts
from turnproof.api.target import ENDPOINT_VARIABLE, connection_options
from turnproof.connection import Connection
from turnproof.decoding import read_text
from turnproof.errors import InputError
from turnproof.suite import AgentDefinition, Simulation, Suite, overridden, suite_from_json, suite_to_json
from turnproof.suite.base import suggestion

_LIMITS = Limits()
_AGENT_OPTIONS = ("agent_endpoint", "model", "protocol", "api_key_env", "header", "option", "temperature")


class SimulationOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    #: An endpoint as text, or the agent's function itself.
    agent_endpoint: Any = None
    model: str | None = None
    protocol: str | None = None
    api_key_env: str | None = None
    header: Texts = ()
    option: Texts = ()
    temperature: float | None = Field(default=None, ge=0)
    system_prompt: Literal["none"] | Path | None = None
    tools: Literal["visible", "hidden"] | None = None

    simulator_endpoint: str | None = None
    simulator_model: str | None = None
    simulator_api_key_env: str | None = None
    arbiter_endpoint: str | None = None
    arbiter_model: str | None = None
    arbiter_api_key_env: str | None = None
    votes: int | None = Field(default=None, ge=1, le=15)
    prompts: Path | None = None

    only: Texts = ()
    repeats: int | None = Field(default=None, ge=1, le=10_000)
    seed: int | None = None
    stop_early: bool = False
    token_budget: int | None = Field(default=None, ge=1)
    baseline: Path | None = None

    concurrency: int = Field(default=_LIMITS.concurrency, ge=1, le=10_000)
    timeout: float = Field(default=_LIMITS.timeout, gt=0)
    retries: int = Field(default=_LIMITS.retries, ge=0)

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate({name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(f"Option {fault['loc'][0]}: {fault['msg']}.") from None

    @property
    def limits(self) -> Limits:
        return Limits(self.concurrency, self.timeout, self.retries)

    @property
    def function(self) -> Callable[..., Any] | None:
        return self.agent_endpoint if callable(self.agent_endpoint) else None

    def apply(self, suite: Suite) -> Suite:
        """The suite with its agent and models as the options have them."""
        changes = {
            "agent": self._agent(suite.agent),
            "simulator": self._model("simulator", suite.simulator),
            "arbiter": self._model("arbiter", suite.arbiter),
            "votes": self.votes or suite.votes,
            "prompts": str(self.prompts) if self.prompts else suite.prompts,
        }
        return suite.model_copy(update=changes)

    def choose(self, simulations: list[Simulation]) -> list[Simulation]:
        wanted = set(self.only)
        names = [simulation.name for simulation in simulations]
        for name in sorted(wanted.difference(names)):
            raise InputError(f"There is no simulation {name!r}{suggestion(name, names) or '.'}")
        chosen = [simulation for simulation in simulations if simulation.name in wanted or not wanted]
        return (
            [each.model_copy(update={"repeats": self.repeats}) for each in chosen] if self.repeats else chosen
        )

    def _agent(self, agent: AgentDefinition | None) -> AgentDefinition | None:
        given = connection_options(Options.of({name: getattr(self, name) for name in _AGENT_OPTIONS}))
        endpoint = given.pop("endpoint")
        added = {name: given.pop(name) or {} for name in ("headers", "options")}
        if not endpoint and not (agent and agent.endpoint):
            endpoint = os.environ.get(ENDPOINT_VARIABLE)
        if not agent and not endpoint and not self.tools:
            return None
        agent = overridden(
            agent or AgentDefinition(),
            endpoint=endpoint or None,
            tools_visible=self.tools == "visible" if self.tools else None,
            **given,
        )
        agent = overridden(agent, **{name: getattr(agent, name) | more for name, more in added.items()})
        if self.system_prompt is None:
            return agent
        instructions = read_text(self.system_prompt) if isinstance(self.system_prompt, Path) else ""
        return suite_from_json(
            {"agent": {**suite_to_json(agent), "instructions": instructions.strip()}}
        ).agent

    def _model(self, role: str, connection: Connection | None) -> Connection | None:
        given = {name: getattr(self, f"{role}_{name}") for name in ("endpoint", "model", "api_key_env")}
        if connection or given["endpoint"]:
            return overridden(connection or Connection(endpoint=""), **given)
        if any(given.values()):
            raise InputError(f"The {role} needs an endpoint: pass --{role}-endpoint URL.")
        return None
