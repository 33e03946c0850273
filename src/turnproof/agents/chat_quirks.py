"""What some chat servers demand of a history. Each is known by its complaint, which gateways pass on."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from turnproof.dialog import Message

# Some models take an empty text for none.
NO_REASONING = "..."


@dataclass(frozen=True)
class Quirk:
    complaint: str
    mend: Callable[[Message], Message]


def _with_reasoning(message: Message) -> Message:
    if message.role != "assistant":
        return message
    reasoning = {"reasoning_content": message.metadata.get("reasoning_content", NO_REASONING)}
    reasoning |= message.metadata.get("_reasoning_fields", {})
    return replace(message, metadata={**message.metadata, "_reasoning_fields": reasoning})


def _without_reasoning(message: Message) -> Message:
    return replace(message, metadata={**message.metadata, "_reasoning_fields": {}})


def _with_short_ids(message: Message) -> Message:
    calls = tuple(replace(call, id=_short(call.id)) for call in message.tool_calls)
    return replace(message, tool_calls=calls, tool_call_id=_short(message.tool_call_id or ""))


def _short(call_id: str) -> str:
    fits = re.fullmatch(r"[A-Za-z0-9]{9}", call_id)
    return call_id if fits else hashlib.sha256(call_id.encode()).hexdigest()[:9]


QUIRKS = (
    # DeepSeek wants every earlier answer's reasoning.
    Quirk(r"reasoning_content", _with_reasoning),
    # Strict validators refuse the field that their own model wrote.
    Quirk(r"reasoning(_content|_details)?\W.{0,40}(unsupported|not permitted)", _without_reasoning),
    # Mistral takes a call's id only as nine letters or digits.
    Quirk(r"tool.calls?\W.{0,8}\bid\b|tool_call_id", _with_short_ids),
)
