"""A history as the chat clients of agent frameworks write it."""

import uuid
from collections.abc import Iterator, Sequence

from turnproof.dialog import Message, ToolCall, calls_with_results
from turnproof.wire.chat import json_object, to_chat
from turnproof.wire.values import Json, unquoted

_LANGCHAIN_TYPES = {"user": "human", "assistant": "ai"}
_AG_UI_NAMES = {"tool_calls": "toolCalls", "tool_call_id": "toolCallId"}


def openai(history: Sequence[Message]) -> Iterator[Json]:
    return map(to_chat, history)


def langchain(history: Sequence[Message]) -> Iterator[Json]:
    for message in history:
        written: Json = {"type": _LANGCHAIN_TYPES.get(message.role, message.role), "content": message.content}
        if message.role == "tool":
            written["tool_call_id"] = message.tool_call_id
        if message.tool_calls:
            written["tool_calls"] = [
                {"id": c.id, "name": c.name, "args": _input(c)} for c in message.tool_calls
            ]
        yield written


def ag_ui(history: Sequence[Message]) -> Iterator[Json]:
    for written in openai(history):
        yield _new_id() | {_AG_UI_NAMES.get(k, k): v for k, v in written.items() if v is not None}


def ai_sdk(history: Sequence[Message]) -> Iterator[Json]:
    for message, calls in _with_results(history):
        parts = [{"type": "text", "text": message.content}] if message.content or not calls else []
        for call, result in calls:
            part = {"type": f"tool-{call.name}", "toolCallId": call.id, "state": "output-available"}
            parts.append(part | {"input": _input(call), "output": unquoted(result)})
        yield _new_id() | {"role": message.role, "parts": parts}


def ai_sdk_4(history: Sequence[Message]) -> Iterator[Json]:
    for message, calls in _with_results(history):
        invocations = [
            {
                "state": "result",
                "toolCallId": c.id,
                "toolName": c.name,
                "args": _input(c),
                "result": unquoted(r),
            }
            for c, r in calls
        ]
        written: Json = {"role": message.role, "content": message.content}
        yield written | ({"toolInvocations": invocations} if calls else {})


def _with_results(history: Sequence[Message]) -> Iterator[tuple[Message, list[tuple[ToolCall, str]]]]:
    pairs = ((call, result.content if result else "") for call, result in calls_with_results(history))
    for message in history:
        if message.role != "tool":
            yield message, [next(pairs) for _ in message.tool_calls]


def _input(call: ToolCall) -> Json:
    return json_object(call.arguments, "arguments")


def _new_id() -> Json:
    return {"id": str(uuid.uuid4())}
