"""Agent2Agent 1.0, over its JSON-RPC or HTTP+JSON binding."""

import asyncio
import uuid
from dataclasses import dataclass
from itertools import groupby, takewhile
from typing import NamedTuple
from urllib.parse import quote

from yarl import URL

from turnproof.agents.history import new_user_text, with_calls_closed
from turnproof.agents.http_body import read_json
from turnproof.agents.protocol import Cause, Context, Failure, Reply, Request
from turnproof.agents.transport import Transport, with_path
from turnproof.connection import Connection
from turnproof.dialog import Message, after_tool_traffic, final_text
from turnproof.messages import msg
from turnproof.wire.chat import json_text
from turnproof.wire.replies import from_chat
from turnproof.wire.values import Json

CARD_PATH = "/.well-known/agent-card.json"
_WAITS_FOR_USER = "TASK_STATE_INPUT_REQUIRED"
# A rejected task is the agent's own refusal, which is an answer like any other.
_ANSWERED = ("TASK_STATE_COMPLETED", "TASK_STATE_REJECTED", _WAITS_FOR_USER)
_UNFINISHED = ("TASK_STATE_SUBMITTED", "TASK_STATE_WORKING")
_UNKNOWN_METHOD = "-32601"
_UPGRADE = msg("Upgrade the agent's A2A library, or describe its requests with the protocol http.")
_FIRST_POLL, _LONGEST_POLL = 0.05, 1.0


@dataclass(frozen=True)
class _Interface:
    url: URL
    json_rpc: bool = True
    tenant: str = ""


class _Conversation(NamedTuple):
    context_id: str | None
    #: The task that waits for the user, with the artifacts that it has shown so far.
    task_id: str | None = None
    artifacts: tuple[Json, ...] = ()


class A2A:
    addresses = r"/\.well-known/agent-card\.json$"
    keeps_history = True

    def __init__(self, connection: Connection, context: Context) -> None:
        self._transport = Transport(connection, context)
        self._transport.use_bearer(self._transport.key())
        self._transport.set_header("A2A-Version", "1.0")
        self._context = context
        self._interface: _Interface | None = None
        self._discovering = asyncio.Lock()
        self._conversations = context.conversations
        self._takes_our_ids = True

    async def reply(self, request: Request) -> Reply:
        self._context.note_unsent(request)
        async with self._discovering:
            self._interface = interface = self._interface or await self._discover()
        # Our id is offered because some agents remember by context without ever naming it in a reply.
        offering = self._takes_our_ids and request.conversation_id not in self._conversations
        first = _Conversation(request.conversation_id if offering else None)
        try:
            return await self._send(
                interface, request, _Conversation(*self._conversations.get(request.conversation_id, first))
            )
        except Failure as failure:
            if _UNKNOWN_METHOD in str(failure):
                problem = msg("the agent does not know the methods of A2A 1.0: {failure}", failure)
                raise Failure(problem, Cause.FATAL, advice=_UPGRADE) from failure
            if not offering or failure.status not in (400, 404):
                raise
        reply = await self._send(interface, request, _Conversation(None))
        self._takes_our_ids = False
        return reply

    async def _discover(self) -> _Interface:
        url = self._transport.url
        try:
            async with self._transport.send(with_path(url, CARD_PATH), method="GET") as response:
                return _interface_in(await read_json(response), url)
        except Failure as failure:
            if failure.status not in (404, 405) or url.path.endswith(CARD_PATH):
                raise
        return _Interface(url)

    async def _send(self, interface: _Interface, request: Request, conversation: _Conversation) -> Reply:
        message = {
            "messageId": str(uuid.uuid4()),
            "role": "ROLE_USER",
            "parts": [{"text": new_user_text(request.messages)}],
            "contextId": conversation.context_id,
            "taskId": conversation.task_id,
        }
        params = {"message": {name: value for name, value in message.items() if value}}
        result = await self._call(interface, "SendMessage", "/message:send", params)
        pause = _FIRST_POLL
        # A server should wait for the task to finish, but some answer at once. The client's timeout applies.
        while "task" in result and result["task"]["status"]["state"] in _UNFINISHED:
            await asyncio.sleep(pause)
            pause = min(pause * 2, _LONGEST_POLL)
            task_id = result["task"]["id"]
            path = f"/tasks/{quote(task_id, safe='')}"
            try:
                result = {"task": await self._call(interface, "GetTask", path, {"id": task_id})}
            except Failure as failure:
                # The message has arrived, so no cause may be kept that would have it sent again.
                raise Failure(
                    msg("the unfinished task could not be fetched: {failure}", failure)
                ) from failure
        messages, self._conversations[request.conversation_id] = _read(result, conversation)
        return Reply(with_calls_closed(messages))

    async def _call(self, interface: _Interface, method: str, path: str, params: Json) -> Json:
        """`method` names the operation in JSON-RPC, and `path` in HTTP+JSON."""
        params = {**params, "tenant": interface.tenant} if interface.tenant else params
        if interface.json_rpc:
            body = {"jsonrpc": "2.0", "id": str(uuid.uuid4()), "method": method, "params": params}
            sending = self._transport.send(interface.url, body)
        elif method == "GetTask":
            sending = self._transport.send(with_path(interface.url, path), method="GET")
        else:
            sending = self._transport.send(with_path(interface.url, path), params)
        async with sending as response:
            answer = await read_json(response)
            return dict(answer["result"] if interface.json_rpc else answer)


