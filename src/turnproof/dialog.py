"""Messages, turns and dialogs: what logs hold, agents produce and reports show."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import MappingProxyType
from typing import Any, Literal

from turnproof.messages.printable import printable
from turnproof.read_only import read_only

Role = Literal["system", "user", "assistant", "tool"]
#: What a call does to the world: changes it, looks at it, or neither, as thinking and arithmetic.
Effect = Literal["read", "write", "none"]

# Shared by every message without metadata; a large log would otherwise hold an empty dict for each.
_NOTHING: Mapping[str, Any] = MappingProxyType({})
_TAG_FIELDS = ("tags", "теги", "тэги")


@dataclass(frozen=True, slots=True)
class Tool:
    """A tool's definition. `parameters` is a JSON Schema."""

    name: str
    description: str = ""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    #: None where nobody has said. It is left out of `repr`, by which a journal knows its run.
    effect: Effect | None = field(default=None, repr=False)


@dataclass(frozen=True, slots=True)
class ToolCall:
    """`arguments` is the JSON text as the agent wrote it, so it may be malformed."""

    id: str
    name: str
    arguments: str


@read_only
class Message:
    role: Role
    content: str = ""
    turn_id: int | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    name: str | None = None
    timestamp: str | None = None
    #: On an answer: further accepted texts.
    also: tuple[str, ...] = ()
    #: On an answer: patterns, or names of arguments and JSON keys, whose values may differ.
    varies: tuple[str, ...] = ()
    #: False keeps an answer as history only, such as a human operator's.
    scored: bool = True
    #: On an answer: why the agent gave none. On a tool result: why the call failed.
    error: str | None = None
    metadata: Mapping[str, Any] = field(default_factory=lambda: _NOTHING)
    #: On an answer: other whole replies that the trusted agent gave to this turn, equal ones included.
    samples: tuple[tuple["Message", ...], ...] = ()


#: One whole reply to a turn: its text, after any tool calls and their results.
Sample = tuple[Message, ...]


def without_commentary(messages: list[Message]) -> list[Message]:
    """The Responses API marks its "let me check". That is the answer only where nothing else is said."""
    rest = [m for m in messages if m.tool_calls or m.metadata.get("phase") != "commentary"]
    return rest if any(message.content for message in rest) else messages


def after_tool_traffic(reply: Sequence[Message]) -> list[Message]:
    traffic = (i for i, m in enumerate(reply, 1) if m.role == "tool" or (m.tool_calls and i < len(reply)))
    start = max(traffic, default=0)
    return [message for message in reply[start:] if message.role == "assistant" and message.scored]


def final_messages(reply: Sequence[Message]) -> list[Message]:
    """The agent's messages that make its answer, without any "let me check"."""
    return without_commentary(after_tool_traffic(reply))


def final_text(reply: Sequence[Message]) -> str:
    if len(reply) == 1:  # as most are, and a run asks for each several times
        return reply[0].content if reply[0].role == "assistant" and reply[0].scored else ""
    return "\n\n".join(message.content for message in final_messages(reply) if message.content)


def calls_with_results(messages: Sequence[Message]) -> list[tuple[ToolCall, Message | None]]:
    """Each tool call in order, with its result. Logs reuse and omit ids, so the nearest open call wins."""
    pairs: list[tuple[ToolCall, Message | None]] = []
    unanswered: list[int] = []
    for message in messages:
        if message.tool_calls:
            unanswered = [*range(len(pairs), len(pairs) + len(message.tool_calls)), *unanswered]
            pairs += [(call, None) for call in message.tool_calls]
        elif message.role == "tool" and unanswered:
            by_id = (i for i in unanswered if pairs[i][0].id == message.tool_call_id)
            by_name = (i for i in unanswered if pairs[i][0].name == message.name)
            index = next(by_id, next(by_name, unanswered[0]))
            unanswered.remove(index)
            pairs[index] = (pairs[index][0], message)
    return pairs


