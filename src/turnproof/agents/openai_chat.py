"""OpenAI's Chat Completions, which most model servers and many agents speak."""

from collections import defaultdict
from typing import ClassVar

from aiohttp import ClientResponse

from turnproof.agents.history import to_send
from turnproof.agents.http_body import cut_short, is_stream, parse_json, read_events, read_json
from turnproof.agents.http_errors import CHECK_URL, raise_if_error
from turnproof.agents.model_api import Choices, ModelApi, named_schema, optional, schema_note
from turnproof.agents.protocol import Cause, Failure, Reply, Request, usage_of
from turnproof.messages import msg
from turnproof.wire.chat import json_text, to_chat, tool_to_chat
from turnproof.wire.replies import from_chat, text_of
from turnproof.wire.values import Json

OPENAI_URL = "https://api.openai.com/v1"
OPENAI_KEY = ("OPENAI_API_KEY", r"(\w+\.)?api\.openai\.com")


class OpenAIChat(ModelApi):
    path = "/chat/completions"
    default_url = OPENAI_URL
    options: ClassVar[tuple[str, ...]] = ("conversation_field",)

    @property
    def _id_field(self) -> str:
        return str(self.connection.options.get("conversation_field", "conversation_id"))

    def set_up(self) -> None:
        self.transport.use_bearer(self.transport.key(*OPENAI_KEY))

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
        finish = choice.get("finish_reason")
        if finish in ("error", "insufficient_system_resource"):
            raise Failure(msg("the server broke off the answer ({finish})", finish))
        if finish == "content_filter":
            raise Failure(msg("the server's content filter withheld the answer"), Cause.REJECTED)
        return Reply(
            tuple(from_chat(choice["message"])), usage_of(body.get("usage")), cut_off=finish == "length"
        )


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
        for name in ("content", "refusal", "reasoning_content", "functions_state_id"):
            if delta.get(name):
                self._texts[name].append(text_of(delta[name]))
        self._details += delta.get("reasoning_details") or ()
        for fragment in delta.get("tool_calls") or ():
            self._add_call(fragment)
        if delta.get("function_call"):
            self._add_call({"function": delta["function_call"]})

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