def _interface_in(card: Json, endpoint: URL) -> _Interface:
    for offered in card.get("supportedInterfaces") or ():
        binding, tenant = offered.get("protocolBinding"), offered.get("tenant") or ""
        if binding in ("JSONRPC", "HTTP+JSON") and not offered.get("protocolVersion", "").startswith("0."):
            # Only the card's path is taken: the key stays with the endpoint's host.
            url = endpoint.with_path(URL(offered["url"]).raw_path, encoded=True, keep_query=True)
            if binding == "HTTP+JSON" and tenant:
                url = with_path(url, f"/{quote(tenant, safe='')}")
            return _Interface(url, binding == "JSONRPC", tenant)
    raise Failure(
        msg("the agent's card offers no A2A 1.0 interface over JSON-RPC or HTTP+JSON"),
        Cause.FATAL,
        advice=_UPGRADE,
    )


def _read(result: Json, before: _Conversation) -> tuple[list[Message], _Conversation]:
    if "task" not in result:
        message = result["message"]
        return _messages(message), _Conversation(message.get("contextId") or before.context_id)
    task = result["task"]
    state, status = task["status"]["state"], _messages(task["status"].get("message") or {})
    if state not in _ANSWERED:
        status_text = final_text(status)
        raise Failure(msg("the task is in {state}", state) + (status_text and f": {status_text}"))
    artifacts = tuple(task.get("artifacts") or ())
    shown = [m for artifact in artifacts if artifact not in before.artifacts for m in _messages(artifact)]
    shown += [message for message in status if message not in shown]
    turn = takewhile(lambda message: message.get("role") == "ROLE_AGENT", reversed(task.get("history") or ()))
    history = [m for message in reversed(list(turn)) for m in _messages(message)]
    traffic = [m for m in history if (m.tool_calls or m.role == "tool") and m not in shown]
    messages = traffic + (shown or after_tool_traffic(history)[-1:])
    context_id = task.get("contextId") or before.context_id
    if state == _WAITS_FOR_USER:
        return messages, _Conversation(context_id, task["id"], artifacts)
    return messages, _Conversation(context_id)


def _messages(holder: Json) -> list[Message]:
    """The parts of an artifact are often the pieces that it was streamed in, so nothing goes between them."""
    messages = []
    for kind, group in groupby(filter(_is_said_or_done, holder.get("parts") or ()), key=_adk_type):
        parts = [part.get("text", part.get("data", "")) for part in group]
        if kind:
            messages += from_chat({"content": [{kind: part} for part in parts]})
        elif text := ("" if "artifactId" in holder else "\n").join(filter(None, map(json_text, parts))):
            messages.append(Message("assistant", text))
    return messages


def _adk_type(part: Json) -> str | None:
    """Google's ADK says in a part's metadata that it is a thought, a call, a result or code."""
    metadata = part.get("metadata") or {}
    return "thought" if metadata.get("adk_thought") else metadata.get("adk_type")


def _is_said_or_done(part: Json) -> bool:
    return _adk_type(part) in (None, "function_call", "function_response")
