"""Tools that an MCP server defines and answers, reached through the official SDK."""

import asyncio
import os
import ssl
from collections.abc import Awaitable, Callable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from turnproof.agents.secrets import Secrets
from turnproof.blocking import run_blocking
from turnproof.connection import public_url
from turnproof.dialog import Effect
from turnproof.errors import InputError
from turnproof.simulate.tools.handlers import CONVERSATION_HEADER, Caller, CallFailed, ToolUnavailable
from turnproof.suite import Handler, Suite, suite_from_json, suite_to_json
from turnproof.wire.chat import json_text

if TYPE_CHECKING:
    from mcp import Client
    from mcp.types import CallToolResult, Tool

T = TypeVar("T")


def with_mcp_tools(suite: Suite, environ: Mapping[str, str] = os.environ) -> Suite:
    """The suite with each MCP server replaced by its tools. What the suite itself says of a tool wins."""
    if not suite.agent or not suite.agent.mcp_servers:
        return suite
    tools: dict[str, dict[str, Any]] = {}
    for server in suite.agent.mcp_servers:
        for tool in run_blocking(_ask(server, Secrets(environ, vars(server)), {}, _list_tools)):
            if tool.name in tools:
                raise InputError("Two MCP servers have a tool named {name!r}.", tool.name)
            tools[tool.name] = {
                "name": tool.name,
                "description": tool.description or "",
                "parameters": tool.input_schema,
                "effect": _effect(tool),
                "mcp": suite_to_json(server),
            }
    for own in suite.agent.tools:
        if own.name:
            tools[own.name] = tools.get(own.name, {}) | suite_to_json(own)
    if not tools:
        raise InputError("The suite's MCP server lists no tools.")
    # Read again, so that the names in mocks and checks are held against the whole list.
    data = suite_to_json(suite)
    return suite_from_json(data | {"agent": data["agent"] | {"tools": list(tools.values())}})


async def call_mcp(server: Handler, name: str, arguments: dict[str, Any], caller: Caller) -> str:
    async def call(client: "Client") -> "CallToolResult":
        from mcp.shared.exceptions import MCPError
        from mcp.types import INVALID_PARAMS, CallToolResult, TextContent

        try:
            return await client.call_tool(name, arguments)
        except MCPError as error:
            if error.code != INVALID_PARAMS:
                raise
            return CallToolResult(content=[TextContent(text=error.message)], is_error=True)

    secrets = Secrets(caller.environ, vars(server))
    result = await _ask(server, secrets, {CONVERSATION_HEADER: caller.conversation_id}, call)
    blocks = [block.text if block.type == "text" else f"[{block.type}]" for block in result.content]
    text = "\n".join(blocks) or json_text(result.structured_content or "")
    if result.is_error:
        raise CallFailed(secrets.scrub_error(text) or "the call failed")
    return secrets.scrub_answer(text)


async def _list_tools(client: "Client") -> list["Tool"]:
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    return tools


def _effect(tool: "Tool") -> Effect | None:
    hints = tool.annotations
    if hints and hints.read_only_hint:
        return "read"
    return "write" if hints and (hints.read_only_hint is False or hints.destructive_hint) else None


async def _ask(
    server: Handler, secrets: Secrets, headers: Mapping[str, str], request: Callable[["Client"], Awaitable[T]]
) -> T:
    """One request in a session of its own, so that no conversation shares one with another."""
    from turnproof.agents.transport import TEST_HEADER, parse_url

    try:
        import httpx2
        from mcp import Client
        from mcp.client.streamable_http import streamable_http_client
    except ImportError:
        raise InputError("Tools from an MCP server need its SDK: pip install 'turnproof[mcp]'") from None

    url, name = str(parse_url(server.endpoint, secrets)), public_url(server.endpoint)
    sent = httpx2.Headers({TEST_HEADER: "1", **headers})
    if server.api_key_env:
        sent["Authorization"] = f"Bearer {secrets.require(server.api_key_env)}"
    sent.update({header: secrets.expand(value) for header, value in server.headers.items()})
    try:
        async with (
            asyncio.timeout(server.timeout),
            httpx2.AsyncClient(headers=sent, timeout=None, verify=_certificates()) as http,
            Client(streamable_http_client(url, http_client=http)) as client,
        ):
            return await request(client)
    except TimeoutError:
        raise ToolUnavailable(
            "The MCP server {name} gave no answer in {timeout:g} s.", name, server.timeout
        ) from None
    except Exception as error:
        first = _first_cause(error)
        cause = secrets.scrub_error(_forbidden(first) or str(first) or type(first).__name__)
        raise ToolUnavailable("The MCP server {name} failed: {cause}", name, cause) from None


@cache
def _certificates() -> ssl.SSLContext:
    """Reading them for each call would take longer than the call, and hold up the other conversations."""
    import httpx2

    return httpx2.create_ssl_context()


def _forbidden(error: BaseException | None) -> str | None:
    """Why a socket was not allowed to connect, which the HTTP client words as any other failure."""
    while error:
        error = _first_cause(error)
        if isinstance(error, PermissionError):
            return error.strerror
        error = error.__cause__ or error.__context__
    return None


def _first_cause(error: BaseException) -> BaseException:
    """The SDK's task groups wrap whatever goes wrong."""
    return _first_cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
