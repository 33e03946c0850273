"""Messages and tools as OpenAI's chat format writes them. HTTP and Python agents both use it."""

import json
from collections.abc import Mapping
from typing import Any

from turnproof.agents.protocol import Usage
from turnproof.dialog import Message, Tool, ToolCall

Json = dict[str, Any]

# DeepSeek, OpenRouter and GigaChat want these back with a call, to go on from its result.
_REASONING_FIELDS = ("reasoning_content", "reasoning_details", "functions_state_id")
_TEXT_PARTS = ("text", "output_text", "refusal")


def to_chat(message: Message) -> Json:
    written: Json = {"role": message.role, "content": message.content}
    if message.role == "tool":
        written["tool_call_id"] = message.tool_call_id
    elif message.tool_calls:
        # Gemini signs each call, and wants the signature back.
        extras = message.metadata.get("_call_extras") or [{}] * len(message.tool_calls)
        written["content"] = message.content or None
        written["tool_calls"] = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}, **extra}
            for c, extra in zip(message.tool_calls, extras, strict=True)
        ]
        written.update(message.metadata.get("_reasoning_fields", ()))
    return written


def from_chat(written: Mapping[str, Any]) -> Message:
    if written.get("role") in ("tool", "function"):
        content = written.get("content")
        text = text_of(content) if _is_parts(content) else json_text(content)
        return Message("tool", text, tool_call_id=written.get("tool_call_id"), name=written.get("name"))
    text = text_of(written.get("content") or written.get("refusal"))
    calls = written.get("tool_calls") or ([written["function_call"]] if written.get("function_call") else [])
    if not calls:
        return Message("assistant", text)
    private = {
        "_reasoning_fields": {name: written[name] for name in _REASONING_FIELDS if written.get(name)},
        "_call_extras": [{k: v for k, v in call.items() if k == "extra_content" and v} for call in calls],
    }
    return Message("assistant", text, tool_calls=tuple(map(_call, calls)), metadata=private)


def _call(written: Mapping[str, Any]) -> ToolCall:
    function = written.get("function") or written
    # LangChain calls them `args`.
    arguments = function.get("arguments", function.get("args"))
    return ToolCall(str(written.get("id") or ""), str(function["name"]), json_text(arguments or {}))


def _is_parts(content: Any) -> bool:
    return (
        isinstance(content, list)
        and bool(content)
        and all(isinstance(part, dict) and part.get("type") in _TEXT_PARTS for part in content)
    )


def text_of(content: Any) -> str:
    """Content is a string, nothing, or a list of parts, of which thinking and images are left out."""
    if content is None or isinstance(content, str):
        return content or ""
    if not isinstance(content, list):
        raise TypeError(f"the content is {type(content).__name__}, not text")
    return "".join(
        part if isinstance(part, str) else part.get("text") or part.get("refusal") or ""
        for part in content
        if isinstance(part, str) or part.get("type", "text") in _TEXT_PARTS
    )


def json_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def json_object(text: str, key: str) -> Json:
    """For APIs that take only an object where a log may hold anything: that goes under `key`."""
    try:
        value = json.loads(text)
    except ValueError:
        value = text
    return value if isinstance(value, dict) else {key: value}


def merged(base: Mapping[str, Any], extra: Mapping[str, Any]) -> Json:
    """`extra` wins, but where both hold a mapping, the two are merged in turn."""
    shared = (key for key in extra if isinstance(base.get(key), dict) and isinstance(extra[key], dict))
    return {**base, **extra, **{key: merged(base[key], extra[key]) for key in shared}}


def tool_schema(tool: Tool) -> Json:
    return dict(tool.parameters) or {"type": "object", "properties": {}}


def function_of(tool: Tool) -> Json:
    return {"name": tool.name, "description": tool.description, "parameters": tool_schema(tool)}


def tool_to_chat(tool: Tool) -> Json:
    return {"type": "function", "function": function_of(tool)}


def usage_of(usage: Mapping[str, Any] | None) -> Usage:
    usage = usage or {}
    return Usage(
        int(usage.get("prompt_tokens") or usage.get("input_tokens") or 0),
        int(usage.get("completion_tokens") or usage.get("output_tokens") or 0),
    )
