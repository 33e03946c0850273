"""Short ways to put one question to an agent."""

from collections.abc import Iterator

from pydantic import TypeAdapter

from turnproof.agents import Limits, Request, connect, take_turn
from turnproof.connection import Connection
from turnproof.dialog import Message, Tool

WEATHER = Tool("weather", "Today's weather", {"type": "object", "properties": {"city": {"type": "string"}}})
SCHEMA = {
    "type": "object",
    "properties": {"ok": {"type": "boolean"}},
    "required": ["ok"],
    "additionalProperties": False,
}


def question(text="Hi", conversation_id="c1", **fields):
    messages = [Message("user", text)] if isinstance(text, str) else text
    return Request(messages, conversation_id, **fields)


def client_for(endpoint, *, environ=None, retries=3, timeout=30, concurrency=8, **settings):
    limits = Limits(concurrency=concurrency, timeout=timeout, retries=retries)
    return connect(Connection(endpoint=endpoint, **settings), limits, environ=environ or {})


async def sunny(call):
    return Message("tool", "sunny")


async def ask(endpoint, request=None, **settings):
    """One whole turn, in which every tool answers "sunny"."""
    async with client_for(endpoint, **settings) as client:
        return await take_turn(client, request or question(), sunny)


async def converse(client, texts, conversation_id="c1"):
    """The answers to several user messages in one conversation."""
    history, answers = [], []
    for text in texts:
        history.append(Message("user", text))
        reply = await take_turn(client, question(list(history), conversation_id), sunny)
        history += reply.messages
        answers.append(reply.error or reply.text)
    return answers


def assert_fits(params_type, body):
    """Validation by an SDK's type leaves out unknown fields, so the body must come back unchanged."""

    def whole(value):
        # Lists that are typed as Iterable are checked only as they are read.
        if isinstance(value, dict):
            return {key: whole(item) for key, item in value.items()}
        return [whole(item) for item in value] if isinstance(value, list | Iterator) else value

    adapter = TypeAdapter(params_type)
    assert whole(adapter.validate_python(body)) == body
