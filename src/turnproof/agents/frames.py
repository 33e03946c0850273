"""A service's stream as JSON objects, whether it is framed as events, JSON lines or AI SDK 4 parts."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from turnproof.agents.endings import is_unfinished
from turnproof.agents.http_body import AI_SDK_PART, Event, cut_short, raise_if_error_event
from turnproof.wire.values import Json

_FIRST_EVENT = rb"(?:(?:id|retry|):.*+\s++)*+(?:data|event):"
_FIRST_JSON_LINES = rb'\[?\{".*[}\]]\r?\n\s*+[{\[]'
_FIRST_FRAMES = re.compile(b"|".join([_FIRST_EVENT, _FIRST_JSON_LINES, AI_SDK_PART.pattern]))
#: AI SDK 4's parts, as the events that later versions send for them.
_AI_SDK_EVENTS: dict[bytes, Callable[[Any], Json]] = {
    b"0": lambda text: {"type": "text-delta", "delta": text, "data": text},
    b"3": lambda text: {"type": "error", "errorText": text},
    b"9": lambda call: {**call, "type": "tool-input-available", "input": call.get("args")},
    b"a": lambda result: {**result, "type": "tool-output-available", "output": result.get("result")},
    b"d": lambda fields: {**fields, "type": "finish"},
    b"e": lambda fields: {**fields, "type": "finish-step"},
    b"f": lambda fields: {**fields, "type": "start-step"},
}


def looks_framed(body: bytes, content_type: str) -> bool:
    """Many servers call their stream `application/json` or `text/plain`."""
    return bool(re.search("ndjson|jsonl|json-?lines", content_type) or _FIRST_FRAMES.match(body.lstrip()))


@dataclass(frozen=True, slots=True)
class Frame:
    name: str
    text: str
    #: The object, array or string that the text stands for in JSON, if any.
    value: Json | list[Any] | str | None
    #: False if the stream stops inside it. JSON that parses is whole without a line break after it.
    is_whole: bool

    def body(self, *, plain: bool = False) -> Json:
        """What the paths search. Anything but an object goes under `data`."""
        if isinstance(self.value, dict):
            return {"event": self.name, **self.value}
        has_objects = isinstance(self.value, list) and any(isinstance(item, dict) for item in self.value)
        is_text = self.value is None or (plain and not has_objects)
        return {"event": self.name, "data": self.text if is_text else self.value}


def read_frame(event: Event) -> Frame:
    is_part = AI_SDK_PART.match(event.data)
    try:
        value = orjson.loads(event.data[2:] if is_part else event.data)
    except orjson.JSONDecodeError:
        if is_part or event.data.startswith((b'{"', b'[{"')) or not event.is_data:
            raise cut_short() from None
        value = None
    if is_part:
        value = _AI_SDK_EVENTS.get(event.data[:1], lambda _: {})(value)
    raise_if_error_event(value)
    structured = isinstance(value, dict | list | str)
    text = event.data.decode()
    return Frame(event.name or "message", text, value if structured else None, structured or event.is_ended)


def bodies(frames: Sequence[Frame], *, last_is_mark: bool) -> list[Json]:
    """`"Track"` is a JSON string among JSON strings, and a quoted word among plain words."""
    said = [frame for frame in (frames[:-1] if last_is_mark else frames) if frame.text]
    words = [frame for frame in said if frame.value is None]
    if len(said) > 1 and words == said[-1:] and words[0].text.startswith('"'):
        raise cut_short()  # inside the last JSON string
    plain = {frame.name for frame in words}
    return [frame.body(plain=frame.name in plain) for frame in frames]


def promises_more(frames: Sequence[Frame]) -> bool:
    """Whether the last event is half of one, or says itself that the answer goes on."""
    return any(not frame.is_whole or is_unfinished(frame.value) for frame in frames[-1:])


def lacks_its_finish(frames: Sequence[Frame]) -> bool:
    """An AI SDK stream that begins a step also says that it has finished."""
    kinds = [frame.value.get("type") for frame in frames if isinstance(frame.value, dict)]
    return "start-step" in kinds and "finish" not in kinds
