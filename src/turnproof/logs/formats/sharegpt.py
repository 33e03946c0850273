"""ShareGPT: {"conversations": [{"from": ..., "value": ...}]}, with the usual spellings of tool calls."""

import re
from collections.abc import Iterator
from typing import Any

from turnproof.dialog import Dialog
from turnproof.logs.formats.chats import read_records, sample_items
from turnproof.logs.source import Format, Source
from turnproof.messages import msg
from turnproof.wire.values import Json, Malformed, as_list, as_object, first, shown, unquoted

_FIELDS = ("conversations", "conversation", "messages", "items")
_CALLERS = ("function_call", "function-call", "tool_call")
_MEDIA = {
    "images": msg("images"),
    "image": msg("images"),
    "videos": msg("videos"),
    "audios": msg("audio clips"),
}


def _tagged(text: Any, tag: str) -> tuple[str, list[str]]:
    """The text outside <tag>…</tag>, and each piece inside."""
    if not isinstance(text, str):
        return "", []
    pieces = re.split(f"</?{tag}>", text)
    return "".join(pieces[::2]).strip(), [piece.strip() for piece in pieces[1::2]]


def _calls(value: Any) -> list[Any]:
    calls = unquoted(value)
    if not isinstance(calls, dict | list):
        raise Malformed("a function call must be JSON with a name and arguments, not {value}", shown(value))
    return calls if isinstance(calls, list) else [calls]


def _as_chat(item: Json) -> list[Json]:
    role, value = first(item, "from", "role"), first(item, "value", "content", "text")
    if role in _CALLERS:
        pieces = _tagged(value, "tool_call")[1] or [_tagged(value, "think")[0] or value]
        return [{"role": "assistant", "tool_calls": [call for piece in pieces for call in _calls(piece)]}]
    text, pieces = _tagged(value, "tool_call")
    if role in ("gpt", "assistant") and pieces and all(isinstance(unquoted(p), dict) for p in pieces):
        return [{"role": "assistant", "content": text, "tool_calls": list(map(unquoted, pieces))}]
    if role in ("tool", "observation") and (results := _tagged(value, "tool_response")[1]):
        return [{"role": "tool", "content": result} for result in results]
    return [item]


def _record(value: Any, source: Source) -> Json:
    record = (
        {"conversations": value} if isinstance(value, list) else as_object(value, msg("each conversation"))
    )
    for field, what in _MEDIA.items():
        if media := record.get(field):
            source.leave_out(what, len(media) if isinstance(media, list) else 1)
    items = as_list(first(record, *_FIELDS), "conversations")
    messages = [message for item in items for message in _as_chat(as_object(item, msg("a message")))]
    return {**{name: value for name, value in record.items() if name not in _FIELDS}, "messages": messages}


def _read(source: Source) -> Iterator[Dialog]:
    return read_records((_record(value, source) for value in source.records()), source)


def _recognises(source: Source) -> bool:
    if "from" in source.head and "value" in source.head:
        return False
    return any("from" in item or item.get("role") in _CALLERS for item in sample_items(source, *_FIELDS))


FORMAT = Format(_recognises, _read)
