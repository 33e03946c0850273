"""Who takes part in a run, and what they may spend."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any, Protocol

from turnproof.agents import Client, Limits, Reply, Request, Usage, connect
from turnproof.checks.functions import load_function
from turnproof.checks.panel import Panel
from turnproof.checks.soundness import require_sound
from turnproof.connection import Connection
from turnproof.errors import InputError
from turnproof.messages import msg
from turnproof.messages.terms import dropped_note, term
from turnproof.money.budget import REFUSED
from turnproof.money.results import Tokens
from turnproof.money.spending import as_tokens, described
from turnproof.simulate.prompting import Prompts, load_prompts
from turnproof.simulate.results import ModelRole, RunResult
from turnproof.simulate.users.user import Interrupted
from turnproof.suite import Simulation, Suite

_LIMITS = Limits()


class Payer(Protocol):
    async def send(self, client: Client, request: Request) -> Reply:
        """The client's reply, or REFUSED."""


@dataclass(frozen=True, slots=True)
class Cast:
    agent: Client | None = None
    simulator: Client | None = None
    arbiters: Sequence[Client] = ()
    prompts: Prompts = field(default_factory=load_prompts)
    #: Each repeat's own seed is derived from this one. With None the agent gets no seed.
    seed: int | None = None
    #: Where handlers find their keys.
    environ: Mapping[str, str] = field(default_factory=dict)
    budget: Payer | None = None
    #: Limits the requests in flight over all roles together.
    slots: asyncio.Semaphore | None = None

    def panel(self, suite: Suite, result: RunResult) -> Panel:
        """The arbiters, at the expense of this run."""
        arbiters = [Metered(each, role, self, result["tokens"]) for role, each in self._arbiters()]
        return Panel(arbiters, suite.votes)

    def describe(self) -> dict[str, Any]:
        """For a report; it holds no key."""
        roles = {
            role: described(speaker.connection) | {"temperature": speaker.connection.temperature}
            for role, speaker in self._roles()
        }
        return {**roles, "seed": self.seed}

    def dropped_parameters(self) -> list[str]:
        return [note for role, each in self._roles() for note in dropped_note(role, each.dropped_parameters)]

    def _arbiters(self) -> list[tuple[str, Client]]:
        return [
            (msg("arbiter {number}", n) if n > 1 else term("arbiter"), each)
            for n, each in enumerate(self.arbiters, 1)
        ]

    def _roles(self) -> list[tuple[str, Client]]:
        roles = [(term("agent"), self.agent), (term("simulator"), self.simulator), *self._arbiters()]
        return [(role, speaker) for role, speaker in roles if speaker]


@dataclass(slots=True)
class Metered:
    """A speaker within one run, which counts its tokens and keeps to the budget."""

    speaker: Client
    role: str
    cast: Cast
    tokens: dict[str, Tokens]

    async def reply(self, request: Request) -> Reply:
        budget = self.cast.budget
        async with self.cast.slots or nullcontext():
            reply = await (budget.send(self.speaker, request) if budget else self.speaker.reply(request))
        if reply is REFUSED:
            raise Interrupted("budget")
        add_tokens(self.tokens, self.role, reply.usage)
        return reply


def add_tokens(tokens: dict[str, Tokens], role: str, usage: Usage) -> None:
    # A role may be a message, which JSON does not take as a key.
    total: Any = tokens.setdefault(str.__str__(role), Tokens(input=0, output=0))
    for kind, count in as_tokens(usage).items():
        total[kind] = total.get(kind, 0) + count


@asynccontextmanager
async def assemble(
    suite: Suite,
    limits: Limits = _LIMITS,
    *,
    environ: Mapping[str, str] = os.environ,
    seed: int | None = None,
    budget: Payer | None = None,
    function: Callable[..., Any] | None = None,
) -> AsyncIterator[Cast]:
    """Connect the roles that the suite's simulations need, so that an unused model needs no key."""
    prompts = load_prompts(suite.prompts)
    # Not in `require_judgeable`: a server imports nothing until it has checked its permissions.
    for rule in suite.rules:
        if rule.python:
            load_function(rule)
    shared: dict[str, Any] = {}
    async with AsyncExitStack() as stack:

        async def enter(connection: Connection, function: Callable[..., Any] | None = None) -> Client:
            client = connect(connection, limits, environ=environ, function=function, shared=shared)
            return await stack.enter_async_context(client)

        agent = await enter(suite.agent.connection(), function) if suite.agent else None
        simulator = None
        if agent and suite.simulator and any(s.needs_simulator for s in suite.simulations):
            seed = suite.simulator.seed if seed is None else seed
            # A seed on the connection would win over each repeat's own, and make all repeats alike.
            simulator = await enter(suite.simulator.model_copy(update={"seed": None}))
        arbiters = []
        if suite.arbiter and suite.needs_arbiter:
            arbiters = [await enter(connection) for connection in (suite.arbiter, *suite.more_arbiters)]
        slots = asyncio.Semaphore(limits.concurrency)
        yield Cast(agent, simulator, arbiters, prompts, seed, environ, budget, slots)


def require_runnable(suite: Suite, simulations: Sequence[Simulation] | None = None) -> None:
    """Refuse, before any request, what could not give a true result."""
    simulations = suite.simulations if simulations is None else simulations
    if simulations and not suite.agent:
        raise InputError("The suite has no `agent`. Add one, or pass --agent-endpoint.")
    for simulation in simulations:
        if simulation.needs_simulator and not suite.simulator:
            instead = msg("Or give it a `script` or an `example`, which need no model.")
            raise missing_model("simulator", msg("to play the user in {name!r}", simulation.name), instead)
        checks = [*simulation.checks, *suite.rules]
        if suite.agent and not suite.agent.shows_calls and any(check.tools for check in checks):
            raise InputError(
                "{name!r} checks tool calls, but the agent's calls are not visible. "
                "Define its `tools`, or set `tools_visible: true` if its replies show them.",
                simulation.name,
            )
        require_sound(checks, suite.agent.tool_definitions() if suite.agent else ())
    require_judgeable(suite, simulations)


def require_judgeable(suite: Suite, simulations: Sequence[Simulation]) -> None:
    if not simulations:
        raise InputError("The suite has no simulations. `turnproof draft SUITE` proposes some.")
    for simulation in simulations:
        if simulation.needs_arbiter and not suite.arbiter:
            instead = msg("Or use only `checks`, which need no model.")
            raise missing_model("arbiter", msg("to judge {name!r}", simulation.name), instead)
    require_arbiter_for_rules(suite)


def require_arbiter_for_rules(suite: Suite) -> None:
    if not suite.arbiter and (rule := next((rule for rule in suite.rules if rule.rubric), None)):
        raise InputError("The rule «{rule}» needs a model, and the suite has no `arbiter`.", rule.title)


def missing_model(role: ModelRole, purpose: str, instead: str = "") -> InputError:
    return InputError(
        "A model is needed {purpose}. Add it to the suite:\n  {role}: {{endpoint: "
        '"http://127.0.0.1:11434/v1", model: qwen3}}\n'
        "or pass --{role}-endpoint URL --{role}-model NAME.{instead}",
        purpose,
        role,
        instead and " " + instead,
    )
