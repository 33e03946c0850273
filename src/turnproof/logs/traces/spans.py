"""A span of a trace, whichever tool exported it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from turnproof.dialog import Message
from turnproof.logs.times import Clock
from turnproof.wire.payloads import recorded
from turnproof.wire.values import Json, as_text, first

_MODEL_OPERATIONS = ("chat", "generate_content", "text_completion", "completion", "llm")
_MODEL_SIGNS = ("gen_ai.request.model", "gen_ai.input.messages", "gen_ai.prompt.0.role", "gen_ai.system")
_SESSION_KEYS = (
    *("gen_ai.conversation.id", "session.id", "langfuse.session.id", "gcp.vertex.agent.session_id"),
    *("traceloop.association.properties.session_id", "thread_id"),
)
PLAIN_INPUT_KEYS = ("input.value", "gen_ai.prompt", "traceloop.entity.input", "langfuse.observation.input")
PLAIN_OUTPUT_KEYS = (
    "output.value",
    "gen_ai.completion",
    "traceloop.entity.output",
    "langfuse.observation.output",
)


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
        values = (first(self.attributes, *keys, "tool_arguments", *PLAIN_INPUT_KEYS), self.input)
        value = recorded(next((each for each in values if each is not None), {}))
        is_wrapped = isinstance(value, dict) and list(value) == ["input"] and isinstance(value["input"], dict)
        return as_text(value["input"] if is_wrapped else value)

    @property
    def result(self) -> Message | None:
        keys = ("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "ai.toolCall.result")
        value = first(self.attributes, *keys, "tool_response", *PLAIN_OUTPUT_KEYS)
        value = self.output if value is None else value
        if value is None and not self.error:
            return None
        return Message("tool", as_text(value) or as_text(self.error), error=self.error)


def span_time(value: Any) -> datetime | None:
    if isinstance(value, list) and len(value) == 2:  # the JavaScript SDK's [seconds, nanoseconds]
        value = f"{value[0]}.{value[1]:0>9}"
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int | float) or (isinstance(value, str) and value.isdecimal()):
        value = None if len(str(value)) < 9 else value  # too small to be a date, so the file's order holds
    return Clock().instant(as_text(value)) if value else None
