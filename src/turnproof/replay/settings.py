"""What a replay sends, and how it decides."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Self

from turnproof.compare.meaning import THRESHOLD
from turnproof.dialog import Tool
from turnproof.inference.catalog import DEFAULT_EMBEDDING_MODEL

if TYPE_CHECKING:
    from turnproof.suite import AgentDefinition

History = Literal["recorded", "live"]
GateName = Literal["meaning", "similarity"]

#: Sent unless the connection has its own, so that answers vary as little as the agent allows.
FROZEN_TEMPERATURE = 0.0
FROZEN_SEED = 42
#: How many answers a turn of a reference gets by default, counting the recorded one.
SAMPLES = 5


@dataclass(frozen=True, slots=True)
class Playback:
    history: History = "recorded"
    #: Takes the place of the log's system prompt. "" sends none; None sends the recorded one.
    system_prompt: str | None = None
    #: Take the place of the log's tools. None sends the recorded ones.
    tools: tuple[Tool, ...] | None = None
    tools_visible: bool = True

    @classmethod
    def for_agent(cls, agent: "AgentDefinition", history: History = "recorded") -> Self:
        return cls(history, agent.system_prompt(), agent.tool_definitions(), agent.tools_visible is not False)


@dataclass(frozen=True, slots=True)
class Gate:
    name: GateName = "meaning"
    meaning_threshold: float = THRESHOLD
    turn_threshold: float = 0.8
    dialog_threshold: float = 0.85
    max_degraded: float = 0
    #: How many more times a flagged turn is asked.
    confirm: int = 2
    #: Patterns and names that may vary in every turn.
    varies: tuple[str, ...] = ()
    embedding_model: str = DEFAULT_EMBEDDING_MODEL
    cache: bool = True
