"""Anthropic Messages: conversations, batch files, or logged requests with their responses."""

from turnproof.logs.formats.chats import read_chats, sample_items, sample_requests
from turnproof.logs.source import Format, Source

_BLOCK_TYPES = ("tool_use", "tool_result", "thinking", "image", "document")


def _recognises(source: Source) -> bool:
    if any("system" in request and "messages" in request for request in sample_requests(source)):
        return True
    contents = (item.get("content") for item in sample_items(source, "messages"))
    blocks = (block for content in contents if isinstance(content, list) for block in content)
    return any(isinstance(block, dict) and block.get("type") in _BLOCK_TYPES for block in blocks)


FORMAT = Format(_recognises, read_chats)