@read_only
class Turn:
    """What the user wrote, in one or more messages, and all that followed until the user wrote again."""

    number: int
    #: Where `prompt` starts in the dialog's messages.
    start: int
    prompt: tuple[Message, ...]
    reply: tuple[Message, ...]

    @property
    def user(self) -> str:
        return "\n".join(message.content for message in self.prompt if message.role == "user")

    @property
    def answer(self) -> str:
        return final_text(self.reply)

    @property
    def samples(self) -> tuple[Sample, ...]:
        return tuple(sample for message in self.reply if message.scored for sample in message.samples)

    @property
    def error(self) -> str | None:
        return next((m.error for m in self.reply if m.role == "assistant" and m.error), None)

    @property
    def scored(self) -> bool:
        """Whether there is an answer of the agent's to compare with."""
        return any(message.role == "assistant" and message.scored for message in self.reply)


def _tags_in(value: object) -> list[str]:
    """A list, or a table's cell: `a, b` or `["a", "b"]`. A field of any other shape is the log's own."""
    if isinstance(value, str):
        value = [piece.strip(" []\"'") for piece in re.split("[,;]", value)]
    items = value if isinstance(value, list | tuple) else [value]
    return [tag for item in items if type(item) in (str, int) and (tag := str(item).strip())]


def _untagged(metadata: Mapping[str, Any]) -> dict[str, Any]:
    return {k: v for k, v in metadata.items() if k.lower() not in _TAG_FIELDS or not _tags_in(v)}


@dataclass(frozen=True)
class Dialog:
    id: str
    messages: tuple[Message, ...] = field(repr=False)
    tools: tuple[Tool, ...] = field(default=(), repr=False)
    metadata: Mapping[str, Any] = field(default_factory=lambda: _NOTHING, repr=False)

    def __repr__(self) -> str:
        return printable(f"Dialog(id={self.id!r})")  # a failed test prints it

    @cached_property
    def turns(self) -> tuple[Turn, ...]:
        """A greeting before the first user message belongs to no turn. The last turn may have no reply."""
        turns = []
        for position, (start, middle, end) in enumerate(self._turn_bounds(), start=1):
            prompt = self.messages[start:middle]
            turn_id = next(m.turn_id for m in reversed(prompt) if m.role == "user")
            number = position if turn_id is None else turn_id
            turns.append(Turn(number, start, prompt, self.messages[middle:end]))
        return tuple(turns)

    @property
    def tags(self) -> tuple[str, ...]:
        """The field `tags`, of the dialog or of any message. As metadata, every writer keeps it."""
        holders = (self.metadata, *(message.metadata for message in self.messages))
        fields = (
            value for holder in holders for name, value in holder.items() if name.lower() in _TAG_FIELDS
        )
        return tuple(dict.fromkeys(tag for value in fields for tag in _tags_in(value)))

    def tagged(self, tags: Sequence[str]) -> "Dialog":
        """With these tags and no others."""
        messages = tuple(replace(each, metadata=_untagged(each.metadata)) for each in self.messages)
        metadata = _untagged(self.metadata) | ({"tags": list(tags)} if tags else {})
        return replace(self, messages=messages, metadata=metadata)

    @property
    def opening(self) -> tuple[Message, ...]:
        """What stands before the first user message: a system prompt, a greeting."""
        return self.messages[: self.turns[0].start] if self.turns else self.messages

    def _turn_bounds(self) -> Iterator[tuple[int, int, int]]:
        start = middle = None
        for index, message in enumerate(self.messages):
            if message.role == "user":
                if start is not None and middle is not None:
                    yield start, middle, index
                    start = middle = None
                if start is None:
                    start = index
            elif message.role != "system" and start is not None and middle is None:
                middle = index
        if start is not None:
            yield start, len(self.messages) if middle is None else middle, len(self.messages)
