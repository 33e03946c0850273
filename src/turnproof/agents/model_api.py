"""What the model APIs share: finding the URL, and finding the parameters that this server takes."""

import json
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from aiohttp import ClientResponse
from yarl import URL

from turnproof.agents.http_errors import CHECK_URL
from turnproof.agents.protocol import Cause, Context, Failure, Reply, Request
from turnproof.agents.template import merged
from turnproof.agents.transport import Transport, with_path
from turnproof.connection import Connection
from turnproof.errors import InputError
from turnproof.read_only import changed
from turnproof.wire.values import Json

#: For each optional parameter, the fields that can express it, best first. The last is what is left.
Choices = dict[str, list[Json]]

_MENTIONS = {
    "temperature": r"temperature",
    "seed": r"\bseed\b",
    "stream_options": r"stream_options|include_usage",
    "response_format": r"response_format|json_(schema|object)|text\.format|output_config|structured output",
    "max_tokens": r"max_(completion_|output_)?tokens",
    "include": r"encrypted.content|\binclude\b",
}
_TOO_LONG = re.compile(r"context.(length|window|size)|too long")


def schema_note(schema: Mapping[str, Any]) -> str:
    """Asks in words, where the server cannot hold the model to a schema."""
    text = json.dumps(schema, ensure_ascii=False, default=dict)
    return f"Answer with one JSON object and nothing else. It must fit this JSON Schema: {text}"


def named_schema(schema: Mapping[str, Any]) -> Json:
    # OpenAI's strict mode refuses a schema that allows further properties.
    return {"name": "answer", "schema": schema, "strict": schema.get("additionalProperties") is False}


def optional(**fields: Any) -> Choices:
    return {name: [{name: value}, {}] for name, value in fields.items() if value is not None}


class ModelApi(ABC):
    path: ClassVar[str]
    default_url: ClassVar[str] = ""
    options: ClassVar[tuple[str, ...]] = ()
    takes_seed: ClassVar[bool] = True
    can_keep_history: ClassVar[bool] = True

    def __init__(self, connection: Connection, context: Context) -> None:
        if connection.keeps_history and not self.can_keep_history:
            raise InputError("{kind} keeps no history, so keeps_history must be false.", type(self).__name__)
        self.connection, self.context = connection, context
        self.keeps_history = connection.keeps_history
        #: The server's own id for each of our conversations, where it keeps the history.
        self.their_ids = context.conversations
        self.model = connection.model
        self.transport = Transport(
            connection, context, options=("body", *self.options), default_url=self.default_url
        )
        self.urls = _candidate_urls(self.transport.url, self.path)
        self._extra_body = connection.options.get("body", {})
        if not isinstance(self._extra_body, dict):
            raise InputError("The option body must be a mapping of further request fields.")
        self._chosen: dict[str, int] = {}
        self.set_up()

    @abstractmethod
    def set_up(self) -> None:
        """Checks the settings and puts the key in its header."""

    @abstractmethod
    def write(self, request: Request) -> tuple[Json, Choices]:
        """The fields that the request needs, and those that it can do without."""

    @abstractmethod
    async def read(self, response: ClientResponse, request: Request) -> Reply: ...

    async def reply(self, request: Request) -> Reply:
        required, choices = self.write(request)
        if self.model:
            required["model"] = self.model
        if self.connection.stream:
            required["stream"] = True
        if request.seed is not None and not self.takes_seed:
            self.context.dropped_parameters.add("seed")
        chosen = {name: self._chosen.get(name, 0) for name in choices}
        while True:
            body = dict(required)
            for name, index in chosen.items():
                body.update(choices[name][index])
            if self._extra_body:
                body = merged(body, self._extra_body)
            try:
                reply = await self._post(body, request)
            except Failure as failure:
                remaining = [name for name, index in chosen.items() if index + 1 < len(choices[name])]
                if not (blamed := self._blamed(failure, remaining)):
                    raise
                chosen[blamed] += 1
            else:
                # Only success proves that a parameter was the cause: an error may merely quote the user.
                for name, index in chosen.items():
                    if index > self._chosen.get(name, 0):
                        self._chosen[name] = index
                        self.context.dropped_parameters.add(name)
                return reply

    def _blamed(self, failure: Failure, names: list[str]) -> str | None:
        text = str(failure).lower()
        # llama-cpp-python reports an invalid request as 500.
        refusals = (400, 422) if self.keeps_history else (400, 422, 500)
        if failure.status not in refusals or _TOO_LONG.search(text):
            return None
        found = [(match.start(), name) for name in names if (match := re.search(_MENTIONS[name], text))]
        return min(found)[1] if found else None

    async def _post(self, body: Json, request: Request) -> Reply:
        missing = []
        for url in self.urls:
            started = time.perf_counter()
            try:
                async with self.transport.send(url, body) as response:
                    reply = await self.read(response, request)
            except Failure as failure:
                if failure.cause is not Cause.MISDIRECTED or failure.advice != CHECK_URL:
                    raise
                missing.append(failure)
            else:
                self.urls = [url]
                return changed(reply, latency_ms=(time.perf_counter() - started) * 1000)
        raise missing[0]


def _candidate_urls(url: URL, path: str) -> list[URL]:
    """A URL that is neither `…/v1` nor the full path may be a base, or an agent's own route."""
    full = with_path(url, path)
    if full == url or re.search(r"/v\d\w*/?$", url.path):
        return [full]
    versioned = with_path(url, "/v1" + path.removeprefix("/v1"))
    return list(dict.fromkeys([versioned, full, url] if url.path == "/" else [full, url, versioned]))
