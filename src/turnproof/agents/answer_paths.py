"""Finds the answer in any service's JSON or stream, by the JMESPath expressions that its user gave."""

from collections.abc import AsyncIterator, Mapping
from dataclasses import replace
from typing import Any

import orjson
from aiohttp import ClientResponse

from turnproof.agents import frames
from turnproof.agents.draft import Draft, frame_found
from turnproof.agents.endings import ending_of, is_cut_off
from turnproof.agents.expressions import Expression
from turnproof.agents.http_body import (
    BOM,
    Event,
    cut_short,
    events_in,
    is_stream,
    parse_json,
    read_body,
    read_events,
)
from turnproof.agents.http_errors import failure_in_body
from turnproof.agents.protocol import Cause, Failure, Reply, Usage
from turnproof.dialog import Message
from turnproof.errors import InputError
from turnproof.messages import msg
from turnproof.wire.chat import json_text
from turnproof.wire.replies import from_conversation
from turnproof.wire.values import Json

_KEPT = ("their_id", "input_tokens", "output_tokens", "cached_tokens", "reasoning_tokens")
OPTIONS = (
    "answer",
    "replace",
    "messages",
    "call",
    "result",
    "error",
    "done",
    "may_end",
    "message_end",
    *_KEPT,
)
_END_WORDS = "['end', 'done', 'finish', 'complete', 'message_end', 'message_stop']"
_USUAL_END = f"data == '[DONE]' || done == `true` || contains({_END_WORDS}, type || event)"


class AnswerPaths:
    def __init__(self, options: Mapping[str, Any]) -> None:
        answer = options.get("answer") or options.get("replace") or (options.get("messages") and "`false`")
        if not answer:
            raise InputError(
                "The protocol http needs the option answer: the path to the text, as in reply.text."
            )
        # YAML and JSON read the expression `[0]` as a list.
        several = isinstance(answer, list) and all(isinstance(path, str) for path in answer)
        self._answers = [Expression("answer", path) for path in (answer if several else [answer])]
        self._paths = {name: Expression(name, options[name]) for name in OPTIONS[1:] if options.get(name)}
        #: With no option for it, an end is expected from the first stream that marks one.
        self._marks_its_end = bool(self._paths.keys() & {"done", "may_end"})
        if not self._marks_its_end:
            self._paths["may_end"] = Expression("may_end", _USUAL_END)

    async def read(self, response: ClientResponse, echoed: int) -> tuple[Reply, Any]:
        """The reply, and the service's own id for the conversation.

        `echoed` is the number of messages that the request had after the user's last.
        """
        data = None if is_stream(response) else (await read_body(response)).removeprefix(BOM)
        if data is None or frames.looks_framed(data, response.content_type):
            bodies = await self._read_stream(read_events(response) if data is None else events_in(data))
            messages = self._join(bodies, echoed)
        else:
            bodies = [self._whole_body(data, response)]
            messages = self._read_whole(bodies[0], echoed)
        kept = {name: value for body in bodies for name in _KEPT if (value := self._search(name, body))}
        usage = Usage.counted(kept)
        holders = (
            holder for body in bodies for holder in (body, *(self._search("messages", body) or ())[-1:])
        )
        ending = next(filter(None, map(ending_of, reversed(list(holders)))), None)
        return Reply(messages, usage, cut_off=is_cut_off(ending)), kept.get("their_id")

    def _whole_body(self, data: bytes, response: ClientResponse) -> Any:
        if response.content_type == "text/plain":
            text = data.decode(response.charset or "utf-8")
            if self._answers[0].text == "@":
                return text
            if not _is_json(data):
                return {"plain_text": text}
        return parse_json(data)

    def _read_whole(self, body: Any, echoed: int) -> tuple[Message, ...]:
        self._raise_if_error(body)
        if messages := self._new_messages(body, echoed):
            return messages
        found = [path.search(body) for path in self._answers]
        if not self._search("messages", body) and all(value is None or value is False for value in found):
            raise self._nothing_in(body)
        texts = next(filter(any, ([*map(json_text, _pieces(value))] for value in found)), [])
        return tuple(Message("assistant", text) for text in texts if text)

    async def _read_stream(self, events: AsyncIterator[Event]) -> list[Json]:
        read: list[frames.Frame] = []
        is_complete = is_mark = False
        async for event in events:
            read.append(frame := frames.read_frame(event))
            body = frame.body()
            self._raise_if_error(body)
            is_done = bool(self._search("done", body))
            is_mark = is_done or bool(self._search("may_end", body))
            is_complete = is_mark or (is_complete and not self._has_text(body))
            if frame.text.strip() == "[DONE]":
                read[-1], is_mark = replace(frame, value={}), True
                break
            if is_done:
                break
        is_owed_a_mark = self._marks_its_end or frames.promises_more(read)
        if (is_owed_a_mark and not is_complete) or frames.lacks_its_finish(read):
            raise cut_short()
        self._marks_its_end |= is_complete
        return frames.bodies(read, last_is_mark=is_mark)

    def _has_text(self, body: Json) -> bool:
        return bool(any(_found(path, body) for path in self._answers) or self._search("replace", body))

    def _join(self, bodies: list[Json], echoed: int) -> tuple[Message, ...]:
        replies = []
        for path in self._answers:
            draft = Draft()
            for body in bodies:
                if messages := self._new_messages(body, echoed):
                    draft = Draft(messages)
                else:
                    self._add(draft, body, path)
            replies.append(draft.messages())
            if any(message.content for message in replies[-1] if message.role == "assistant"):
                return replies[-1]
        if (
            bodies
            and not replies[0]
            and all(_found(p, body) is None for p in self._answers for body in bodies)
        ):
            raise self._nothing_in(bodies[0])
        return replies[0]

    def _add(self, draft: Draft, body: Json, path: Expression) -> None:
        if whole := _pieces(self._search("replace", body)):
            draft.drop_text()
        draft.add_text(whole or _pieces(_found(path, body)))
        for piece in _pieces(self._search("call", body)):
            draft.add_call(piece)
        for result in _pieces(self._search("result", body)):
            draft.add_result(result)
        if self._search("message_end", body):
            draft.end_message()

    def _new_messages(self, body: Any, echoed: int) -> tuple[Message, ...]:
        return tuple(from_conversation(self._search("messages", body) or [], echoed))

    def _raise_if_error(self, body: Any) -> None:
        if error := self._search("error", body):
            raise failure_in_body(body if error is True else {"error": error})

    def _nothing_in(self, body: Any) -> Failure:
        problem = msg("nothing at {expression} in the answer: {body}", self._answers[0].text, json_text(body))
        return Failure(problem, Cause.GARBLED, advice=msg("Check the option answer."))

    def _search(self, name: str, body: Any) -> Any:
        return self._paths[name].search(body) if name in self._paths else None


def _found(path: Expression, event: Json) -> Any:
    """`@` and `[0]` mean the event's own text or array, not the object that wraps it."""
    data = event.get("data")
    if path.text == "@":
        return data if isinstance(data, str) else None
    found = path.search(data if path.text.startswith("[") and isinstance(data, list) else event)
    if found is event or (
        found is data and isinstance(data, list) and any(isinstance(x, dict) for x in data)
    ):
        raise frame_found(found)
    return found


def _pieces(value: Any) -> list[Any]:
    # A condition that does not hold gives false.
    items = value if isinstance(value, list) else [value]
    return [item for item in items if item is not None and item is not False]


def _is_json(data: bytes) -> bool:
    try:
        return isinstance(orjson.loads(data), dict | list)
    except orjson.JSONDecodeError:
        return False
