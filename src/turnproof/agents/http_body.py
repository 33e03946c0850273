"""Reads a response as JSON or as a stream of events, and never more than a limit."""

import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

import aiohttp
import orjson

from turnproof.agents.http_errors import CHECK_URL, failure_in_body, page_text, raise_if_error
from turnproof.agents.protocol import Cause, Failure
from turnproof.messages import msg
from turnproof.wire.values import first, unquoted

MAX_BODY = 8 * 2**20
#: A stream wraps each token in some hundred bytes.
MAX_STREAM = 32 * 2**20

BOM = b"\xef\xbb\xbf"
#: A line of the Vercel AI SDK's stream up to version 4, such as `0:"Hello"`.
AI_SDK_PART = re.compile(rb'[0-9a-k]:["{\[]')

_FIELDS = (b"data:", b"event:", b"id:")
_LINE_END = re.compile(rb"\r\n|\n|\r(?=[^\n])")


@dataclass(frozen=True, slots=True)
class Event:
    name: str
    data: bytes
    #: False for a line that stands by itself, outside the syntax of server-sent events.
    is_data: bool = True
    #: False if no line break follows it.
    is_ended: bool = True


def is_stream(response: aiohttp.ClientResponse) -> bool:
    return "event-stream" in response.headers.get("Content-Type", "")


def cut_short() -> Failure:
    return Failure(msg("the stream ended before the answer was complete"))


async def read_body(response: aiohttp.ClientResponse) -> bytes:
    chunks, size = [], 0
    while chunk := await response.content.readany():
        chunks.append(chunk)
        size += len(chunk)
        _refuse_above(MAX_BODY, size)
    return b"".join(chunks)


async def read_json(response: aiohttp.ClientResponse) -> Any:
    return parse_json(await read_body(response))


def parse_json(data: bytes) -> Any:
    try:
        body = orjson.loads(data.removeprefix(BOM))
    except orjson.JSONDecodeError:
        problem = msg("the answer is not valid JSON: {text}", page_text(data) or msg("an empty body"))
        raise Failure(problem, Cause.GARBLED, advice=CHECK_URL) from None
    raise_if_error(body)
    return body


def raise_if_error_event(value: Any) -> None:
    raise_if_error(value)
    if isinstance(value, dict) and "error" in (value.get("type"), value.get("event")):
        text = first(value, "errorText", "content")
        raise failure_in_body({"error": text} if text else value)


def read_events(response: aiohttp.ClientResponse) -> AsyncIterator[Event]:
    return _events(_lines(response))


def events_in(body: bytes) -> AsyncIterator[Event]:
    async def lines() -> AsyncIterator[bytes]:
        for line in re.split(rb"\r\n|\n|\r", body):
            yield line

    return _events(lines())


async def _events(lines: AsyncIterator[bytes]) -> AsyncIterator[Event]:
    """The last of the `lines` is what follows the last line break."""
    name, data, line = "", list[bytes](), b""
    async for line in lines:
        field, _, value = line.removeprefix(BOM).partition(b":")
        if field == b"data":
            data.append(value.removeprefix(b" "))
        elif field == b"event":
            name = value.strip().decode(errors="replace")
        elif line.startswith((b"{", b"[", b'"')) or AI_SDK_PART.match(line):
            yield Event("", line, is_data=False)
        elif not line and (name or data):
            yield _event(name, data)
            name, data = "", []
    if name or data or (line and any(field.startswith(line[: len(field)]) for field in _FIELDS)):
        yield _event(name, data, is_ended=False)


def _event(name: str, data: list[bytes], *, is_ended: bool = True) -> Event:
    if name == "error":
        error = unquoted(b"\n".join(data).decode(errors="replace"))
        raise failure_in_body(error if isinstance(error, dict) else {"error": error or name})
    return Event(name, b"\n".join(data), is_ended=is_ended)


async def read_json_events(response: aiohttp.ClientResponse) -> AsyncIterator[Any]:
    async for event in read_events(response):
        if event.data.strip() not in (b"", b"[DONE]"):
            yield parse_json(event.data)


async def _lines(response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    unfinished, size = bytearray(), 0
    while chunk := await response.content.readany():
        size += len(chunk)
        _refuse_above(MAX_STREAM, size)
        unfinished += chunk
        if b"\n" in chunk or b"\r" in chunk:
            *lines, rest = _LINE_END.split(bytes(unfinished))
            unfinished = bytearray(rest)
            for line in lines:
                yield line
        _refuse_above(MAX_BODY, len(unfinished))
    for line in bytes(unfinished).split(b"\r"):
        yield line


def _refuse_above(limit: int, size: int) -> None:
    if size > limit:
        raise Failure(msg("the answer is larger than {limit} MB", limit // 2**20))
