"""Definitions for a log that has calls and none. Without any, a model cannot call a tool."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from turnproof.compare.tool_calls import read_arguments
from turnproof.dialog import Dialog, Tool

_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}


def derive_tools(dialogs: Sequence[Dialog]) -> tuple[Tool, ...]:
    """From all the dialogs at once, so that the list does not tell the agent what one of them needs."""
    seen: dict[str, list[Any]] = defaultdict(list)
    for dialog in dialogs:
        samples = (m for message in dialog.messages for sample in message.samples for m in sample)
        for call in (call for message in (*dialog.messages, *samples) for call in message.tool_calls):
            arguments = seen[call.name]
            with suppress(ValueError):
                arguments.append(read_arguments(call))
    return tuple(Tool(name, parameters=_schema(seen[name] or [{}])) for name in sorted(seen))


def _schema(examples: Sequence[Any]) -> dict[str, Any]:
    examples = [example for example in examples if example is not None]
    types = {_TYPES[type(example)] for example in examples}
    if len(types) != 1:
        return {}
    schema: dict[str, Any] = {"type": types.pop()}
    if schema["type"] == "array":
        schema["items"] = _schema([item for example in examples for item in example])
    elif schema["type"] == "object":
        names = dict.fromkeys(name for example in examples for name in example)
        schema["properties"] = {name: _schema([each.get(name) for each in examples]) for name in names}
        schema["required"] = [name for name in names if all(each.get(name) is not None for each in examples)]
    return schema
