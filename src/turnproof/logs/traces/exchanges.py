"""The request and response in a span, under whichever convention recorded them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from turnproof.dialog import Message, Tool
from turnproof.logs.source import Source
from turnproof.logs.traces.spans import PLAIN_INPUT_KEYS, PLAIN_OUTPUT_KEYS, Span
from turnproof.logs.traces.threads import Thread
from turnproof.messages import msg
from turnproof.wire.payloads import (
    CUT_OFF,
    Certainty,
    Payload,
    is_cut_off,
    read_request,
    read_response,
    recorded,
    system_text,
    with_system,
)
from turnproof.wire.tools import read_tools
from turnproof.wire.values import Json, as_list, as_text, first, unquoted

_INPUT_KEYS = ("gen_ai.input.messages", "gcp.vertex.agent.llm_request", "ai.prompt.messages", "ai.prompt")
_OUTPUT_KEYS = ("gen_ai.output.messages", "gcp.vertex.agent.llm_response")
_ENVELOPE_FIELDS = frozenset(
    {"completion", "choices", "generations", "finish_reason", "finishReason", "usage"}
)
_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")
_START_OF_MESSAGES = re.compile(r'\s*[\[{].{0,200}?"(?:role|parts)"\s*:', re.DOTALL)
_FILLER_SEGMENT = re.compile(r"\b(?:message|message_content|tool_call|tool)\.")


def _indexed(attributes: Json, prefix: str) -> list[Any]:
    """The list that was flattened into keys such as `llm.input_messages.0.message.role`."""
    root: Json = {}
    for key, value in attributes.items():
        if key.startswith(prefix) and key[len(prefix) : len(prefix) + 1].isdecimal():
            *path, last = _FILLER_SEGMENT.sub("", key[len(prefix) :]).split(".")[:10]
            node = root
            for segment in path:
                if not isinstance(node.get(segment), dict):
                    node[segment] = {}
                node = node[segment]
            node.setdefault(last, value)
    return list(_with_lists(root)) if root else []


def _with_lists(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    if node and all(key.isdecimal() for key in node):
        return [_with_lists(node[key]) for key in sorted(node, key=lambda key: (len(key), key))]
    return {key: _with_lists(value) for key, value in node.items()}


def _flat_messages(attributes: Json, role: str, *prefixes: str) -> list[Any]:
    items = next(filter(None, (_indexed(attributes, prefix) for prefix in prefixes)), [])
    return [
        {"role": role, **item, "content": first(item, "content", "contents")}
        if isinstance(item, dict)
        else item
        for item in items
    ]


def _event_messages(span: Span) -> tuple[list[Json], list[Json]]:
    """The older convention: an event for each message of the request, and `gen_ai.choice` for the answer."""
    listed = unquoted(span.attributes.get("events"))
    events = [*span.events, *((e["event.name"], e) for e in (listed if isinstance(listed, list) else ()))]
    history, answer = [], []
    for name, attributes in events:
        body = unquoted(attributes.get("gen_ai.event.content", attributes))
        if role := _MESSAGE_EVENT.fullmatch(name):
            history.append({"role": role[1], **body, "content": _parts_or_text(body.get("content"))})
        elif name == "gen_ai.choice":
            message = unquoted(body.get("message"))
            fields = (
                message if isinstance(message, dict) else {"content": _parts_or_text(body.get("message"))}
            )
            answer.append(
                {"role": "assistant", "content": None, "finish_reason": body.get("finish_reason"), **fields}
            )
    return history, answer


def _parts_or_text(value: Any) -> Any:
    return unquoted(value) if isinstance(value, str) and value.startswith("[{") else value


def _inputs(span: Span) -> Iterator[Any]:
    attributes = span.attributes
    yield from (recorded(attributes.get(key)) for key in _INPUT_KEYS)
    yield recorded(span.input)
    yield _flat_messages(attributes, "user", "llm.input_messages.", "gen_ai.prompt.")
    yield _event_messages(span)[0]
    yield from (recorded(attributes.get(key)) for key in PLAIN_INPUT_KEYS)


def _as_choices(messages: Any, span: Span) -> Any:
    """By the convention each output message is an alternative, but agents' spans also list their steps."""
    if not isinstance(messages, list) or len(messages) < 2:
        return messages
    are_answers = all(
        isinstance(each, dict) and each.get("role") in ("assistant", "model") for each in messages
    )
    return (
        {"choices": messages}
        if are_answers and (span.is_model or "tool_call" not in as_text(messages))
        else messages
    )


