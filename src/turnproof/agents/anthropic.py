"""Anthropic's Messages API."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import orjson
from aiohttp import ClientResponse

from turnproof.agents.endings import is_cut_off
from turnproof.agents.history import system_text, to_send
from turnproof.agents.http_body import cut_short, is_stream, read_json, read_json_events
from turnproof.agents.model_api import Choices, ModelApi, optional, schema_note
from turnproof.agents.protocol import Reply, Request
from turnproof.agents.usage import usage_of
from turnproof.dialog import Message
from turnproof.wire.chat import json_object, tool_schema
from turnproof.wire.replies import from_chat
from turnproof.wire.values import Json

DEFAULT_MAX_TOKENS = 4096
# The API takes no empty text, and some of its hosts take no history that the agent opens.
_SILENCE = {"type": "text", "text": "(no message)"}
_DELTA_FIELDS = ("text", "thinking", "signature", "partial_json")


class Anthropic(ModelApi):
    addresses = r"^api\.anthropic\.com(/v1)?$|^[^/]+\.azure\.com/anthropic(/v1)?$|/v1/messages$"
    path = "/v1/messages"
    default_url = "https://api.anthropic.com"
    takes_seed = False
    can_keep_history = False

    def set_up(self) -> None:
        self.transport.set_header("anthropic-version", "2023-06-01")
        if key := self.transport.key("ANTHROPIC_API_KEY", r"api\.anthropic\.com"):
            self.transport.set_header("x-api-key", key)

    def write(self, request: Request) -> tuple[Json, Choices]:
        body: Json = {
            "messages": _turns(to_send(request.messages, unique_ids=True)),
            "max_tokens": request.max_tokens or DEFAULT_MAX_TOKENS,
        }
        choices = optional(temperature=request.temperature)
        if system := system_text(request.messages):
            body["system"] = system
        if request.tools:
            body["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool_schema(tool)}
                for tool in request.tools
            ]
        if request.schema:
            choices["response_format"] = [
                {"output_config": {"format": {"type": "json_schema", "schema": request.schema}}},
                {"system": f"{system}\n\n{schema_note(request.schema)}".lstrip()},
            ]
        return body, choices

    async def read(self, response: ClientResponse, request: Request) -> Reply:
        body = await (_join_stream(response) if is_stream(response) else read_json(response))
        blocks, stop, usage = body["content"], body.get("stop_reason"), body.get("usage") or {}
        message, *results = from_chat({"content": blocks})
        # Thinking blocks are signed, and must go back unchanged with the tool's result.
        return Reply(
            (replace(message, metadata={"_blocks": blocks}) if message.tool_calls else message, *results),
            usage_of(usage),
            cut_off=is_cut_off(stop),
        )


def _turns(messages: Sequence[Message]) -> list[Json]:
    turns: list[Json] = [{"role": "user", "content": []}]
    for message in messages:
        if message.role != "system":
            role = "assistant" if message.role == "assistant" else "user"
            if role != turns[-1]["role"]:
                turns.append({"role": role, "content": []})
            turns[-1]["content"] += _blocks(message)
    return [turn if turn["content"] else {**turn, "content": [_SILENCE]} for turn in turns]


def _blocks(message: Message) -> list[Json]:
    if "_blocks" in message.metadata:
        return [b for b in message.metadata["_blocks"] if b["type"] != "text" or b["text"].strip()]
    if message.role == "tool":
        result = {"type": "tool_result", "tool_use_id": _id(message.tool_call_id), "content": message.content}
        return [{**result, "is_error": True} if message.error and message.content else result]
    blocks: list[Json] = [{"type": "text", "text": message.content}] if message.content.strip() else []
    return blocks + [
        {"type": "tool_use", "id": _id(c.id), "name": c.name, "input": json_object(c.arguments, "arguments")}
        for c in message.tool_calls
    ]


def _id(call_id: str | None) -> str:
    """Other vendors' ids hold characters that this API refuses."""
    return re.sub(r"[^A-Za-z0-9_-]", lambda match: f"_{ord(match[0]):x}", call_id or "")


async def _join_stream(response: ClientResponse) -> Json:
    body: Json = {"usage": {}}
    blocks: dict[int, Json] = {}
    pieces: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
    async for event in read_json_events(response):
        match event.get("type"):
            case "message_start":
                body["usage"] = event["message"].get("usage") or {}
            case "content_block_start":
                blocks[event["index"]] = event["content_block"]
            case "content_block_delta" if "citation" in event["delta"]:
                block = blocks[event["index"]]
                block["citations"] = [*(block.get("citations") or ()), event["delta"]["citation"]]
            case "content_block_delta":
                for name in event["delta"].keys() & _DELTA_FIELDS:
                    pieces[event["index"], name].append(event["delta"][name])
            case "message_delta":
                body["stop_reason"] = event["delta"].get("stop_reason")
                body["usage"] |= {name: count for name, count in (event.get("usage") or {}).items() if count}
            case "message_stop":
                for (index, name), texts in pieces.items():
                    _complete(blocks[index], name, "".join(texts))
                return {**body, "content": list(blocks.values())}
    raise cut_short()


def _complete(block: Json, name: str, text: str) -> None:
    if name != "partial_json":
        block[name] = block.get(name, "") + text
    elif text:
        try:
            block["input"] = orjson.loads(text)
        except orjson.JSONDecodeError:
            # Arguments cut off by the token limit: a malformed call, for the comparison to report.
            block["input"] = text
