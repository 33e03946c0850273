"""A scripted OpenAI-compatible server on loopback, for faults and timing.

    with LLMServer(lambda body: "Hello") as server:
        ...  # server.url is the base URL; server.requests holds the bodies

The handler, sync or async, gets a request's JSON body and returns a string, a message dict (see
`tool_call`), a `Raw` response, a `Fault`, or an aiohttp response. Answers stream when the request asks.
"""

import asyncio
import inspect
import json
import random
import socket
import struct
import threading
from dataclasses import dataclass, field
from enum import Enum, auto

from aiohttp import web


class Fault(Enum):
    RESET = auto()
    STALL = auto()
    HALF_STREAM = auto()
    INVALID_JSON = auto()
    HTML_PAGE = auto()
    ERROR_IN_200 = auto()
    RATE_LIMIT = auto()
    ENDLESS_BODY = auto()
    SERVER_ERROR = auto()
    EMPTY = auto()


@dataclass
class Raw:
    """A response as it is: text, bytes, or a value to send as JSON."""

    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Seen:
    method: str
    path: str
    query: dict
    headers: object
    body: object


def error(status, message, headers=None, **fields):
    return Raw({"error": {"message": message, **fields}}, status, headers or {})


def events(*items):
    """Server-sent events. An item is a JSON value, a string to send as it is, or (name, either)."""
    lines = []
    for item in items:
        name, data = item if isinstance(item, tuple) else (None, item)
        text = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
        lines.append((f"event: {name}\n" if name else "") + f"data: {text}\n\n")
    return Raw("".join(lines), headers={"Content-Type": "text/event-stream"})


def tool_call(name, arguments, call_id="call_1", content=None):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": text}}
    return {"role": "assistant", "content": content, "tool_calls": [call]}


def last_user(body):
    return next(message["content"] for message in reversed(body["messages"]) if message["role"] == "user")


def echo(body):
    return f"You said: {last_user(body)}"


def in_order(*replies):
    """A handler that gives each reply once, and then the last one for ever."""
    remaining = list(replies)
    return lambda body: remaining.pop(0) if len(remaining) > 1 else remaining[0]


def faulty(handler, rate=0.2, faults=tuple(Fault), seed=0):
    """`handler`, but a share of the requests meet a random fault."""
    rng = random.Random(seed)
    return lambda body: rng.choice(faults) if rng.random() < rate else handler(body)


def unused_url():
    """A loopback URL on which nothing listens."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"http://127.0.0.1:{listener.getsockname()[1]}/v1"


_USAGE = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
_SIMPLE_FAULTS = {
    Fault.INVALID_JSON: Raw('{"choices": [{"message": {"content": "Hel'),
    Fault.HTML_PAGE: Raw("<html><title>502 Bad Gateway</title></html>", 502, {"Content-Type": "text/html"}),
    Fault.ERROR_IN_200: error(200, "The upstream provider failed", code=502),
    Fault.RATE_LIMIT: error(429, "Rate limit reached", {"retry-after-ms": "20"}, code="rate_limit_exceeded"),
    Fault.SERVER_ERROR: error(500, "Internal error"),
    Fault.EMPTY: "",
    Fault.HALF_STREAM: events({"choices": [{"index": 0, "delta": {"content": "The first half of"}}]}),
}


def _completion(message, body):
    finish = message.pop("finish_reason", "tool_calls" if message.get("tool_calls") else "stop")
    head = {"id": "chatcmpl-1", "created": 0, "model": body.get("model", "scripted")}
    if not body.get("stream"):
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return Raw({**head, "object": "chat.completion", "choices": [choice], "usage": _USAGE})
    head["object"] = "chat.completion.chunk"
    chunks = [{**head, "choices": [{"index": 0, "delta": delta}]} for delta in _deltas(message)]
    chunks.append({**head, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
    if body.get("stream_options"):
        chunks.append({**head, "choices": [], "usage": _USAGE})
    return events(*chunks, "[DONE]")


def _deltas(message):
    def pieces(text):
        return [text[start : start + 8] for start in range(0, len(text), 8)]

    yield {"role": "assistant"}
    for name in ("reasoning_content", "content"):
        yield from ({name: piece} for piece in pieces(message.get(name) or ""))
    for index, call in enumerate(message.get("tool_calls", ())):
        yield {"tool_calls": [{**call, "index": index, "function": {**call["function"], "arguments": ""}}]}
        for piece in pieces(call["function"]["arguments"]):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}


class LLMServer:
    """Answers on every path. `handler` and `latency` (seconds) may be changed while it runs."""

    def __init__(self, handler=echo, *, latency=0.0, record=True, port=0, ssl=None):
        self.handler = handler
        self.latency = latency
        #: Each request with its path and headers. While a sync handler runs, the last is its own.
        self.seen = []
        self.count = 0
        self.in_flight = 0
        self.most_in_flight = 0
        self._record = record
        self._ssl = ssl
        self._socket = socket.create_server(("127.0.0.1", port), backlog=1024)
        self.port = self._socket.getsockname()[1]
        self.origin = f"{'https' if ssl else 'http'}://127.0.0.1:{self.port}"
        self.url = f"{self.origin}/v1"

    @property
    def requests(self):
        return [seen.body for seen in self.seen]

    def __enter__(self):
        ready = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve(ready)), daemon=True)
        self._thread.start()
        assert ready.wait(30), "the scripted server did not start"
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._stopping.set)
            self._thread.join()

    async def _serve(self, ready):
        self._loop, self._stopping = asyncio.get_running_loop(), asyncio.Event()
        server = web.Server(self._handle, handler_cancellation=True, access_log=None)
        runner = web.ServerRunner(server, shutdown_timeout=0.01)
        await runner.setup()
        await web.SockSite(runner, self._socket, ssl_context=self._ssl, backlog=1024).start()
        ready.set()
        await self._stopping.wait()
        await runner.cleanup()

    async def _handle(self, request):
        data = await request.content.read()
        body = json.loads(data) if data and request.content_type == "application/json" else data.decode()
        self.count += 1
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            if self._record:
                self.seen.append(
                    Seen(request.method, request.path, dict(request.query), request.headers, body)
                )
            reply = self.handler(body)
            if inspect.isawaitable(reply):
                reply = await reply
            if self.latency:
                await asyncio.sleep(self.latency)
            return await self._respond(request, body, reply)
        finally:
            self.in_flight -= 1

    async def _respond(self, request, body, reply):
        if isinstance(reply, Fault):
            reply = _SIMPLE_FAULTS[reply] if reply in _SIMPLE_FAULTS else await _misbehave(request, reply)
        if isinstance(reply, str):
            reply = {"content": reply}
        if isinstance(reply, dict):
            reply = _completion({"role": "assistant", **reply}, body)
        if not isinstance(reply, Raw):
            return reply
        data = reply.body if isinstance(reply.body, str | bytes) else json.dumps(reply.body)
        headers = {"Content-Type": "application/json", **reply.headers}
        return web.Response(
            body=data.encode() if isinstance(data, str) else data, status=reply.status, headers=headers
        )


async def _misbehave(request, fault):
    response = web.StreamResponse(headers={"Content-Type": "application/json"})
    if fault is Fault.STALL:
        await asyncio.Event().wait()
    elif fault is Fault.RESET:
        linger = struct.pack("ii", 1, 0)
        request.transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
        request.transport.abort()
    else:
        await response.prepare(request)
        try:
            while True:
                await response.write(b" " * 2**18)
                await asyncio.sleep(0)
        except ConnectionError:
            pass
    return response
