"""What is said to an agent and what comes back, whatever the wire protocol."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from turnproof.dialog import Message, Tool, ToolCall, final_text


@dataclass(frozen=True, slots=True)
class Limits:
    concurrency: int = 8
    #: Seconds for one request.
    timeout: float = 120
    retries: int = 3


@dataclass(frozen=True, slots=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(self.input_tokens + other.input_tokens, self.output_tokens + other.output_tokens)


@dataclass(frozen=True, slots=True)
class Request:
    #: The whole history, system prompt first. A protocol that keeps history sends only the new part.
    messages: Sequence[Message]
    conversation_id: str
    tools: Sequence[Tool] = ()
    #: A JSON Schema for the answer, used where the server has structured output.
    schema: Mapping[str, Any] | None = None
    #: These three apply where the connection sets no value of its own.
    temperature: float | None = None
    seed: int | None = None
    max_tokens: int | None = None


@dataclass(frozen=True, slots=True)
class Reply:
    """The result of one request, or of a whole turn with its tool calls."""

    #: Usually one message. An agent that runs its own tools may show the calls and their results.
    messages: tuple[Message, ...] = ()
    usage: Usage = Usage()
    #: Time that the agent took, without queueing and failed attempts.
    latency_ms: float = 0
    #: The server stopped the answer at its token limit.
    cut_off: bool = False
    #: Why there is no answer, after all retries.
    error: str | None = None

    @property
    def text(self) -> str:
        return final_text(self.messages)


#: Gives a call's result as a `tool` message, or None to end the turn at that call.
AnswerCall = Callable[[ToolCall], Awaitable[Message | None]]


class Agent(Protocol):
    """One attempt over one wire protocol. Retries and limits are the client's job."""

    keeps_history: bool

    async def reply(self, request: Request) -> Reply: ...
