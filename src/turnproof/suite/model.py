"""Simulations, and the suite that holds them."""

from typing import Any, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from turnproof.connection import Connection
from turnproof.dialog import Dialog
from turnproof.messages import msg
from turnproof.suite.agent import AgentDefinition, Mock
from turnproof.suite.base import (
    STORED,
    MistakeAt,
    Name,
    OptionalText,
    Part,
    Place,
    Text,
    refuse_repeated_names,
    suggestion,
)
from turnproof.suite.checks import Check, Rule
from turnproof.suite.source import MAX_CHARACTERS

DEFAULT_MAX_TURNS = 12
_MAX_IN_ALL_PROMPTS = 500_000_000


class Simulation(Part):
    name: Name
    goal: Text
    tags: list[Name] = Field(default=[])
    repeats: int = Field(default=1, ge=1, le=10_000)
    success: OptionalText = None
    failure: OptionalText = None
    #: What the customer knows.
    facts: dict[str, Any] = Field(default_factory=dict)
    persona: OptionalText = None
    max_turns: int | None = Field(default=None, ge=1, le=1000)
    min_pass_rate: float = Field(default=1.0, gt=0, le=1)
    checks: list[Check] = Field(default=[])
    script: list[Text] | None = Field(default=None, min_length=1)
    #: A recorded dialog's messages. `load_suite` also takes `FILE` or `FILE#DIALOG_ID` and reads them.
    example: list[dict[str, Any]] | None = None
    #: These two replace the agent's own, by name.
    arguments: dict[str, Any] = Field(default_factory=dict)
    mocks: dict[str, Mock] = Field(default_factory=dict)
    #: Merged over the agent's.
    state: dict[str, Any] = Field(default_factory=dict)

    @property
    def needs_simulator(self) -> bool:
        return self.script is None and self.example is None

    @property
    def needs_arbiter(self) -> bool:
        return bool(self.success or self.failure)

    @property
    def turn_limit(self) -> int:
        """The default never cuts a script or an example short."""
        return self.max_turns or max(DEFAULT_MAX_TURNS, len(self.script or self.example or ()))

    def example_dialog(self) -> Dialog:
        return _dialog(self.example or [])

    @field_validator("example", mode="before")
    @classmethod
    def _messages(cls, example: Any) -> Any:
        if isinstance(example, str):
            raise ValueError(msg("only a suite on disk can name a file; list the example's messages here"))
        return example.get("messages", example) if isinstance(example, dict) else example

    @field_validator("example")
    @classmethod
    def _has_user(cls, example: list[dict[str, Any]] | None) -> list[dict[str, Any]] | None:
        if example is not None and not any(turn.user.strip() for turn in _dialog(example).turns):
            raise ValueError(msg("the example has no user message"))
        return example

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.success and not self.checks:
            raise ValueError(msg("a simulation needs `success` or `checks`"))
        if self.script and self.example:
            raise ValueError(msg("give only one of script and example"))
        for tool, mock in self.mocks.items():
            if not mock.answers:
                raise MistakeAt(("mocks", tool), msg("give one of mock, error, sequence, cases and handler"))
        return self


def _dialog(messages: list[dict[str, Any]]) -> Dialog:
    from turnproof.wire.dialogs import dialog_from_messages

    return dialog_from_messages(messages, "example")


class Suite(Part):
    agent: AgentDefinition | None = None
    simulator: Connection | None = None
    arbiter: Connection | None = None
    #: Further models that vote with the arbiter, and how many times each one is asked.
    more_arbiters: list[Connection] = Field(default=[])
    votes: int = Field(default=1, ge=1, le=15)
    #: A folder whose files replace the built-in prompts of the same names.
    prompts: OptionalText = None
    #: What every answer is held to, in replays too.
    rules: list[Rule] = Field(default=[])
    simulations: list[Simulation] = Field(default=[])

    @property
    def needs_arbiter(self) -> bool:
        return any(rule.rubric for rule in self.rules) or any(each.needs_arbiter for each in self.simulations)

    @model_validator(mode="after")
    def _consistent(self, info: ValidationInfo) -> Self:
        refuse_repeated_names("simulations", (simulation.name for simulation in self.simulations))
        refuse_repeated_names("rules", (rule.title for rule in self.rules))
        if self.agent and info.context != STORED:
            _check_prompts(self.agent, self.simulations)
        # With an MCP server, the suite is read again once its tools are known.
        if self.agent and not self.agent.mcp_servers:
            for index, simulation in enumerate(self.simulations):
                _check_names(simulation, self.agent, ("simulations", index))
        return self


def _check_prompts(agent: AgentDefinition, simulations: list[Simulation]) -> None:
    """Each conversation holds its own, and so does the log that a run writes."""
    own, *lengths = agent.prompt_lengths([{}, *(simulation.arguments for simulation in simulations)])
    too_long = msg("with the arguments filled in, the instructions pass {limit:,} characters", MAX_CHARACTERS)
    if own > MAX_CHARACTERS:
        raise MistakeAt(("agent", "instructions"), too_long)
    total = 0
    for index, (simulation, length) in enumerate(zip(simulations, lengths, strict=True)):
        if length > MAX_CHARACTERS:
            raise MistakeAt(("simulations", index, "arguments"), too_long)
        if (total := total + length * simulation.repeats) > _MAX_IN_ALL_PROMPTS:
            cause = msg("over all repeats, the instructions pass {limit:,} characters", _MAX_IN_ALL_PROMPTS)
            raise MistakeAt(("simulations", index, "repeats"), cause)


def _check_names(simulation: Simulation, agent: AgentDefinition, place: Place) -> None:
    """A misspelt name would quietly test something else."""
    tools = [tool.name for tool in agent.tools]
    for key, noun, known in (
        ("arguments", msg("argument"), list(agent.arguments)),
        ("mocks", msg("tool"), tools),
    ):
        for name in getattr(simulation, key):
            if name not in known:
                message = msg("the agent has no {noun} {name!r}{hint}", noun, name, suggestion(name, known))
                raise MistakeAt((*place, key, name), message)
    # A deployed agent may call tools that the suite does not list, so only a near miss is refused here.
    for index, check in enumerate(simulation.checks):
        for name in check.tools:
            if name not in tools and (hint := suggestion(name, tools, cutoff=0.88)):
                raise MistakeAt(
                    (*place, "checks", index), msg("the agent has no tool {name!r}{hint}", name, hint)
                )
