"""The prompts, which are files that a suite can replace, and the JSON that models send back."""

import json
import re
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any

from turnproof.compare import values
from turnproof.decoding import read_text
from turnproof.dialog import Message
from turnproof.errors import InputError, Worded

BUILT_IN = Path(__file__).with_name("prompts")
_REPEATED_CHARACTERS = 2000
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Prompts:
    """Each is a whole system message. What varies follows it, so that providers can cache it."""

    simulator: str
    arbiter: str
    draft: str


class Unusable(Worded):
    """What is wrong with a model's reply, in words that the model can act on."""


def load_prompts(folder: str | Path | None = None) -> Prompts:
    if folder is None:
        return _built_in()
    files = [Path(folder, f"{field.name}.txt") for field in fields(Prompts)]
    if not any(file.is_file() for file in files):
        names = ", ".join(file.name for file in files)
        raise InputError(
            "{folder} holds none of {names}. The built-in ones are in {built_in}.", folder, names, BUILT_IN
        )
    return Prompts(*(read_text(file if file.is_file() else BUILT_IN / file.name).strip() for file in files))


@cache
def _built_in() -> Prompts:
    return load_prompts(BUILT_IN)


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
    """The whole reply must be the object: one found inside prose may be a quote from the transcript."""
    fenced = _FENCED.fullmatch(reply.strip())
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
