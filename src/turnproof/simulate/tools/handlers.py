"""Real implementations of tools, run only where a suite names one."""

import asyncio
from collections.abc import Collection, Mapping
from contextlib import AsyncExitStack
from typing import Any, NamedTuple

from turnproof.agents.protocol import Context, Failure, Limits
from turnproof.agents.secrets import Secrets
from turnproof.blocking import call_aside
from turnproof.connection import Connection, public_url
from turnproof.errors import TurnproofError
from turnproof.simulate.tools.state import State
from turnproof.suite import Handler
from turnproof.wire.chat import json_text

CONVERSATION_HEADER = "X-Turnproof-Conversation"
# The tool has understood the call and says no. Any other failure is not about the call.
_REFUSALS = (400, 404, 409, 410, 412, 422)


class CallFailed(Exception):
    """The tool refused the call. The agent is told, and the conversation goes on."""


class ToolUnavailable(TurnproofError):
    """The tool could not be asked, which is no fault of the agent's."""


class Caller(NamedTuple):
    """The conversation that a call belongs to."""

    conversation_id: str
    state: State
    #: Where handlers find their keys.
    environ: Mapping[str, str]


async def call_handler(
    handler: Handler, arguments: dict[str, Any], declared: Collection[str], caller: Caller
) -> str:
    """Never retried: a real tool may have acted before its answer was lost.

    `declared` are the names of the tool's own arguments.
    """
    secrets = Secrets(caller.environ, vars(handler))
    name = public_url(handler.endpoint)
    if handler.endpoint.startswith("python:"):
        # A tool may have an argument of such a name, as the `state` of an address.
        offered = {"state": caller.state, "conversation_id": caller.conversation_id}
        extras = {key: value for key, value in offered.items() if key not in declared}
        answer = _call_python(handler, arguments, extras, secrets)
    else:
        answer = _post(handler, arguments, caller.conversation_id, secrets)
    try:
        async with asyncio.timeout(handler.timeout):
            return secrets.scrub_answer(await answer)
    except TimeoutError:
        raise ToolUnavailable(
            "The handler {name} gave no answer in {timeout:g} s.", name, handler.timeout
        ) from None
    except Failure as failure:
        cause = secrets.scrub_error(str(failure))
        if failure.status in _REFUSALS:
            raise CallFailed(cause) from None
        raise ToolUnavailable("The handler {name} failed: {cause}", name, cause) from None


async def _call_python(
    handler: Handler, arguments: dict[str, Any], extras: dict[str, Any], secrets: Secrets
) -> str:
    from turnproof.agents.python import load_callable, signature_of

    function = load_callable(handler.endpoint)
    wanted = signature_of(function).parameters
    arguments = arguments | {name: value for name, value in extras.items() if name in wanted}
    try:
        return json_text(await call_aside(lambda: function(**arguments)))
    except Exception as error:
        raise CallFailed(secrets.scrub_error(f"{type(error).__name__}: {error}")) from None


async def _post(handler: Handler, arguments: dict[str, Any], conversation_id: str, secrets: Secrets) -> str:
    from turnproof.agents.http_body import read_body
    from turnproof.agents.transport import Transport

    connection = Connection(
        endpoint=handler.endpoint, api_key_env=handler.api_key_env, headers=handler.headers
    )
    async with AsyncExitStack() as resources:
        context = Context(handler.endpoint, Limits(timeout=handler.timeout), secrets, resources)
        transport = Transport(connection, context)
        transport.use_bearer(transport.key())
        transport.set_header(CONVERSATION_HEADER, conversation_id)
        async with transport.send(transport.url, arguments) as response:
            return (await read_body(response)).decode(response.charset or "utf-8", "replace")
