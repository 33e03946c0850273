"""From options to the agent under test: how to reach it, and what to send."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson

from turnproof.agents import Client, connect
from turnproof.api.rules import RunRules
from turnproof.connection import Connection, public_url
from turnproof.decoding import read_text
from turnproof.dialog import Dialog
from turnproof.errors import InputError
from turnproof.options.common import Agent
from turnproof.options.replay import Options
from turnproof.replay.settings import FROZEN_SEED, FROZEN_TEMPERATURE, Playback

if TYPE_CHECKING:
    from turnproof.suite import AgentDefinition

ENDPOINT_VARIABLE = "TURNPROOF_AGENT_ENDPOINT"


@dataclass(frozen=True)
class Target:
    options: Options
    connection: Connection
    playback: Playback
    definition: "AgentDefinition | None" = None
    rules: RunRules = field(default_factory=RunRules)

    def connect(self) -> AbstractAsyncContextManager[Client]:
        return connect(self.connection, self.options, function=agent_function(self.options))

    def identity(self) -> list[Any]:
        """All that shapes the answers, apart from the dialogs. A renewed key does not."""
        return [
            self.connection.model_dump(exclude={"api_key_env", "headers"}),
            repr(self.playback),
            {name: getattr(self.options, name) for name in ("varies", "format", "columns", "roles")},
            *filter(None, [self.options.tool_effect, self.options.run_handlers]),
        ]

    def replaying(self, dialogs: Sequence[Dialog]) -> "Target":
        """With what a replay of these dialogs needs for tools: definitions where none exist, and mocks."""
        from turnproof.replay.derived_tools import derive_tools
        from turnproof.replay.player import tools_defined

        playback = self.playback
        if playback.tools_visible:
            undefined = [
                dialog for dialog in dialogs if not (dialog.tools or tools_defined(dialog, playback))
            ]
            playback = replace(playback, derived_tools=derive_tools(undefined))
        if self.definition and any(tool.answers for tool in self.definition.tools):
            from turnproof.api.mocks import replay_mocks

            playback = replace(
                playback, mocks=partial(replay_mocks, self.definition, self.options.run_handlers)
            )
        return replace(self, playback=playback)

    def configuration(self, client: Client) -> dict[str, Any]:
        """What the report says about the agent. It holds no key."""
        options, connection = self.options, self.connection
        frozen = {"temperature": FROZEN_TEMPERATURE, "seed": FROZEN_SEED}
        sampling = frozen | connection.model_dump(include=set(frozen), exclude_none=True)
        return {
            "endpoint": public_url(connection.endpoint),
            "model": connection.model,
            **{name: None if name in client.dropped_parameters else v for name, v in sampling.items()},
            "dropped_parameters": sorted(client.dropped_parameters),
            **({"agent": str(options.agent)} if options.agent else {}),
            "system_prompt": str(options.system_prompt or ("suite" if options.agent else "none")),
            "tools": "visible" if self.playback.tools_visible else "hidden",
            "history": "live" if client.keeps_history else self.playback.history,
            "concurrency": options.concurrency,
        }


def choose_target(options: Options, dialogs: Sequence[Dialog], whole: Sequence[Dialog] = ()) -> Target:
    """Where `dialogs` are a part, tools come from the `whole` log, so that it is asked as in a full run."""
    if options.agent is not None:
        from turnproof.simulate.suite_file import load_suite
        from turnproof.simulate.tools.mcp import with_mcp_tools

        if not (definition := with_mcp_tools(load_suite(options.agent)).agent):
            raise InputError("{agent} has no `agent`.", options.agent)
        definition = with_options(definition, connection_options(options))
        connection, playback = definition.connection(), Playback.for_agent(definition)
    else:
        if options.run_handlers:
            raise InputError("--run-handlers needs --agent SUITE, whose tools have the handlers.")
        definition, playback, given = None, Playback(), connection_options(options)
        given["endpoint"] = given["endpoint"] or os.environ.get(ENDPOINT_VARIABLE)
        if not given["endpoint"]:
            raise InputError(
                "Name the agent with --agent-endpoint URL or --agent SUITE, or set {variable}. "
                "To try Turnproof out, the endpoint demo:v1 needs no key.",
                ENDPOINT_VARIABLE,
            )
        connection = Connection(**{name: value for name, value in given.items() if value is not None})
        if options.system_prompt is None:
            _refuse_unchosen_prompt(dialogs)
    if options.system_prompt is not None:
        playback = replace(playback, system_prompt=_system_prompt(options.system_prompt))
    if options.tools:
        playback = replace(playback, tools_visible=options.tools == "visible")
    return Target(options, connection, replace(playback, history=options.history), definition).replaying(
        whole or dialogs
    )


def choose_ruled_target(options: Options, dialogs: Sequence[Dialog], whole: Sequence[Dialog] = ()) -> Target:
    """For a run whose answers are judged."""
    target = choose_target(options, dialogs, whole)
    return replace(target, rules=RunRules.chosen(options, whole or dialogs, target.playback))


def judge_connection(options: Options) -> Connection | None:
    if not options.judge_endpoint:
        if options.judge_model or options.judge_api_key_env:
            raise InputError("The judge needs --judge-endpoint.")
        return None
    if options.gate != "meaning":
        raise InputError("The judge works only with --gate meaning.")
    return Connection(
        endpoint=options.judge_endpoint, model=options.judge_model, api_key_env=options.judge_api_key_env
    )


def connect_judge(options: Options) -> AbstractAsyncContextManager[Client | None]:
    return connect(judge, options) if (judge := judge_connection(options)) else nullcontext()


def agent_function(options: Agent) -> Callable[..., Any] | None:
    return options.agent_endpoint if callable(options.agent_endpoint) else None


def connection_options(options: Agent) -> dict[str, Any]:
    endpoint = options.agent_endpoint
    if function := agent_function(options):
        endpoint = f"python:{function.__module__}:{getattr(function, '__qualname__', 'callable')}"
    return {
        "endpoint": str(endpoint) if endpoint else None,
        "headers": dict(map(_header, options.header)) or None,
        "options": dict(map(_protocol_option, options.option)) or None,
        **{name: value for name, value in vars(options).items() if name in Connection.model_fields},
    }


def _header(line: str) -> tuple[str, str]:
    name, colon, value = line.partition(":")
    if not colon:
        raise InputError('Write each --header as "Name: value".')
    return name.strip(), value.strip()


def _protocol_option(line: str) -> tuple[str, Any]:
    name, equals, value = line.partition("=")
    if not equals:
        raise InputError("Write each --option as NAME=VALUE.")
    try:
        return name.strip(), orjson.loads(value) if value.startswith(("{", "[")) else value
    except ValueError as error:
        if not value.lstrip("[ ").startswith(("{", '"')):  # a path such as [0].output
            return name.strip(), value
        raise InputError("--option {name}: the value is not valid JSON: {error}", name, error) from None


def with_options(definition: "AgentDefinition", given: dict[str, Any]) -> "AgentDefinition":
    """Headers and the protocol's options are added to the suite's; all else replaces."""
    from turnproof.suite import overridden

    definition = overridden(definition, **{**given, "headers": None, "options": None})
    added = {name: getattr(definition, name) | (given[name] or {}) for name in ("headers", "options")}
    return overridden(definition, **added)


def _refuse_unchosen_prompt(dialogs: Sequence[Dialog]) -> None:
    for dialog in dialogs:
        if any(message.role == "system" for message in dialog.opening):
            raise InputError(
                "Dialog {id} has a system prompt, and sending that old prompt again would hide a change to "
                "it. Choose: --system-prompt FILE sends the current one, --system-prompt none suits an agent "
                "that has its own, and --system-prompt recorded sends the old one.",
                dialog.id,
            )


def _system_prompt(choice: str | Path) -> str | None:
    if choice in ("recorded", "none"):
        return None if choice == "recorded" else ""
    if not (text := read_text(Path(choice)).replace("\r\n", "\n").replace("\r", "\n").strip()):
        raise InputError("{choice} is empty. To send no system prompt, use --system-prompt none.", choice)
    return text