def _outputs(span: Span) -> Iterator[Any]:
    attributes = span.attributes
    yield from (_as_choices(recorded(attributes.get(key)), span) for key in _OUTPUT_KEYS)
    yield recorded(span.output)
    yield _flat_messages(attributes, "assistant", "llm.output_messages.")
    yield _as_choices(_flat_messages(attributes, "assistant", "gen_ai.completion."), span)
    yield _as_choices(_event_messages(span)[1], span)
    if (text := attributes.get("ai.response.text")) or attributes.get("ai.response.toolCalls"):
        yield {"role": "assistant", "content": text, "tool_calls": attributes.get("ai.response.toolCalls")}
    yield from (recorded(attributes.get(key)) for key in PLAIN_OUTPUT_KEYS)


def _best(values: Iterator[Any], read: Callable[[Any, Source], Payload], source: Source) -> Payload | None:
    """Tracers record the same thing in several ways, some only a printout. None if all are cut off."""
    best, best_left_out, system, is_broken = Payload(), {}, "", False
    tools: list[Tool] = []
    for value in values:
        if value is None or value == []:
            continue
        if isinstance(value, str) and _START_OF_MESSAGES.match(value):
            is_broken = True  # had it been whole, it would have been parsed
            continue
        with source.counting_apart() as left_out:
            payload = read(value, source)
        tools, system = tools + payload.tools, system or payload.system
        if payload.certainty > best.certainty:
            best, best_left_out = payload, dict(left_out)
        if best.certainty is Certainty.MESSAGES:
            break
    source.left_out.update(best_left_out)
    return None if is_broken and not best.messages else replace(best, tools=tools, system=system)


def _read_model_output(value: Any, source: Source) -> Payload:
    """A model's own JSON is its answer, whole, even if it has a field called "answer"."""
    payload = read_response(value, source)
    is_own_json = isinstance(value, list) or (isinstance(value, dict) and _ENVELOPE_FIELDS.isdisjoint(value))
    if is_own_json and Certainty.NOTHING < payload.certainty < Certainty.MESSAGES:
        return Payload([Message("assistant", as_text(value))], Certainty.GUESSED)
    return payload


def defined_tools(span: Span, source: Source) -> Iterator[Tool]:
    attributes = span.attributes
    for key in ("gen_ai.tool.definitions", "ai.prompt.tools", "tools"):
        yield from read_tools(attributes.get(key), source)
    flat = (item.get("json_schema", item) for item in _indexed(attributes, "llm.tools."))
    yield from read_tools([*flat, *_indexed(attributes, "llm.request.functions.")], source)
    if isinstance(parameters := unquoted(attributes.get("model_request_parameters")), dict):
        for key in ("function_tools", "output_tools"):
            yield from read_tools(as_list(parameters.get(key), key), source)


@dataclass
class Exchange:
    span: Span
    thread: Thread
    certainty: Certainty
    answer_certainty: Certainty


def read_exchange(span: Span, source: Source) -> Exchange | None:
    source.line = span.line
    with source.counting_apart() as left_out:
        request = _best(_inputs(span), read_request, source)
        response = _best(_outputs(span), _read_model_output if span.is_model else read_response, source)
        defined = list(defined_tools(span, source))
        system = system_text(unquoted(span.attributes.get("gen_ai.system_instructions")), source)
    if request is None or response is None:
        source.leave_out(
            msg("spans whose messages are broken JSON, as after a limit on an attribute's length")
        )
        return None
    if not request.messages and not response.messages:
        return None
    if _ended_early(span) and all(message.scored for message in response.messages):
        response.messages = [replace(m, scored=m.role != "assistant") for m in response.messages]
        left_out[CUT_OFF] += 1
    tools = [*response.tools, *request.tools, *defined]
    history = with_system(request.messages, system or request.system or response.system)
    if history and history[-1].role == "user":
        history = [*history[:-1], _at(history[-1], span.start)]
    thread = Thread(history, [_at(message, span.end) for message in response.messages], tools)
    thread.left_out = left_out
    return Exchange(span, thread, request.certainty, response.certainty)


def _ended_early(span: Span) -> bool:
    keys = ("gen_ai.response.finish_reasons", "llm.finish_reason", "ai.response.finishReason")
    reasons = unquoted(first(span.attributes, *keys)) or None
    listed = reasons if isinstance(reasons, list) else [reasons]
    return span.is_model and all(is_cut_off({"finish_reason": reason}) for reason in listed)


def _at(message: Message, time: datetime | None) -> Message:
    return replace(message, timestamp=time.isoformat()) if time else message
