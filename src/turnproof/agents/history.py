"""Shapes a recorded history into one that a strict server takes."""

from collections.abc import Sequence
from dataclasses import replace

from turnproof.dialog import Message, ToolCall, calls_with_results

NO_RESULT = "No result was recorded for this call."


def to_send(
    messages: Sequence[Message], *, only_new: bool = False, unique_ids: bool = False
) -> list[Message]:
    """`only_new` is for an agent that keeps history. Empty answers, which servers refuse, are left out."""
    shaped = _well_formed(messages, unique_ids=unique_ids and not only_new)
    return [
        m
        for m in (_unseen(shaped) if only_new else shaped)
        if m.content or m.tool_calls or m.role in ("user", "tool")
    ]


def _well_formed(messages: Sequence[Message], *, unique_ids: bool) -> list[Message]:
    """Every call has an id and is followed at once by its result; every result has a call.

    Ids are made distinct within a message, or with `unique_ids` within the whole history.
    """
    pairs = calls_with_results(messages)
    results = (result for _, result in pairs)
    paired = {id(result) for _, result in pairs}
    used: set[str] = set()
    shaped: list[Message] = []
    for position, message in enumerate(messages):
        if message.tool_calls:
            answers = [next(results) or Message("tool", NO_RESULT) for _ in message.tool_calls]
        elif message.role == "tool" and id(message) not in paired:
            call = ToolCall(message.tool_call_id or "", message.name or "tool", "{}")
            message, answers = Message("assistant", tool_calls=(call,)), [message]
        else:
            if message.role != "tool":
                shaped.append(message)
            continue
        shaped += _with_ids(message, answers, position, used if unique_ids else set())
    return shaped


def _with_ids(message: Message, answers: list[Message], position: int, used: set[str]) -> list[Message]:
    calls = []
    for index, call in enumerate(message.tool_calls):
        if not call.id or call.id in used:
            call = replace(call, id=f"past{position:03}{index:02}")
        used.add(call.id)
        calls.append(call)
    results = [replace(a, tool_call_id=c.id, name=c.name) for c, a in zip(calls, answers, strict=True)]
    return [replace(message, tool_calls=tuple(calls)), *results]


def _unseen(messages: Sequence[Message]) -> list[Message]:
    """What an agent that keeps history has not been sent: all since it last spoke."""
    start = max((i + 1 for i, message in enumerate(messages) if message.role == "assistant"), default=0)
    if any(message.role == "user" for message in messages[:start]):
        return list(messages[start:])
    # A greeting is the agent's own, but the system prompt before it is news.
    return [message for message in messages if message.role != "assistant"]


def with_calls_closed(reply: Sequence[Message]) -> tuple[Message, ...]:
    """For a protocol with no place for a call's result: the tool loop leaves calls that a message follows."""
    ends_in_traffic = any(message.tool_calls or message.role == "tool" for message in reply[-1:])
    return (*reply, Message("assistant")) if ends_in_traffic else tuple(reply)


def new_user_text(messages: Sequence[Message]) -> str:
    return "\n".join(message.content for message in _unseen(messages) if message.role == "user")


def system_text(messages: Sequence[Message]) -> str:
    return "\n\n".join(message.content for message in messages if message.role == "system")
