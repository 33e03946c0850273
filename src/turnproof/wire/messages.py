"""One message from JSON and back."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from turnproof.dialog import Message, Sample, ToolCall, final_text
from turnproof.messages import msg
from turnproof.wire.origin import Origin
from turnproof.wire.parts import REASONING, Content, kind_of, read_content, result_text
from turnproof.wire.reasoning import without_reasoning
from turnproof.wire.roles import SPEAKER, as_role
from turnproof.wire.tools import call_to_json, read_call
from turnproof.wire.values import (
    Json,
    Malformed,
    as_flag,
    as_list,
    as_object,
    as_text,
    as_whole_number,
    shown,
    unquoted,
)

_NO_METADATA = Message("user").metadata
_USUAL_FIELDS = frozenset({"dialog_id", "turn_id", "role", "content"})
_STAND_INS_FOR_CONTENT = ("tool_calls", "function_call", "refusal", "error")
OWN_FIELDS = _USUAL_FIELDS | {
    *_STAND_INS_FOR_CONTENT,
    *("tool_call_id", "name", "timestamp", "also", "varies", "scored", "is_error"),
    *("tools", "dialog_metadata", "repeated"),
}
RARE_FIELDS = (OWN_FIELDS | {"samples"}) - _USUAL_FIELDS - {"timestamp"}


def read_message(record: Json, source: Origin) -> list[Message]:
    """Usually one message; more when its parts hold tool results, and none when its role is skipped."""
    kind = source.roles.kind(record.get("role"))
    turn_id = as_whole_number(record.get("turn_id"), "turn_id")
    text = record.get("content")
    if type(text) is str and kind in ("user", "assistant") and RARE_FIELDS.isdisjoint(record):  # most lines
        text = _answer(text, source) if kind == "assistant" else text
        if record.keys() <= _USUAL_FIELDS:
            return [Message(as_role(kind), text, turn_id)]
        time = as_text(record.get("timestamp"))
        metadata = {name: value for name, value in record.items() if name not in OWN_FIELDS} or _NO_METADATA
        return [Message(as_role(kind), text, turn_id, timestamp=time or None, metadata=metadata)]
    if kind == "skip":
        source.leave_out(msg("messages from {role}", shown(record["role"])))
        return []
    if "content" not in record and not any(record.get(name) for name in _STAND_INS_FOR_CONTENT):
        raise Malformed("content is missing")
    content = _content(record, kind, source)
    message = _message(record, kind, turn_id, content, source)
    results = [replace(result, turn_id=turn_id, timestamp=message.timestamp) for result in content.results]
    if results and not (message.content or message.tool_calls):
        return results
    return [message, *results] if message.tool_calls else [*results, message]


def _content(record: Json, kind: str, source: Origin) -> Content:
    value = record.get("content")
    if kind != "tool" or (isinstance(value, list) and any(kind_of(part) == "result" for part in value)):
        return read_content(value, source)
    return Content([result_text(value, source)])


def _message(record: Json, kind: str, turn_id: int | None, content: Content, source: Origin) -> Message:
    role = as_role(kind)
    text = content.text or as_text(record.get("refusal"))
    calls = (*content.calls,) if content.calls and not record.get("tool_calls") else _calls(record)
    if calls and role != "assistant":
        raise Malformed("only the assistant can make tool calls, and this message's role is {role}", role)
    metadata = {name: value for name, value in record.items() if name not in OWN_FIELDS}
    samples: tuple[Sample, ...] = ()
    if role == "assistant" and "samples" in metadata:
        with suppress(Malformed):  # in any other shape, the field is the log's own
            if samples := read_samples(metadata["samples"], source.roles.given):
                del metadata["samples"]
    scored = kind == role
    if record.get("scored") is not None:
        scored = as_flag(record["scored"], "scored")
    elif not scored:
        metadata[SPEAKER] = kind
    return Message(
        role,
        _answer(text, source) if role == "assistant" else text,
        turn_id,
        calls,
        tool_call_id=as_text(record.get("tool_call_id")) or None,
        name=as_text(record.get("name")) or None,
        timestamp=as_text(record.get("timestamp")) or None,
        also=_texts(record.get("also"), "also"),
        varies=_texts(record.get("varies"), "varies"),
        scored=scored,
        error=_error(record, text),
        metadata=metadata or _NO_METADATA,
        samples=samples,
    )


def read_samples(value: Any, roles: Mapping[str, str] | None = None) -> tuple[Sample, ...]:
    """`roles` are the names that `--roles` gave."""
    samples = []
    for number, item in enumerate(as_list(value, "samples"), start=1):
        try:
            samples.append(_sample(item, roles or {}))
        except Malformed as cause:
            raise Malformed("entry {number} of samples: {cause}", number, cause) from None
    return tuple(samples)


def _sample(item: Any, roles: Mapping[str, str]) -> Sample:
    if isinstance(item, str):
        messages = [Message("assistant", without_reasoning(item))]
    elif isinstance(item, list):
        source = Origin("samples")  # the roles met here must not decide who answers in the log
        source.roles.given.update(roles)
        messages = [m for each in item for m in read_message(as_object(each, msg("a message")), source)]
    else:
        raise Malformed("write it as a text or a list of messages, not {item}", shown(item))
    for message in messages:
        if message.role not in ("assistant", "tool") or not message.scored or message.samples:
            raise Malformed("it may hold only the assistant's messages and tool results, without samples")
        if message.role == "assistant" and message.error:
            raise Malformed("it is an error, not an answer")
    if not any(m.role == "assistant" and (m.content.strip() or m.tool_calls) for m in messages):
        raise Malformed("it has neither a text nor a tool call")
    return tuple(messages)


def sample_to_json(sample: Sample) -> str | list[Json]:
    if any(message.tool_calls or message.role == "tool" for message in sample):
        return [message_to_json(message) for message in sample]
    return final_text(sample)


def _answer(text: str, source: Origin) -> str:
    answer = without_reasoning(text)
    if answer is not text:
        source.leave_out(REASONING)
    return answer


def _calls(record: Json) -> tuple[ToolCall, ...]:
    calls = as_list(record.get("tool_calls"), "tool_calls")
    if not calls and record.get("function_call"):
        calls = [unquoted(record["function_call"])]
    return tuple(map(read_call, calls))


def _texts(value: Any, what: str) -> tuple[str, ...]:
    texts = [value] if isinstance(value, str) and value else as_list(value, what)
    if not all(isinstance(text, str) for text in texts):
        raise Malformed("{what} must be a list of texts, not {value}", what, shown(value))
    return tuple(texts)


def _error(record: Json, text: str) -> str | None:
    error = record.get("error")
    if error and error is not True:
        return as_text(error)
    if error or (record.get("is_error") is not None and as_flag(record["is_error"], "is_error")):
        return text or "failed"
    return None


def message_to_json(message: Message) -> Json:
    """The native fields that are set, then the metadata."""
    record: Json = {} if message.turn_id is None else {"turn_id": message.turn_id}
    record["role"] = message.role
    record["content"] = message.content
    if message.tool_calls:
        record["tool_calls"] = [call_to_json(call) for call in message.tool_calls]
    for name in ("tool_call_id", "name", "timestamp", "error", "also", "varies"):
        if value := getattr(message, name):
            record[name] = list(value) if isinstance(value, tuple) else value
    if message.samples:
        record["samples"] = [sample_to_json(sample) for sample in message.samples]
    if not message.scored:
        record["scored"] = False
    for name, value in message.metadata.items():
        if name not in OWN_FIELDS:
            record["own_samples" if name == "samples" and message.samples else name] = value
    return record
