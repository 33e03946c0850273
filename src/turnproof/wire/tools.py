"""Tool definitions and calls, in the spellings of the model APIs and agent frameworks."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from turnproof.dialog import Tool, ToolCall
from turnproof.messages import msg
from turnproof.wire.origin import Origin
from turnproof.wire.values import Json, Malformed, as_list, as_object, as_text, first, shown, unquoted

_SCHEMA_FIELDS = (
    "parameters",
    "input_schema",
    "inputSchema",
    "parameters_json_schema",
    "params_json_schema",
    "parametersJsonSchema",
)


def call_id(record: Json) -> str:
    return as_text(first(record, "call_id", "tool_call_id", "tool_use_id", "toolCallId", "toolUseId", "id"))


def tool_name(record: Json) -> str:
    return as_text(first(record, "name", "toolName", "tool_name"))


def read_call(value: Any) -> ToolCall:
    record = as_object(value, msg("a tool call"))
    function = first(record, "function", "custom")
    function = function if isinstance(function, dict) else record
    if not (name := tool_name(function)):
        raise Malformed("a tool call has no name: {record}", shown(record))
    arguments = first(function, "arguments", "args", "input", "tool_input", "parameters")
    return ToolCall(call_id(record), name, "{}" if arguments is None else as_text(arguments))


def read_tools(value: Any, source: Origin) -> tuple[Tool, ...]:
    return tuple(tool for item in as_list(value, "tools") for tool in _definitions(item, source))


def _definitions(value: Any, source: Origin) -> Iterator[Tool]:
    record = unquoted(value)
    record = {"name": record} if isinstance(record, str) else as_object(record, msg("a tool's definition"))
    if group := first(record, "function_declarations", "functionDeclarations"):
        for tool in read_tools(group, source):
            yield replace(tool, parameters=_as_json_schema(tool.parameters))
        return
    function = as_object(first(record, "function", "custom", "toolSpec") or record, msg("a tool's function"))
    schema = unquoted(first(function, *_SCHEMA_FIELDS))
    # Gemini names a built-in tool by its only filled field, as in {"google_search": {}}.
    is_keyed = not tool_name(function) and {type(value) for value in record.values()} - {type(None)} == {dict}
    is_typed = record.get("type", "function") not in ("function", "custom")
    if schema is None and (is_typed or (is_keyed and function is record)):
        source.leave_out(msg("definitions of the provider's built-in tools"))
    elif name := tool_name(function):
        parameters = as_object(schema or {}, msg("the parameters of {name}", shown(name)))
        yield Tool(name, as_text(function.get("description")), parameters)
    else:
        raise Malformed("a tool's definition has no name: {record}", shown(record))


def _as_json_schema(node: Any) -> Any:
    """Gemini writes types in capitals and unset keywords as null, which a JSON Schema validator refuses."""
    if isinstance(node, list):
        return [_as_json_schema(item) for item in node]
    if not isinstance(node, dict):
        return node
    return {
        name: value.lower() if name == "type" and isinstance(value, str) else _as_json_schema(value)
        for name, value in node.items()
        if value is not None
    }


def call_to_json(call: ToolCall) -> Json:
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}


def tool_to_json(tool: Tool) -> Json:
    function = {"name": tool.name, "description": tool.description, "parameters": dict(tool.parameters)}
    return {"type": "function", "function": function}
