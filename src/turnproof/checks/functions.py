"""A rule written in Python: a function of the answer that gives a pass or a score."""

import asyncio
import inspect
import math
from collections.abc import Callable
from numbers import Real
from typing import Any

from turnproof.blocking import call_aside
from turnproof.checks.answer import Answer
from turnproof.checks.exact import Found
from turnproof.checks.results import Unchecked
from turnproof.errors import InputError
from turnproof.messages import msg
from turnproof.suite import Rule
from turnproof.text.quoting import shorten
from turnproof.wire.messages import message_to_json

_SECONDS = 60
#: What a function gets, after the answer's text, if it has a parameter of that name.
_OFFERED: dict[str, Callable[[Answer], Any]] = {
    "user": lambda answer: answer.dialog.turns[-1].user if answer.dialog.turns else "",
    "messages": lambda answer: [message_to_json(message) for message in answer.dialog.messages],
    "calls": lambda answer: [
        {"name": call.name, "arguments": call.arguments, "result": call.result and call.result.content}
        for call in answer.calls
    ],
    "reference": lambda answer: answer.reference,
}


def load_function(rule: Rule) -> tuple[Callable[..., Any], list[str]]:
    """The rule's function, and the names of what it asks for."""
    from turnproof.agents.python import load_callable

    function = load_callable(rule.endpoint)
    try:
        signature = inspect.signature(function)
        wanted = [name for name in list(signature.parameters)[1:] if name in _OFFERED]
        signature.bind("", **dict.fromkeys(wanted))
    except (TypeError, ValueError) as error:
        raise InputError(
            "{function} must take the answer's text, and may also take {names}: {error}",
            rule.python,
            ", ".join(_OFFERED),
            error,
        ) from None
    return function, wanted


async def ask_function(rule: Rule, answer: Answer) -> Found | None:
    """None when the answer has nothing that the function looks at. Raises Unchecked."""
    function, wanted = load_function(rule)
    if not answer.text and "calls" not in wanted:
        return None
    given = {name: _OFFERED[name](answer) for name in wanted}
    try:
        async with asyncio.timeout(_SECONDS):
            result = await call_aside(lambda: function(answer.text, **given))
    except (Exception, SystemExit) as error:
        raise Unchecked("{function} failed: {error}", rule.python, shorten(repr(error), 300)) from None
    return _read(rule, result)


def _read(rule: Rule, result: Any) -> Found:
    value, reason = result if isinstance(result, tuple) and len(result) == 2 else (result, "")
    reason = shorten(str(reason or ""), 500).encode(errors="replace").decode()
    if getattr(value, "shape", None) == ():  # NumPy's bool is no bool
        value = value.item()
    if isinstance(value, bool):
        return Found(value, reason or msg("{function} returned {value}", rule.python, str(value)))
    if not isinstance(value, Real) or not math.isfinite(value):
        raise Unchecked(
            "{function} returned {value}, which is neither True, False nor a score",
            rule.python,
            shorten(repr(value), 100),
        )
    if rule.min is None:
        raise Unchecked("{function} returned a score, so its rule needs `min`", rule.python)
    score = float(value)
    verdict = msg("The score is {score:g}, and {least:g} is needed", score, rule.min)
    return Found(score >= rule.min, verdict + (f": {reason}" if reason else ""), score=score)
