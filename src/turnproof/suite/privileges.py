"""Everything in a suite that would run Python, or read a file or the environment."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from turnproof.connection import Connection
from turnproof.suite.agent import Handler, Mock
from turnproof.suite.model import Suite

_VARIABLE = re.compile(r"\$\{(\w+)\}")


@dataclass(frozen=True, slots=True)
class Privilege:
    kind: Literal["python", "file", "environment"]
    #: The `python:module:callable`, the path or the variable's name.
    name: str
    where: str


def privileges(suite: Suite) -> list[Privilege]:
    """A server runs other people's suites, and must allow each of these before it does."""
    found = [Privilege("file", suite.prompts, "prompts")] if suite.prompts else []
    for index, rule in enumerate(suite.rules):
        if rule.python:
            found.append(Privilege("python", rule.endpoint, f"rules[{index}].python"))
    return found + [need for where, target in _targets(suite) for need in _needs(target, where)]


def _targets(suite: Suite) -> Iterator[tuple[str, Connection | Handler]]:
    for role in ("agent", "simulator", "arbiter"):
        if connection := getattr(suite, role):
            yield role, connection
    for index, connection in enumerate(suite.more_arbiters):
        yield f"more_arbiters[{index}]", connection
    tools = suite.agent.tools if suite.agent else []
    yield from ((f"agent.tools[{index}].mcp", tool.mcp) for index, tool in enumerate(tools) if tool.mcp)
    mocks: dict[str, Mock] = {f"agent.tools[{index}]": tool for index, tool in enumerate(tools)}
    for index, simulation in enumerate(suite.simulations):
        mocks |= {f"simulations[{index}].mocks.{name}": mock for name, mock in simulation.mocks.items()}
    yield from ((f"{where}.handler", mock.handler) for where, mock in mocks.items() if mock.handler)


def _needs(target: Connection | Handler, where: str) -> Iterator[Privilege]:
    if target.endpoint.strip().startswith("python:") or getattr(target, "protocol", None) == "python":
        yield Privilege("python", target.endpoint, f"{where}.endpoint")
    if target.api_key_env:
        yield Privilege("environment", target.api_key_env, f"{where}.api_key_env")
    for header, value in target.headers.items():
        for name in _VARIABLE.findall(value):
            yield Privilege("environment", name, f"{where}.headers.{header}")
    for option, value in getattr(target, "options", {}).items():
        if option.endswith("_env"):
            yield Privilege("environment", str(value), f"{where}.options.{option}")
        elif option.endswith("_file"):
            yield Privilege("file", str(value), f"{where}.options.{option}")
