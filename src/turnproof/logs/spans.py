"""A span of a trace, and the request and response in it, under whichever convention recorded them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from turnproof.dialog import Message, Tool
from turnproof.logs.payloads import (
    Certainty,
    Payload,
    read_request,
    read_response,
    recorded,
    system_text,
    with_system,
)
from turnproof.logs.source import Source
from turnproof.logs.threads import Thread
from turnproof.logs.times import Clock
from turnproof.logs.tools import read_tools
from turnproof.logs.values import Json, as_list, as_text, first, unquoted

_MODEL_OPERATIONS = ("chat", "generate_content", "text_completion", "completion", "llm")
_MODEL_SIGNS = ("gen_ai.request.model", "gen_ai.input.messages", "gen_ai.prompt.0.role", "gen_ai.system")
_SESSION_KEYS = (
    *("gen_ai.conversation.id", "session.id", "langfuse.session.id", "gcp.vertex.agent.session_id"),
    *("traceloop.association.properties.session_id", "thread_id"),
)
_INPUT_KEYS = ("gen_ai.input.messages", "gcp.vertex.agent.llm_request", "ai.prompt.messages", "ai.prompt")
_OUTPUT_KEYS = ("gen_ai.output.messages", "gcp.vertex.agent.llm_response")
_PLAIN_INPUT_KEYS = ("input.value", "gen_ai.prompt", "traceloop.entity.input", "langfuse.observation.input")
_PLAIN_OUTPUT_KEYS = (
    "output.value",
    "gen_ai.completion",
    "traceloop.entity.output",
    "langfuse.observation.output",
)
_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")
_FILLER_SEGMENT = re.compile(r"\b(?:message|message_content|tool_call|tool)\.")


@dataclass
class Span:
    id: str
    parent: str | None
    trace: str
    name: str
    start: datetime | None
    end: datetime | None
    attributes: Json = field(default_factory=dict)
    #: Names and attributes, in order.
    events: list[tuple[str, Json]] = field(default_factory=list)
    #: Where the tracer has already picked these out of the attributes.
    input: Any = None
    output: Any = None
    operation: str | None = None
    session: str | None = None
    error: str | None = None
    line: int | None = None

    def __post_init__(self) -> None:
        for _, attributes in self.events:
            self.attributes |= {k: v for k, v in attributes.items() if k.startswith("gen_ai.")}
        self.session = self.session or as_text(first(self.attributes, *_SESSION_KEYS)) or None
        kinds = (
            "gen_ai.operation.name",
            "openinference.span.kind",
            "traceloop.span.kind",
            "llm.request.type",
        )
        self.operation = as_text(self.operation or first(self.attributes, *kinds)).lower()

    @property
    def is_tool(self) -> bool:
        return self.operation in ("execute_tool", "tool") or (
            not self.operation and self.tool_name != self.name
        )

    @property
    def is_model(self) -> bool:
        if self.operation:
            return self.operation in _MODEL_OPERATIONS
        return first(self.attributes, *_MODEL_SIGNS) is not None

    @property
    def tool_name(self) -> str:
        return as_text(
            first(self.attributes, "gen_ai.tool.name", "tool.name", "ai.toolCall.name") or self.name
        )

    @property
    def call_id(self) -> str:
        return as_text(first(self.attributes, "gen_ai.tool.call.id", "tool.id", "ai.toolCall.id"))

    @property
    def arguments(self) -> str:
        keys = ("gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "ai.toolCall.args")
        values = (first(self.attributes, *keys, "tool_arguments", *_PLAIN_INPUT_KEYS), self.input)
        value = recorded(next((each for each in values if each is not None), {}))
        is_wrapped = isinstance(value, dict) and list(value) == ["input"] and isinstance(value["input"], dict)
        return as_text(value["input"] if is_wrapped else value)

    @property
    def result(self) -> Message | None:
        keys = ("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "ai.toolCall.result")
        value = first(self.attributes, *keys, "tool_response", *_PLAIN_OUTPUT_KEYS)
        value = self.output if value is None else value
        if value is None and not self.error:
            return None
        return Message("tool", as_text(value) or as_text(self.error), error=self.error)


def span_time(value: Any) -> datetime | None:
    if isinstance(value, list) and len(value) == 2:  # the JavaScript SDK's [seconds, nanoseconds]
        value = f"{value[0]}.{value[1]:0>9}"
    if isinstance(value, int | float) or (isinstance(value, str) and value.isdecimal()):
        value = None if len(str(value)) < 9 else value  # too small to be a date, so the file's order holds
    return Clock().instant(as_text(value)) if value else None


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
            answer.append({"role": "assistant", "content": None, **fields})
    return history, answer


def _parts_or_text(value: Any) -> Any:
    return unquoted(value) if isinstance(value, str) and value.startswith("[{") else value


def _inputs(span: Span) -> Iterator[Any]:
    attributes = span.attributes
    yield from (recorded(attributes.get(key)) for key in _INPUT_KEYS)
    yield recorded(span.input)
    yield _flat_messages(attributes, "user", "llm.input_messages.", "gen_ai.prompt.")
    yield _event_messages(span)[0]
    yield from (recorded(attributes.get(key)) for key in _PLAIN_INPUT_KEYS)


def _outputs(span: Span) -> Iterator[Any]:
    attributes = span.attributes
    yield from (recorded(attributes.get(key)) for key in _OUTPUT_KEYS)
    yield recorded(span.output)
    yield _flat_messages(attributes, "assistant", "llm.output_messages.", "gen_ai.completion.")
    yield _event_messages(span)[1]
    if (text := attributes.get("ai.response.text")) or attributes.get("ai.response.toolCalls"):
        yield {"role": "assistant", "content": text, "tool_calls": attributes.get("ai.response.toolCalls")}
    yield from (recorded(attributes.get(key)) for key in _PLAIN_OUTPUT_KEYS)


def _best(values: Iterator[Any], read: Callable[[Any, Source], Payload], source: Source) -> Payload:
    """Tracers record the same thing in several ways, of which some are only a printout."""
    best, best_left_out, system = Payload(), {}, ""
    tools: list[Tool] = []
    for value in values:
        if value is None or value == []:
            continue
        with source.counting_apart() as left_out:
            payload = read(value, source)
        tools, system = tools + payload.tools, system or payload.system
        if payload.certainty > best.certainty:
            best, best_left_out = payload, dict(left_out)
        if best.certainty is Certainty.MESSAGES:
            break
    source.left_out.update(best_left_out)
    return replace(best, tools=tools, system=system)


def _read_output(value: Any, source: Source, is_model: bool) -> Payload:
    payload = read_response(value, source)
    if is_model and payload.certainty is Certainty.GUESSED and isinstance(value, dict):
        # A model's own JSON is its answer, whole, even if it has a field called "answer".
        is_envelope = not value.keys().isdisjoint(("completion", "choices", "finish_reason", "finishReason"))
        return payload if is_envelope else Payload([Message("assistant", as_text(value))], Certainty.GUESSED)
    return payload


def _defined_tools(span: Span, source: Source) -> Iterator[Tool]:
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
        response = _best(_outputs(span), lambda value, _: _read_output(value, source, span.is_model), source)
        tools = [*response.tools, *request.tools, *_defined_tools(span, source)]
        system = system_text(unquoted(span.attributes.get("gen_ai.system_instructions")), source)
    if not request.messages and not response.messages:
        return None
    history = with_system(request.messages, system or request.system or response.system)
    if history and history[-1].role == "user":
        history = [*history[:-1], _at(history[-1], span.start)]
    thread = Thread(history, [_at(message, span.end) for message in response.messages], tools)
    thread.left_out = left_out
    return Exchange(span, thread, request.certainty, response.certainty)


def _at(message: Message, time: datetime | None) -> Message:
    return replace(message, timestamp=time.isoformat()) if time else message
