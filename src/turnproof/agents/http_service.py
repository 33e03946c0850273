"""Any HTTP service, described by a request template and paths into its answer."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from urllib.parse import unquote

from turnproof.agents import answer_paths, ui_messages
from turnproof.agents.history import new_user_text, system_text, to_send, with_calls_closed
from turnproof.agents.protocol import Context, Reply, Request
from turnproof.agents.template import fill, fill_encoded, fill_parameters, placeholders
from turnproof.agents.transport import Transport
from turnproof.connection import Connection
from turnproof.dialog import Message
from turnproof.errors import InputError
from turnproof.wire.values import Json

_IDS = {"conversation_id", "their_id", "thread_id"}
_NAMES = {
    *_IDS,
    "request_id",
    "message",
    "messages",
    "history",
    "system",
    "model",
    "temperature",
    "seed",
    "api_key",
}


class HttpService:
    def __init__(
        self,
        connection: Connection,
        context: Context,
        write: Callable[[Sequence[Message]], Iterator[Json]] = ui_messages.openai,
    ) -> None:
        self._write = write
        options = connection.options
        self._transport = Transport(
            connection, context, options=("method", "body", "form", "query", *answer_paths.OPTIONS)
        )
        self._paths = answer_paths.AnswerPaths(options)
        url = self._transport.url
        self._path = unquote(url.raw_path) if placeholders(url.path) else None
        self._query = {**url.query, **_mapping(options, "query")}
        self._form = _mapping(options, "form")
        self._body = options.get("body")
        self._headers = {
            name: context.secrets.expand(value)
            for name, value in connection.headers.items()
            if placeholders(value)
        }
        self._method = str(options.get("method") or ("POST" if self._body or self._form else "GET")).upper()
        self._used = placeholders([self._body, self._form, self._query, self._path, self._headers])
        self._check(options)
        key = self._transport.key()
        if "api_key" not in self._used:
            self._transport.use_bearer(key)
        elif not key:
            raise InputError("The request uses {{ api_key }}, so api_key_env must name the key's variable.")
        self._fixed = {"api_key": key, "model": connection.model}
        self._context = context
        self._sent = self._used | (
            {"system_prompt"} if self._used & {"system", "messages", "history"} else set()
        )
        self._their_ids = context.conversations
        sends_history = bool(self._used & {"messages", "history"})
        self.sends_an_id = bool(self._used & _IDS)
        self.keeps_history = connection.keeps_history or (self.sends_an_id and not sends_history)

    def _check(self, options: Json) -> None:
        if unknown := self._used - _NAMES:
            raise InputError(
                "Unknown placeholder {unknown!r}. Choose from: {names}.",
                min(unknown),
                ", ".join(sorted(_NAMES)),
            )
        if not self._used & {"message", "messages"}:
            raise InputError(
                'The request would not hold what the user says. Put "{{ message }}" or "{{ messages }}", '
                "in quotes, in the option body, form or query."
            )
        if placeholders([self._path, self._headers]) - _IDS:
            raise InputError(
                "A path or a header can hold only {{ conversation_id }}, {{ thread_id }} or {{ their_id }}."
            )
        if "their_id" in self._used and not options.get("their_id"):
            raise InputError(
                "The request uses {{ their_id }}, so the option their_id must give the path to it."
            )
        if self._method not in ("GET", "POST", "PUT", "PATCH"):
            raise InputError("The option method must be GET, POST, PUT or PATCH.")
        if isinstance(self._body, str) or (self._body and self._form):
            raise InputError("Give either body or form, and as a mapping, not as JSON in a string.")

    async def reply(self, request: Request) -> Reply:
        self._context.note_unsent(request, self._sent)
        values = self._values(request)
        url = self._transport.url
        if self._path:
            url = url.with_path(fill_encoded(self._path, values), encoded=True)
        async with self._transport.send(
            url.with_query(fill_parameters(self._query, values)),
            fill(self._body, values),
            method=self._method,
            form=fill_parameters(self._form, values) or None,
            headers={name: fill_encoded(value, values) for name, value in self._headers.items()},
        ) as response:
            reply, their_id = await self._paths.read(response, _after_the_user(request.messages))
        if their_id:
            self._their_ids[request.conversation_id] = their_id
        if "messages" not in self._used:
            return replace(reply, messages=with_calls_closed(reply.messages))
        return reply

    def _values(self, request: Request) -> Json:
        history, new = to_send(request.messages), to_send(request.messages, only_new=True)
        earlier = history[: len(history) - sum(message.role == "user" for message in new)]
        # A server that has threads would add the history to the one that it holds, so that gets a new thread.
        thread = (
            uuid.uuid5(uuid.NAMESPACE_URL, request.conversation_id) if self.keeps_history else uuid.uuid4()
        )
        return {
            **self._fixed,
            "thread_id": str(thread),
            "request_id": str(uuid.uuid4()),
            "message": new_user_text(request.messages),
            "messages": list(self._write(new if self.keeps_history else history)),
            "history": list(self._write(earlier)),
            "system": system_text(history),
            "conversation_id": request.conversation_id,
            "their_id": self._their_ids.get(request.conversation_id, ""),
            "temperature": request.temperature,
            "seed": request.seed,
        }


def _after_the_user(messages: Sequence[Message]) -> int:
    return next((count for count, message in enumerate(reversed(messages)) if message.role == "user"), 0)


def _mapping(options: Json, name: str) -> Json:
    value = options.get(name) or {}
    if not isinstance(value, dict):
        raise InputError("The option {name} must be a mapping of parameters' names to their values.", name)
    return value
