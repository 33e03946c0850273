"""Asking a model for JSON, and reading what it sends back."""

import re
from collections.abc import Callable
from json.encoder import encode_basestring
from typing import Any, TypeVar
from uuid import uuid4

from pydantic import ValidationError

from turnproof.agents.protocol import Replier, Request
from turnproof.checks.results import Exchange
from turnproof.compare import values
from turnproof.dialog import Message
from turnproof.errors import Worded, first_fault
from turnproof.messages import msg

T = TypeVar("T")

TEXT = {"type": "string"}
TEXTS = {"type": "array", "items": TEXT}
_REPEATED_CHARACTERS = 2000
_PREAMBLE = re.compile(r"\A(?!```)[^{}\n]+\n\s*")
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


class Unusable(Worded):
    """What is wrong with a model's reply, in words that the model can act on."""


class NoReply(Unusable):
    """The request failed, so there is nothing to repair."""


def quoted(text: str) -> str:
    """On one line and in quotes, so that no text can pose as another line of a prompt."""
    return encode_basestring(" ".join(text.split()))


def strict_object(**properties: Any) -> dict[str, Any]:
    """A JSON Schema of the kind that servers with structured output accept."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _json_object(reply: str) -> dict[str, Any]:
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


async def ask(
    model: Replier,
    prompt: str,
    case: str,
    schema: dict[str, Any],
    read: Callable[[dict[str, Any]], T],
    temperature: float = 0,
    seed: int = 0,
    keep: Callable[[Exchange], object] = lambda exchange: None,
) -> T:
    """What `read` makes of the reply. One that it refuses is sent back once; the second raises Unusable."""
    messages = [Message("system", prompt), Message("user", case)]
    for _ in range(2):
        request = Request(tuple(messages), uuid4().hex, (), schema, temperature, seed, allow_empty=True)
        reply = await model.reply(request)
        sent = [{"role": message.role, "content": message.content} for message in messages]
        keep(exchange := Exchange(model=None, prompt=sent, reply=reply.text, problem=reply.error))
        if reply.error:
            raise NoReply(reply.error)
        try:
            return read(_json_object(reply.text))
        except (Unusable, ValidationError) as error:
            problem = str(error) if isinstance(error, Unusable) else first_fault(error)
        exchange["problem"] = problem = msg("it was cut off at the token limit") if reply.cut_off else problem
        messages += [
            Message("assistant", reply.text.strip()[:_REPEATED_CHARACTERS] or "(nothing)"),
            Message(
                "user", f"That reply cannot be used: {problem}. Think again, and send only the JSON object."
            ),
        ]
    raise Unusable(problem)
