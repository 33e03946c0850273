"""Asking a model for JSON, and reading what it sends back."""

import json
import re
from typing import Any

from turnproof.compare import values
from turnproof.dialog import Message
from turnproof.errors import Worded

_REPEATED_CHARACTERS = 2000
_PREAMBLE = re.compile(r"\A(?!```)[^{}\n]+\n\s*")
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


class Unusable(Worded):
    """What is wrong with a model's reply, in words that the model can act on."""


def quoted(text: str) -> str:
    """On one line and in quotes, so that no text can pose as another line of a prompt."""
    return json.dumps(" ".join(text.split()), ensure_ascii=False)


def strict_object(**properties: Any) -> dict[str, Any]:
    """A JSON Schema of the kind that servers with structured output accept."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def json_object(reply: str) -> dict[str, Any]:
    """One line of prose may come first. An object inside a sentence may be a quote from the transcript."""
    reply = _PREAMBLE.sub("", reply.strip())
    fenced = _FENCED.fullmatch(reply)
    try:
        value = values.parse(fenced[1] if fenced else reply)
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise Unusable("it is not one complete JSON object with nothing around it")
    return value


def repair_request(reply: str, problem: str) -> list[Message]:
    return [
        Message("assistant", reply.strip()[:_REPEATED_CHARACTERS] or "(nothing)"),
        Message("user", f"That reply cannot be used: {problem}. Think again, and send only the JSON object."),
    ]
