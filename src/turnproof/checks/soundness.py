"""Checks that could never fail, and so would pass a broken agent.

They are refused when a run starts, not when a suite is read: a stored suite must still open to be mended,
and a log can bring tools of its own.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from turnproof.checks.wording import matches_anything
from turnproof.dialog import Dialog, Tool
from turnproof.errors import InputError
from turnproof.messages import msg
from turnproof.suite import Check, Suite
from turnproof.suite.base import suggestion

NO_CALLS_SHOWN = msg(
    "No dialog shows a tool call. If the log leaves calls out, its tool checks prove nothing."
)
_NEAR = 0.75


def checks_of(suite: Suite) -> list[Check]:
    return [*suite.rules, *(check for simulation in suite.simulations for check in simulation.checks)]


def require_sound(checks: Iterable[Check], tools: Sequence[Tool], dialogs: Sequence[Dialog] = ()) -> None:
    """`tools` are those that the agent is known to have. A name that `dialogs` call is known too."""
    schemas = {tool.name: tool.parameters for tool in tools}
    known = {*schemas, *called_in(dialogs)}
    for check in checks:
        for cause in _causes(check, schemas, known):
            raise InputError("«{check}» would test nothing: {cause}", check.title, cause)


def near_misses(checks: Iterable[Check], called: set[str], tools: Sequence[Tool]) -> list[str]:
    """Notes on forbidden tools that nothing lists or calls, beside a call with nearly that name."""
    by_words = {_words(name): name for name in sorted(called)}
    forbidden = {name for check in checks for name in _forbidden(check)}
    return [
        msg(
            "The agent never called {name}, but it did call {other}. Is that the tool meant?",
            name,
            by_words[near],
        )
        for name in sorted(forbidden - called - {tool.name for tool in tools})
        for near in get_close_matches(_words(name), by_words, n=1, cutoff=_NEAR)
    ]


def _causes(check: Check, schemas: Mapping[str, Mapping[str, Any]], known: set[str]) -> Iterator[str]:
    pattern = check.says or check.never_says
    if isinstance(pattern, str) and matches_anything(pattern):
        advice = msg(". For plain text, write {form}", '{text: "…"}')
        yield msg("the pattern matches any text, even an empty one") + advice
    for name in _forbidden(check):
        if schemas and name not in known:
            hint = suggestion(name, sorted(known)) or msg("; if it has, add it to `tools`")
            yield msg("the agent has no tool {name!r}{hint}", name, hint)
    if check.not_called:
        yield from _unknown_arguments(check.arguments, schemas.get(check.not_called))


def _unknown_arguments(arguments: Any, schema: Any) -> Iterator[str]:
    if not isinstance(schema, Mapping):
        return
    if isinstance(arguments, list):
        for item in arguments:
            yield from _unknown_arguments(item, schema.get("items"))
    properties = schema.get("properties")
    if not isinstance(arguments, dict) or not isinstance(properties, Mapping):
        return
    is_open = any(map(schema.get, ("additionalProperties", "patternProperties", "allOf", "anyOf", "oneOf")))
    for name, value in arguments.items():
        if name in properties:
            yield from _unknown_arguments(value, properties[name])
        elif not is_open:
            hint = suggestion(str(name), map(str, properties))
            yield msg("the tool has no argument {name!r}{hint}", name, hint)


def _forbidden(check: Check) -> list[str]:
    """The tools of a check that holds when they are never called."""
    return [check.not_called] if check.not_called else check.only_listed or []


def called_in(dialogs: Sequence[Dialog]) -> set[str]:
    return {call.name for dialog in dialogs for message in dialog.messages for call in message.tool_calls}


def _words(name: str) -> str:
    """The same for cancel_order, cancelOrder and order.cancel."""
    return " ".join(sorted(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())))
