"""GigaChat: the older function-calling form of chat completions, behind a token that expires."""

import asyncio
import math
import re
import time
import uuid
from collections.abc import Sequence

from yarl import URL

from turnproof.agents.history import system_text, to_send
from turnproof.agents.http_body import read_json
from turnproof.agents.model_api import Choices, named_schema, optional, schema_note
from turnproof.agents.openai_chat import OpenAIChat, with_note
from turnproof.agents.protocol import Cause, Failure, Reply, Request
from turnproof.agents.transport import parse_url
from turnproof.dialog import Message
from turnproof.messages import msg
from turnproof.wire.chat import function_of, json_object, json_text
from turnproof.wire.values import Json

_HOSTS = r"api\.giga\.chat|gigachat(-preview)?\.devices\.sberbank\.ru"
_TOKEN_URL = URL("https://ngw.devices.sberbank.ru:9443/api/v2/oauth")
_MOST_REFUSALS = 3


class GigaChat(OpenAIChat):
    addresses = r"^(api\.giga\.chat|gigachat[^/]*\.sberbank\.ru)(/|$)"
    default_url = "https://api.giga.chat/v1"
    options = ("token_url", "scope")
    takes_seed = False
    can_keep_history = False

    def set_up(self) -> None:
        # A client certificate signs in by itself.
        usual = () if self.connection.options.get("cert_file") else ("GIGACHAT_CREDENTIALS", _HOSTS)
        self._key = self.transport.key(*usual)
        url = self.transport.url
        if given := self.connection.options.get("token_url"):
            self._token_url = parse_url(str(given), self.context.secrets)
        else:
            # A key that was named for another host is not sent to Sber.
            at_vendor = re.fullmatch(_HOSTS, url.host or "")
            self._token_url = _TOKEN_URL if at_vendor else url.with_path(_TOKEN_URL.path)
        self._renew_at = 0.0
        self._renewals = self._answers = 0
        self._renewing = asyncio.Lock()

    async def reply(self, request: Request) -> Reply:
        if self._key and time.time() >= self._renew_at:
            await self._renew(self._renewals)
        # A new token may be spent by the requests beside this one. It is useless only if none gets through.
        refusals = 0
        while True:
            renewals, answers = self._renewals, self._answers
            try:
                reply = await super().reply(request)
            except Failure as failure:
                if failure.status != 401 or not self._key or refusals >= _MOST_REFUSALS:
                    raise
                await self._renew(renewals)
                refusals = refusals + 1 if answers == self._answers else 0
            else:
                self._answers += 1
                return reply

    async def _renew(self, renewals: int) -> None:
        """Many requests find the same token stale; the first to get here replaces it for all."""
        async with self._renewing:
            if renewals != self._renewals:
                return
            headers = {"Authorization": f"Basic {self._key}", "RqUID": str(uuid.uuid4())}
            form = {"scope": str(self.connection.options.get("scope", "GIGACHAT_API_PERS"))}
            try:
                async with self.transport.send(self._token_url, form=form, headers=headers) as response:
                    body = await read_json(response)
                    self.transport.use_bearer(body.get("tok") or body["access_token"])
                    lifetime = float(body.get("expires_at") or body.get("exp") or 0) / 1000 - time.time()
            except Failure as failure:
                cause = Cause.FATAL if failure.status == 400 else failure.cause
                advice = failure.advice or msg("Check the authorization key and the option scope.")
                problem = msg("no token from {host}: {failure}", self._token_url.host, failure)
                raise Failure(problem, cause, advice=advice, wait=failure.wait) from failure
            # If the clocks disagree, a 401 says when the token has expired.
            self._renew_at = time.time() + lifetime * 0.9 if lifetime > 0 else math.inf
            self._renewals += 1

    def is_cut_off(self, finish: str | None) -> bool:
        if finish == "error":
            raise Failure(msg("the model called a function with invalid arguments"), Cause.REJECTED)
        return super().is_cut_off(finish)

    def write(self, request: Request) -> tuple[Json, Choices]:
        messages = _messages(to_send(request.messages))
        body: Json = {"messages": messages}
        choices = optional(temperature=request.temperature, max_tokens=request.max_tokens)
        if request.temperature == 0:
            # The temperature must be above zero; this is GigaChat's way to always take the likeliest token.
            choices["temperature"] = [{"top_p": 0}, {}]
        if request.tools:
            body |= {"functions": [function_of(tool) for tool in request.tools], "function_call": "auto"}
        if request.schema:
            strict = named_schema(request.schema)["strict"]
            choices["response_format"] = [
                {"response_format": {"type": "json_schema", "schema": request.schema, "strict": strict}},
                {"messages": with_note(messages, schema_note(request.schema))},
            ]
        return body, choices


def _messages(history: Sequence[Message]) -> list[Json]:
    """One system message, at the start, and one call to a message, each followed by its result."""
    system = system_text(history)
    written: list[Json] = [{"role": "system", "content": system}] if system else []
    for position, message in enumerate(history):
        for index, call in enumerate(message.tool_calls):
            result = history[position + 1 + index].content
            function_call = {"name": call.name, "arguments": json_object(call.arguments, "arguments")}
            state = message.metadata.get("_reasoning_fields", {})
            text = "" if index else message.content
            written += [
                {"role": "assistant", "content": text, "function_call": function_call, **state},
                {"role": "function", "name": call.name, "content": json_text(json_object(result, "result"))},
            ]
        if message.role in ("user", "assistant") and not message.tool_calls:
            written.append({"role": message.role, "content": message.content})
    return written
