"""The agent under test: where it runs, its instructions, its tools and how they are answered."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from functools import reduce
from operator import getitem
from typing import Any, Self, TypeVar, cast

from pydantic import Field, field_validator, model_validator

from turnproof.confidential import secrets_in
from turnproof.connection import Connection
from turnproof.dialog import Effect, Tool
from turnproof.errors import InputError
from turnproof.messages import joined, msg
from turnproof.suite.base import MistakeAt, Name, OptionalText, Part, refuse_repeated_names, suggestion
from turnproof.wire.chat import json_text

# A placeholder only names an argument, so a template cannot run code. Quotes mark a JSON example.
_PLACEHOLDER = re.compile(r'\{\{([^{}"\n]+)\}\}')

C = TypeVar("C", bound=Connection)


class Handler(Part):
    """A real implementation of a tool."""

    #: A URL that takes the arguments as a JSON body, or `python:module:callable`.
    endpoint: str
    api_key_env: str | None = None
    headers: dict[str, str] = Field(default_factory=dict)
    timeout: float = Field(default=30, gt=0)

    @model_validator(mode="before")
    @classmethod
    def _endpoint_alone(cls, handler: Any) -> Any:
        return {"endpoint": handler} if isinstance(handler, str) else handler

    @field_validator("endpoint")
    @classmethod
    def _known_kind(cls, endpoint: str) -> str:
        if not endpoint.startswith(("http://", "https://", "python:")):
            raise ValueError(msg("a handler is an http(s) URL or python:module:callable"))
        return endpoint


class Result(Part):
    """Each kind of result has its own key, so whatever stands under `mock` is always the value itself."""

    mock: Any = None
    #: The call fails with this text.
    error: OptionalText = None
    #: A value for each call in turn; the last one repeats.
    sequence: list[Any] = Field(default=[])

    @property
    def kinds(self) -> list[str]:
        given = {"mock": self.mock is not None, "error": self.error, "sequence": self.sequence}
        return [key for key, value in given.items() if value]

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if len(self.kinds) > 1:
            raise ValueError(msg("give only one of {keys}", joined(msg(" and "), self.kinds)))
        return self


class Case(Result):
    #: The case applies to calls whose arguments include these.
    when: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _has_result(self) -> Self:
        if not self.kinds:
            raise ValueError(msg("a case needs mock, error or sequence"))
        return self


class Mock(Result):
    """How a tool is answered: by the first case that fits, or else by the result or handler beside them."""

    cases: list[Case] = Field(default=[])
    handler: Handler | None = None

    @property
    def kinds(self) -> list[str]:
        return super().kinds + (["handler"] if self.handler else [])

    @property
    def answers(self) -> bool:
        return bool(self.kinds or self.cases)


class ToolDefinition(Mock):
    #: Empty on an entry that stands for all the tools of its MCP server.
    name: Name = ""
    description: str = ""
    parameters: dict[str, Any] = Field(default_factory=dict)
    effect: Effect | None = None
    #: In a simulation, this server answers the calls that nothing else here does.
    mcp: Handler | None = None

    @model_validator(mode="after")
    def _tool_or_server(self) -> Self:
        if self.mcp and self.mcp.endpoint.startswith("python:"):
            raise MistakeAt(("mcp",), msg("an MCP server is an http(s) URL"))
        if not self.name and not self.mcp:
            raise MistakeAt(("name",), msg("is required"))
        if not self.name and (self.answers or self.description or self.parameters or self.effect):
            raise ValueError(
                msg("`mcp` stands alone; to change one of its tools, add an entry with that name")
            )
        return self


class AgentDefinition(Connection):
    #: May be left out when it comes from --agent-endpoint, or for `draft` and `judge`.
    endpoint: str = ""
    name: Name = "agent"
    instructions: str = ""
    arguments: dict[str, Any] = Field(default_factory=dict)
    tools: list[ToolDefinition] = Field(default=[])
    #: What Python handlers act on. Each conversation gets its own copy.
    state: dict[str, Any] = Field(default_factory=dict)
    #: Whether the agent's replies show its tool calls. By default they do if it defines tools.
    tools_visible: bool | None = None
    #: A fixed first message, as a chat window shows.
    greeting: OptionalText = None
    #: The agent is asked for the first message.
    speaks_first: bool = False

    @property
    def shows_calls(self) -> bool:
        return bool(self.tools) if self.tools_visible is None else self.tools_visible

    @property
    def mcp_servers(self) -> list[Handler]:
        """Those whose tools are not in `tools` yet."""
        return [tool.mcp for tool in self.tools if tool.mcp and not tool.name]

    def system_prompt(self, overrides: Mapping[str, Any] | None = None) -> str:
        arguments = {**self.arguments, **(overrides or {})}
        return _PLACEHOLDER.sub(lambda match: json_text(arguments[match[1].strip()]), self.instructions)

    def prompt_lengths(self, overrides: Iterable[Mapping[str, Any]]) -> Iterator[int]:
        """Counted and not built, since an argument may be used thousands of times."""
        uses = Counter(map(str.strip, _PLACEHOLDER.findall(self.instructions)))
        own = {name: len(json_text(self.arguments[name])) for name in uses}
        usual = len(_PLACEHOLDER.sub("", self.instructions)) + sum(uses[name] * own[name] for name in uses)
        for given in overrides:
            yield usual + sum(
                uses[name] * (len(json_text(given[name])) - own[name]) for name in given if name in uses
            )

    def tool_definitions(self) -> tuple[Tool, ...]:
        return tuple(
            Tool(tool.name, tool.description, tool.parameters, tool.effect)
            for tool in self.tools
            if tool.name
        )

    def connection(self) -> Connection:
        if not self.endpoint:
            raise InputError("The suite's agent has no endpoint. Add `endpoint:` or pass --agent-endpoint.")
        return Connection(**{name: getattr(self, name) for name in Connection.model_fields})

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        refuse_repeated_names("tools", (tool.name for tool in self.tools))
        for name in map(str.strip, _PLACEHOLDER.findall(self.instructions)):
            if name not in self.arguments:
                hint = suggestion(name, self.arguments) or msg(
                    "; a placeholder holds only an argument's name"
                )
                raise MistakeAt(
                    ("instructions",),
                    msg("{placeholder} is not among the arguments{hint}", f"{{{{ {name} }}}}", hint),
                )
        if self.greeting and self.speaks_first:
            raise ValueError(msg("give only one of greeting and speaks_first"))
        return self


def overridden(connection: C, **options: Any) -> C:
    """The connection with those options that are not None. Its keys and headers stay with their server."""
    changes = {name: value for name, value in options.items() if value is not None}
    endpoint = changes.get("endpoint", connection.endpoint)
    if connection.endpoint and _server(endpoint) != _server(connection.endpoint):
        if not endpoint.startswith(("http://", "https://")):
            changes = {"protocol": None, "options": {}, **changes}
        changes = {
            "api_key_env": None,
            "headers": {},
            "options": _without_keys(connection.options),
            **changes,
        }
    return connection.model_copy(update=changes)


def _without_keys(options: dict[str, Any]) -> dict[str, Any]:
    """Without those that a request would carry. A proxy's password still goes to the proxy."""
    kept = {"options": deepcopy(options)}
    for secret in reversed(secrets_in(kept)):
        if secret.credential and secret.place[1] in ("body", "form", "query"):
            del reduce(getitem, secret.place[:-1], cast(Any, kept))[secret.place[-1]]
    return kept["options"]


def _server(endpoint: str) -> list[str]:
    """All that stands before a URL's path."""
    return endpoint.strip().split("/")[:3]
