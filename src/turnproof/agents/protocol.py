"""What is said to an agent and what comes back, whatever the wire protocol."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Protocol

from turnproof.agents.secrets import Secrets
from turnproof.agents.usage import Usage as Usage
from turnproof.dialog import Message, Tool, ToolCall, final_text
from turnproof.options.common import Limits as Limits
from turnproof.read_only import read_only


@read_only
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
    #: Return an empty answer as it is, where otherwise it would be retried and end as an error.
    allow_empty: bool = False


@read_only
class Reply:
    """The result of one request, or of a whole turn with its tool calls."""

    #: Usually one message. An agent that runs its own tools may show the calls and their results.
    messages: tuple[Message, ...] = ()
    usage: Usage = field(default_factory=Usage)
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


class Replier(Protocol):
    """A client, or anything that stands in for one."""

    async def reply(self, request: Request) -> Reply: ...


class Agent(Replier, Protocol):
    """One attempt over one wire protocol. Retries and limits are the client's job."""

    keeps_history: bool


@dataclass(frozen=True, slots=True)
class Context:
    """What a protocol is built with, beside its connection: `SomeProtocol(connection, context)`."""

    #: The endpoint without a leading `NAME:`.
    address: str
    limits: Limits
    #: The only way to a key, so that every key is known and kept out of errors and answers.
    secrets: Secrets
    #: Closed with the client.
    resources: AsyncExitStack
    #: What the clients of one run have in common, such as open connections. The first client closes it.
    shared: dict[str, Any] = field(default_factory=dict)
    dropped_parameters: set[str] = field(default_factory=set)
    #: By conversation id, what is needed to go on with it, as JSON. The server's chats store this.
    conversations: dict[str, Any] = field(default_factory=dict)

    def note_unsent(self, request: Request, sent: Collection[str] = ()) -> None:
        """For a protocol with no place for some settings, so that no report claims that they applied."""
        asked = {
            "temperature": request.temperature,
            "seed": request.seed,
            "max_tokens": request.max_tokens,
            "system_prompt": next((m for m in request.messages[:1] if m.role == "system"), None),
        }
        self.dropped_parameters.update(n for n, value in asked.items() if value is not None and n not in sent)


class Cause(Enum):
    #: A timeout, a dropped connection, a 5xx. Retried.
    TRANSIENT = auto()
    #: An answer with nothing in it. Retried.
    EMPTY = auto()
    #: An answer that is not in this protocol. Retried.
    GARBLED = auto()
    #: Too many requests. Retried with fewer at once.
    BUSY = auto()
    #: No connection, so the request certainly did not arrive. Retried.
    UNREACHABLE = auto()
    #: This request will never succeed, though others may.
    REJECTED = auto()
    #: A wrong URL or model, unless the agent has answered before.
    MISDIRECTED = auto()
    #: A wrong key or a spent quota.
    FATAL = auto()


class Failure(Exception):
    """Raised by a protocol for a failed attempt. From the cause, the client decides what happens next."""

    def __init__(
        self,
        message: str,
        cause: Cause = Cause.TRANSIENT,
        *,
        advice: str = "",
        wait: float | None = None,
        status: int | None = None,
    ) -> None:
        super().__init__(message)
        self.cause = cause
        #: What to fix if this failure ends the run.
        self.advice = advice
        #: Seconds that the server asked to be left alone.
        self.wait = wait
        self.status = status
