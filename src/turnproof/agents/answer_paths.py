"""Finds the answer in any service's JSON or event stream, by the JMESPath expressions that its user gave."""

import re
from collections.abc import Mapping
from typing import Any

import jmespath
import orjson
from aiohttp import ClientResponse

from turnproof.agents.http_body import Event, cut_short, is_stream, parse_json, read_body, read_events
from turnproof.agents.http_errors import failure_in_body, raise_if_error
from turnproof.agents.protocol import Cause, Failure, Reply, Usage
from turnproof.dialog import Message
from turnproof.errors import InputError
from turnproof.messages import msg
from turnproof.wire.chat import json_text

OPTIONS = ("answer", "their_id", "error", "done", "message_end", "input_tokens", "output_tokens")
_KEPT = ("their_id", "input_tokens", "output_tokens")


class AnswerPaths:
    def __init__(self, options: Mapping[str, Any]) -> None:
        answer = options.get("answer")
        if not answer:
            raise InputError(
                "The protocol http needs the option answer: the path to the text, as in reply.text."
            )
        self._answers = [
            _compile("answer", path) for path in (answer if isinstance(answer, list) else [answer])
        ]
        self._paths = {name: _compile(name, options[name]) for name in OPTIONS[1:] if options.get(name)}

    async def read(self, response: ClientResponse) -> tuple[Reply, Any]:
        """The reply, and the service's own id for the conversation."""
        kept: dict[str, Any] = {}
        if is_stream(response):
            texts = await self._read_stream(response, kept)
        else:
            data = await read_body(response)
            is_text = response.content_type == "text/plain" and self._answers[0].expression == "@"
            texts = self._read_whole(
                data.decode(response.charset or "utf-8") if is_text else parse_json(data), kept
            )
        usage = Usage(int(kept.get("input_tokens", 0)), int(kept.get("output_tokens", 0)))
        return Reply(tuple(Message("assistant", text) for text in texts if text), usage), kept.get("their_id")

    def _read_whole(self, body: Any, kept: dict[str, Any]) -> list[str]:
        self._note(body, kept)
        found = [path.search(body) for path in self._answers]
        if all(value is None for value in found):
            problem = msg(
                "nothing at {expression} in the answer: {body}", self._answers[0].expression, json_text(body)
            )
            raise Failure(problem, Cause.GARBLED, advice=msg("Check the option answer."))
        return next(filter(any, map(_texts, found)), [])

    async def _read_stream(self, response: ClientResponse, kept: dict[str, Any]) -> list[str]:
        # For each path, its messages, each a list of pieces.
        found: list[list[list[str]]] = [[[]] for _ in self._answers]
        async for event in read_events(response):
            if event.data.strip() == b"[DONE]":
                break
            body = _event_body(event)
            self._note(body, kept)
            for path, messages in zip(self._answers, found, strict=True):
                messages[-1] += _texts(path.search(body))
                if self._search("message_end", body):
                    messages.append([])
            if self._search("done", body):
                break
        else:
            if "done" in self._paths:
                raise cut_short()
        return next(filter(any, (["".join(pieces) for pieces in messages] for messages in found)), [])

    def _note(self, body: Any, kept: dict[str, Any]) -> None:
        if error := self._search("error", body):
            raise failure_in_body(body if error is True else {"error": error})
        kept.update((name, value) for name in _KEPT if (value := self._search(name, body)))

    def _search(self, name: str, body: Any) -> Any:
        return self._paths[name].search(body) if name in self._paths else None


def _compile(option: str, path: Any) -> Any:
    # JSONPath's `$.a` and the dotted `a.0.b` are what many people type first.
    expression = re.sub(r"\.(\d+)(?=\.|$)", r"[\1]", re.sub(r"^\$\.?", "", str(path).strip())) or "@"
    try:
        return jmespath.compile(expression)
    except ValueError as error:
        raise InputError(
            "The option {option} is not a JMESPath expression such as data.messages[*].text (a key with a "
            "hyphen or non-Latin letters goes in double quotes). {error}",
            option,
            error,
        ) from error


def _texts(value: Any) -> list[str]:
    # A condition that does not hold gives false.
    items = value if isinstance(value, list) else [value]
    return [json_text(item) for item in items if item is not None and item is not False]


def _event_body(event: Event) -> Any:
    """The event's JSON object, or `data` for any other content; the event's name is added as `event`."""
    try:
        value = orjson.loads(event.data)
    except orjson.JSONDecodeError:
        if event.data.startswith(b'{"'):
            raise cut_short() from None
        value = None
    raise_if_error(value)
    if event.name == "error":
        raise failure_in_body(value if isinstance(value, dict) else {"error": event.data.decode()})
    if not isinstance(value, dict):
        value = {"data": value if isinstance(value, str) else event.data.decode()}
    return {"event": event.name or "message", **value}
