"""OpenAI Responses: lists of items, or logged requests with their responses."""

from turnproof.logs.formats.chats import read_chats, sample_items, sample_requests
from turnproof.logs.source import Format, Source

_ITEM_TYPES = ("message", "function_call", "function_call_output", "reasoning")


def _recognises(source: Source) -> bool:
    requests = [request for request in sample_requests(source) if "input" in request]
    return (
        bool(sample_items(source, "input", "items", "output"))
        or any("request" in source.head or "model" in each or "instructions" in each for each in requests)
        or any(item.get("type") in _ITEM_TYPES for item in sample_items(source, "messages"))
    )


FORMAT = Format(_recognises, read_chats)
