"""Lists of messages as model APIs and agent frameworks write them."""

import re
from dataclasses import replace
from itertools import groupby
from typing import Any

from turnproof.dialog import Message, without_commentary
from turnproof.messages import msg
from turnproof.wire.hosted_calls import with_results_apart
from turnproof.wire.messages import read_message
from turnproof.wire.origin import Origin
from turnproof.wire.parts import kind_of
from turnproof.wire.private import NOTES, is_private
from turnproof.wire.values import Json, Malformed, as_object, first, shown, unquoted

_LANGCHAIN_TYPES = ("human", "ai", "system", "tool", "function")
_ROLE_FIELDS = ("role", "from", "speaker", "sender", "author")
_CONTENT_FIELDS = ("content", "parts", "value", "text", "contents")
_WIRE_DETAIL = frozenset(
    {
        *_ROLE_FIELDS,
        *_CONTENT_FIELDS,
        "type",
        "id",
        "status",
        "index",
        "finish_reason",
        "annotations",
        "audio",
    }
    | {"additional_kwargs", "response_metadata", "usage_metadata", "invalid_tool_calls", "event.name"}
)
# The OpenAI Agents instrumentation records a call as the text of its Python object.
_PRINTED_CALL = re.compile(r"ResponseFunctionToolCall\(arguments='(.*)', call_id='([^']*)', name='([^']*)'")


def is_item(value: Any) -> bool:
    """Whether this is a message, or a tool call or result that stands by itself."""
    if not isinstance(value, dict):
        return False
    record = _unwrapped(value)
    return _role(record) is not None or "parts" in record or _lone_part(record) is not None


def read_items(items: list[Any], source: Origin, default_role: str | None = None) -> list[Message]:
    messages: list[Message] = []
    records = [_unwrapped(as_object(item, msg("a message"))) for item in with_results_apart(items)]
    public = [record for record in records if not is_private(record)] or records
    source.leave_out(NOTES, len(records) - len(public))
    for item in public:
        record = _as_record(item, default_role, source)
        if record is None:
            continue
        # LangChain.js puts the tool's name where the role belongs.
        if not source.roles.lookup(record["role"]) and _was_called(record["role"], messages):
            record = {**record, "role": "tool", "name": record["role"]}
        for message in read_message(record, source):
            _append(messages, message)
    stretches = (list(group) for _, group in groupby(messages, key=lambda message: message.role))
    kept = [message for stretch in stretches for message in without_commentary(stretch)]
    source.leave_out(msg("passages of commentary"), len(messages) - len(kept))
    return kept


def in_native_terms(item: Json, source: Origin) -> Json:
    """A model API's or LangChain's message under the native fields' names. Any other stays as it is."""
    record = _unwrapped(item)
    is_known = (record is not item or record.get("type") in _LANGCHAIN_TYPES) and is_item(record)
    return (is_known and _as_record(record, None, source)) or item


def _was_called(name: Any, messages: list[Message]) -> bool:
    calls = next((message.tool_calls for message in reversed(messages) if message.role != "tool"), ())
    return any(call.name == name for call in calls)


def _append(messages: list[Message], message: Message) -> None:
    """Parallel calls written as separate items become one message, as chat APIs require."""
    if message.tool_calls and not message.content and messages and messages[-1].tool_calls:
        messages[-1] = replace(messages[-1], tool_calls=messages[-1].tool_calls + message.tool_calls)
    else:
        messages.append(message)


def _unwrapped(record: Json) -> Json:
    """The message inside a choice, a Gemini candidate or a serialised LangChain object."""
    if "lc" in record and isinstance(record.get("kwargs"), dict) and isinstance(record.get("id"), list):
        class_name = str(record["id"][-1:]).strip("[]'")
        return {**record["kwargs"], "type": class_name.partition("Message")[0].lower()}
    if "role" not in record:
        if record.get("type") in _LANGCHAIN_TYPES and isinstance(record.get("data"), dict):
            return {**record["data"], "type": record["type"]}
        inner = first(record, "message", "content")
        if isinstance(inner, dict) and ("role" in inner or "parts" in inner):
            return inner
    return record


def _role(record: Json) -> Any:
    if record.get("type") in _LANGCHAIN_TYPES and "content" in record:
        return record.get("role") or record["type"]
    return first(record, *_ROLE_FIELDS)


def _lone_part(record: Json) -> Json | None:
    if "toolCallId" in record and "type" not in record:
        return {**record, "type": "tool-call"}
    is_part = isinstance(record.get("type"), str) and kind_of(record) not in (None, "text")
    return record if is_part else None


def _as_record(record: Json, default_role: str | None, source: Origin) -> Json | None:
    """The same message with the native fields' names."""
    role = None if record.get("type") == "reasoning" else _role(record)  # LiteLLM gives reasoning a role
    if role is None and (part := _lone_part(record)):
        if kind_of(part) in ("call", "result"):
            return {"role": "assistant", "content": [part]}
        source.leave_out(str(kind_of(part)))
        return None
    if role is None and record.get("type") not in (None, "message"):
        source.leave_out(msg("items of type {type}", shown(record["type"])))
        return None
    if not (role := role or default_role):
        raise Malformed("a message has no role: {record}", shown(record))
    result = {name: value for name, value in record.items() if name not in _WIRE_DETAIL and value is not None}
    result |= {"role": role, "content": _content(record, source)}
    hidden = record.get("additional_kwargs") or {}
    for name in ("tool_calls", "function_call", "tool_call_id"):
        if isinstance(hidden, dict) and hidden.get(name) and not result.get(name):
            result[name] = hidden[name]
    if role == "tool":
        result.setdefault("tool_call_id", record.get("id"))
        result.setdefault("is_error", record.get("status") == "error")
    return _with_calls_from_text(result)


def _content(record: Json, source: Origin) -> Any:
    content = first(record, *_CONTENT_FIELDS)
    if isinstance(audio := record.get("audio"), dict):
        source.leave_out(msg("audio clips"))
        return content or audio.get("transcript")
    if content is None and record.keys().isdisjoint(
        (*_CONTENT_FIELDS, "tool_calls", "function_call", "refusal")
    ):
        raise Malformed("a message has no content: {record}", shown(record))
    return [_printed_call(part) or part for part in content] if isinstance(content, list) else content


def _printed_call(part: Any) -> Json | None:
    text = part.get("content") if isinstance(part, dict) else None
    if not isinstance(text, str) or not (call := _PRINTED_CALL.match(text)):
        return None
    arguments = re.sub(r"\\([\\'])", r"\1", call[1])
    return {"type": "tool_call", "id": call[2], "name": call[3], "arguments": arguments}


def _with_calls_from_text(record: Json) -> Json:
    """Some tracers write a list of OpenAI tool calls as the message's text."""
    text = record["content"]
    if record["role"] in ("assistant", "tool") and isinstance(text, str) and text.startswith('[{"'):
        calls = unquoted(text)
        if all(isinstance(call, dict) and "id" in call and "function" in call for call in calls):
            return {"role": "assistant", "content": "", "tool_calls": calls}
    return record
