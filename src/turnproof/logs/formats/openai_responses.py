"""OpenAI Responses: lists of items, or logged requests with their responses."""

from turnproof.logs.formats.chats import read_chats, sample_items, sample_requests
from turnproof.logs.source import Format, Source

_ITEM_TYPES = ("message", "function_call", "function_call_output", "reasoning")


def _recognises(source: Source) -> bool:
    if sample_items(source, "input", "items", "output"):
        return True
    if any(
        "input" in request and not request.keys().isdisjoint(("model", "instructions"))
        for request in sample_requests(source)
    ):
        return True
    is_exchange = "request" in source.head and any("input" in request for request in sample_requests(source))
    return is_exchange or any(item.get("type") in _ITEM_TYPES for item in sample_items(source, "messages"))


FORMAT = Format(_recognises, read_chats)
