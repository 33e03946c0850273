"""OpenAI's Chat Completions, which most model servers and many agents speak."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import ClassVar

from aiohttp import ClientResponse

from turnproof.agents.chat_quirks import QUIRKS, Quirk
from turnproof.agents.endings import is_cut_off
from turnproof.agents.history import to_send
from turnproof.agents.http_body import (
    cut_short,
    is_stream,
    parse_json,
    raise_if_error_event,
    read_events,
    read_json,
)
from turnproof.agents.http_errors import CHECK_URL, raise_if_error
from turnproof.agents.model_api import Choices, ModelApi, named_schema, optional, schema_note
from turnproof.agents.protocol import Cause, Context, Failure, Reply, Request
from turnproof.agents.usage import usage_of
from turnproof.connection import Connection
from turnproof.dialog import Message
from turnproof.messages import msg
from turnproof.wire.chat import json_text, to_chat, tool_to_chat
from turnproof.wire.replies import from_chat, text_of
from turnproof.wire.values import Json

OPENAI_URL = "https://api.openai.com/v1"
OPENAI_KEY = ("OPENAI_API_KEY", r"(\w+\.)?api\.openai\.com")
_MOST_REMEMBERED = 5000


class OpenAIChat(ModelApi):
    path = "/chat/completions"
    default_url = OPENAI_URL
    options: ClassVar[tuple[str, ...]] = ("conversation_field",)

    def __init__(self, connection: Connection, context: Context) -> None:
        super().__init__(connection, context)
        self._quirks: frozenset[Quirk] = frozenset()
        #: A dialog holds no reasoning, so it is kept here for a server that wants it in later turns.
        self._reasoning: dict[tuple[str, ...], str] = {}

    @property
    def _id_field(self) -> str:
        return str(self.connection.options.get("conversation_field", "conversation_id"))

    def set_up(self) -> None:
        self.transport.use_bearer(self.transport.key(*OPENAI_KEY))

    async def reply(self, request: Request) -> Reply:
        quirks = self._quirks
        while True:
            try:
                reply = await super().reply(self._mended(request, quirks) if quirks else request)
            except Failure as failure:
                named = (
                    q for q in QUIRKS if q not in quirks and re.search(q.complaint, str(failure).lower())
                )
                if self.keeps_history or failure.status not in (400, 422) or not (quirk := next(named, None)):
                    raise
                quirks |= {quirk}
            else:
                self._quirks |= quirks
                return reply

    def _mended(self, request: Request, quirks: frozenset[Quirk]) -> Request:
        messages = []
        for message in to_send(request.messages):
            if (reasoning := self._reasoning.get(_identity(request, message))) is not None:
                message = replace(message, metadata={**message.metadata, "reasoning_content": reasoning})
            for quirk in QUIRKS:
                message = quirk.mend(message) if quirk in quirks else message
            messages.append(message)
        return replace(request, messages=messages)

    def write(self, request: Request) -> tuple[Json, Choices]:
        history = to_send(request.messages, only_new=self.keeps_history)
        body: Json = {"messages": [to_chat(m) for m in history]}
        choices = optional(temperature=request.temperature, seed=request.seed)
        if self.keeps_history:
            body[self._id_field] = self.their_ids.get(request.conversation_id, request.conversation_id)
        if request.tools:
            body["tools"] = [tool_to_chat(tool) for tool in request.tools]
        if self.connection.stream:
            choices |= optional(stream_options={"include_usage": True})
        if limit := request.max_tokens:
            choices["max_tokens"] = [{"max_tokens": limit}, {"max_completion_tokens": limit}, {}]
        if request.schema:
            in_words = {"messages": with_note(body["messages"], schema_note(request.schema))}
            choices["response_format"] = [
                {"response_format": {"type": "json_schema", "json_schema": named_schema(request.schema)}},
                # A server may take this form and ignore its schema.
                {"response_format": {"type": "json_object", "schema": request.schema}, **in_words},
                {"response_format": {"type": "json_object"}, **in_words},
                in_words,
            ]
        return body, choices

    async def read(self, response: ClientResponse, request: Request) -> Reply:
        body = await (_join_stream(response) if is_stream(response) else read_json(response))
        if "choices" not in body:
            problem = msg("the answer is not a chat completion: {body}", json_text(body))
            raise Failure(problem, Cause.GARBLED, advice=CHECK_URL)
        if self.keeps_history and body.get(self._id_field):
            self.their_ids[request.conversation_id] = body[self._id_field]
        if not body["choices"]:
            return Reply()
        choice = body["choices"][0]
        raise_if_error(choice)
        cut_off = self.is_cut_off(choice.get("finish_reason"))
        messages = tuple(from_chat(choice["message"]))
        if request.tools and (reasoning := choice["message"].get("reasoning_content")) is not None:
            self._reasoning[_identity(request, messages[-1])] = reasoning
            if len(self._reasoning) > _MOST_REMEMBERED:
                del self._reasoning[next(iter(self._reasoning))]
        return Reply(messages, usage_of(body.get("usage")), cut_off=cut_off)

    def is_cut_off(self, finish: str | None) -> bool:
        return is_cut_off(finish)


def _identity(request: Request, message: Message) -> tuple[str, ...]:
    return request.conversation_id, message.role, message.content, *(call.id for call in message.tool_calls)


def with_note(messages: list[Json], note: str) -> list[Json]:
    """Many chat templates allow only one system message, at the start."""
    if messages and messages[0]["role"] == "system":
        return [{"role": "system", "content": f"{messages[0]['content']}\n\n{note}"}, *messages[1:]]
    return [{"role": "system", "content": note}, *messages]


async def _join_stream(response: ClientResponse) -> Json:
    """The completion that the server would have sent in one piece."""
    body: Json = {}
    message = _StreamedMessage()
    finish = None
    async for event in read_events(response):
        if event.data.strip() == b"[DONE]":
            break
        if not event.data.strip() or event.name == "ping":
            continue
        chunk = parse_json(event.data)
        raise_if_error_event(chunk)
        body.update((name, value) for name, value in chunk.items() if value)
        for choice in (chunk.get("choices") or ())[:1]:
            raise_if_error(choice)
            message.add(choice.get("delta") or {})
            finish = choice.get("finish_reason") or finish
    else:
        if not finish:
            raise cut_short()
    return body | {"choices": [{"message": message.whole(), "finish_reason": finish}]}


class _StreamedMessage:
    def __init__(self) -> None:
        self._texts: defaultdict[str, list[str]] = defaultdict(list)
        self._details: list[Json] = []
        self._calls: list[Json] = []
        self._by_index: dict[int | None, Json] = {}

    def add(self, delta: Json) -> None:
        for name in ("content", "refusal", "reasoning", "reasoning_content", "functions_state_id"):
            if delta.get(name) is not None:
                self._texts[name].append(text_of(delta[name]))
        for fragment in delta.get("reasoning_details") or ():
            self._add_detail(fragment)
        for fragment in delta.get("tool_calls") or ():
            self._add_call(fragment)
        if delta.get("function_call"):
            self._add_call({"function": delta["function_call"]})

    def _add_detail(self, fragment: Json) -> None:
        """A signature covers the whole text of its block, whose pieces follow each other."""
        last = self._details[-1] if self._details else {}
        kinds = {last.get("type"), fragment.get("type")}
        if kinds == {"reasoning.text"} and last.get("index") == fragment.get("index"):
            text = (last.get("text") or "") + (fragment.get("text") or "")
            self._details[-1] = fragment | {name: v for name, v in last.items() if v} | {"text": text}
        else:
            self._details.append(fragment)

    def _add_call(self, fragment: Json) -> None:
        call = self._by_index.get(fragment.get("index"))
        function = fragment.get("function") or {}
        # Some servers give every call the same index, or none.
        if call is None or (function.get("name") and fragment.get("id") not in (None, "", call.get("id"))):
            call = self._by_index[fragment.get("index")] = {**fragment, "name": "", "pieces": []}
            self._calls.append(call)
        if function.get("name") and function["name"] != call["name"]:
            call["name"] += function["name"]
        if function.get("arguments"):
            call["pieces"].append(json_text(function["arguments"]))

    def whole(self) -> Json:
        calls = [
            {**c, "function": {"name": c["name"], "arguments": "".join(c["pieces"])}} for c in self._calls
        ]
        texts = {name: "".join(pieces) for name, pieces in self._texts.items()}
        return {**texts, "tool_calls": calls, "reasoning_details": self._details}
