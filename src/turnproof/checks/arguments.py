"""Matching a call's arguments, for mock cases and for checks."""

import json
from typing import Any

from turnproof.compare import values
from turnproof.dialog import ToolCall


def arguments_of(call: ToolCall) -> dict[str, Any] | None:
    """None unless they are a JSON object. Some servers write an empty string for no arguments."""
    try:
        arguments = values.parse(call.arguments) if call.arguments.strip() else {}
    except ValueError:
        return None
    return arguments if isinstance(arguments, dict) else None


def includes(actual: Any, wanted: Any) -> bool:
    """Objects by subset at any depth, lists item by item."""
    if isinstance(wanted, dict):
        return isinstance(actual, dict) and all(
            key in actual and includes(actual[key], value) for key, value in wanted.items()
        )
    if isinstance(wanted, list):
        return isinstance(actual, list) and len(actual) == len(wanted) and all(map(includes, actual, wanted))
    if isinstance(actual, bool) or isinstance(wanted, bool):  # in Python, True == 1
        return actual is wanted
    # Whether 4471 was typed in quotes says nothing about the order that is meant.
    return bool(actual == wanted) or _spells(actual, wanted) or _spells(wanted, actual)


def _spells(text: Any, number: Any) -> bool:
    return isinstance(number, int | float) and text == json.dumps(number)
