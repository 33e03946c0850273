"""Everything in a suite that would run Python, or read a file or the environment."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from turnproof.confidential import VARIABLE
from turnproof.suite.base import Place
from turnproof.suite.model import Suite
from turnproof.suite.writing import suite_to_json


@dataclass(frozen=True, slots=True)
class Privilege:
    kind: Literal["python", "file", "environment"]
    #: The `python:module:callable`, the path or the variable's name.
    name: str
    place: Place


def privileges(suite: Suite) -> list[Privilege]:
    """A server runs other people's suites, and must allow each of these before it does."""
    found = [Privilege("file", suite.prompts, ("prompts",))] if suite.prompts else []
    for index, rule in enumerate(suite.rules):
        if rule.python:
            found.append(Privilege("python", rule.endpoint, ("rules", index, "python")))
    return found + [need for place, target in targets(suite_to_json(suite)) for need in _needs(target, place)]


def targets(suite: dict[str, Any]) -> Iterator[tuple[Place, dict[str, Any]]]:
    """The connections, MCP servers and handlers in what `suite_to_json` gave."""
    yield from (((role,), suite[role]) for role in ("agent", "simulator", "arbiter") if role in suite)
    yield from ((("more_arbiters", index), each) for index, each in enumerate(suite.get("more_arbiters", ())))
    tools = suite.get("agent", {}).get("tools", ())
    mocks: dict[Place, Any] = {("agent", "tools", index): tool for index, tool in enumerate(tools)}
    for index, simulation in enumerate(suite.get("simulations", ())):
        mocks |= {("simulations", index, "mocks", name): m for name, m in simulation.get("mocks", {}).items()}
    for kind in ("mcp", "handler"):
        yield from (((*place, kind), mock[kind]) for place, mock in mocks.items() if kind in mock)


def _needs(target: dict[str, Any], place: Place) -> Iterator[Privilege]:
    endpoint = target.get("endpoint", "")
    if endpoint.strip().startswith("python:") or target.get("protocol") == "python":
        yield Privilege("python", endpoint, (*place, "endpoint"))
    if variable := target.get("api_key_env"):
        yield Privilege("environment", variable, (*place, "api_key_env"))
    for header, value in target.get("headers", {}).items():
        for name in VARIABLE.findall(value):
            yield Privilege("environment", name, (*place, "headers", header))
    for option, value in target.get("options", {}).items():
        if option.endswith("_env"):
            yield Privilege("environment", str(value), (*place, "options", option))
        elif option.endswith("_file"):
            yield Privilege("file", str(value), (*place, "options", option))
