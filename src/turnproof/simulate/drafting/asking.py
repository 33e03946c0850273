"""Asking the drafting model for JSON, with one repair attempt."""

from collections.abc import Callable
from typing import Any, TypeVar
from uuid import uuid4

from turnproof.agents.protocol import Request
from turnproof.checks.model_replies import Unusable, json_object, repair_request
from turnproof.dialog import Message
from turnproof.simulate.cast import Speaker

T = TypeVar("T")


async def ask(
    model: Speaker,
    prompt: str,
    lines: list[str],
    schema: dict[str, Any],
    read: Callable[[dict[str, Any]], T],
    temperature: float = 0,
) -> T:
    """Raises Unusable, as `read` does."""
    messages = [Message("system", prompt), Message("user", "\n".join(lines))]
    for _ in range(2):
        reply = await model.reply(
            Request(tuple(messages), uuid4().hex, schema=schema, temperature=temperature, seed=0)
        )
        if reply.error:
            raise Unusable(reply.error)
        try:
            return read(json_object(reply.text))
        except Unusable as caught:
            problem = caught
            messages += repair_request(reply.text, str(problem))
    raise problem
