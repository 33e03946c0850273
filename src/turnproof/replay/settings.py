"""What a replay sends, and how it decides."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

from turnproof.dialog import Tool
from turnproof.options.replay import Gate as Gate
from turnproof.options.replay import History

if TYPE_CHECKING:
    from turnproof.agents.protocol import AnswerCall
    from turnproof.suite import AgentDefinition

#: Sent unless the connection has its own, so that answers vary as little as the agent allows.
FROZEN_TEMPERATURE = 0.0
FROZEN_SEED = 42


@dataclass(frozen=True, slots=True)
class Playback:
    history: History = "recorded"
    #: Takes the place of the log's system prompt. "" sends none; None sends the recorded one.
    system_prompt: str | None = None
    #: Take the place of the log's tools. None sends the recorded ones.
    tools: tuple[Tool, ...] | None = None
    tools_visible: bool = True
    # The rest is left out of `repr`, by which a journal knows its run.
    #: Sent where there are no definitions. They are a guess, so no call is held to them.
    derived_tools: tuple[Tool, ...] = field(default=(), repr=False)
    #: Gives, for a conversation's id, what answers the calls that the reference has no result for.
    mocks: "Callable[[str], AnswerCall] | None" = field(default=None, repr=False)

    @classmethod
    def for_agent(cls, agent: "AgentDefinition", history: History = "recorded") -> Self:
        return cls(history, agent.system_prompt(), agent.tool_definitions(), agent.tools_visible is not False)
