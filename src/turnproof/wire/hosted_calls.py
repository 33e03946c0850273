"""Calls that the Responses API makes itself, and writes as one item with their result."""

from collections.abc import Iterable, Iterator
from typing import Any


def with_results_apart(items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        if not isinstance(item, dict) or item.get("type") != "mcp_call":
            yield item
            continue
        call_id, error = item.get("id"), item.get("error")
        yield {
            "type": "function_call",
            "call_id": call_id,
            "name": item.get("name"),
            "arguments": item.get("arguments"),
        }
        yield {
            "type": "function_call_output",
            "call_id": call_id,
            "output": error or item.get("output"),
            "is_error": bool(error),
        }
