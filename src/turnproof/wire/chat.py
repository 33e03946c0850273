"""Writing messages and tools in OpenAI's chat format, on which most other requests build."""

import json
from typing import Any

from turnproof.dialog import Message, Tool
from turnproof.wire.tools import call_to_json
from turnproof.wire.values import Json

_encode = json.JSONEncoder(ensure_ascii=False, default=str).encode


def to_chat(message: Message) -> Json:
    written: Json = {"role": message.role, "content": message.content}
    if message.role == "tool":
        written["tool_call_id"] = message.tool_call_id
    elif message.tool_calls:
        # Gemini signs each call, and wants the signature back.
        extras = message.metadata.get("_call_extras") or [{}] * len(message.tool_calls)
        written["content"] = message.content or None
        written["tool_calls"] = [
            call_to_json(c) | extra for c, extra in zip(message.tool_calls, extras, strict=True)
        ]
    written.update(message.metadata.get("_reasoning_fields", ()))
    return written


def json_text(value: Any) -> str:
    return value if isinstance(value, str) else _encode(value)


def json_object(text: str, key: str) -> Json:
    """For APIs that take only an object where a log may hold anything: that goes under `key`."""
    try:
        value = json.loads(text)
    except ValueError:
        value = text
    return value if isinstance(value, dict) else {key: value}


def tool_schema(tool: Tool) -> Json:
    return dict(tool.parameters) or {"type": "object", "properties": {}}


def function_of(tool: Tool) -> Json:
    return {"name": tool.name, "description": tool.description, "parameters": tool_schema(tool)}


def tool_to_chat(tool: Tool) -> Json:
    return {"type": "function", "function": function_of(tool)}
