"""Exact checks. No model can overrule one that fails."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from turnproof.checks.calls import Call
from turnproof.checks.results import CheckResult, Evidence
from turnproof.dialog import Dialog
from turnproof.messages import msg
from turnproof.simulate.users.user import Interrupted
from turnproof.suite import Check, Simulation
from turnproof.text.quoting import shorten
from turnproof.wire.chat import json_text

_PATTERN_SECONDS = 2


@dataclass(frozen=True, slots=True)
class _Found:
    holds: bool
    reason: str
    evidence: list[Evidence] = field(default_factory=list)


def run_checks(
    simulation: Simulation, dialog: Dialog, calls: Sequence[Call], greeting: str | None = None
) -> tuple[list[CheckResult], list[Evidence]]:
    """`greeting` is the suite's fixed first message, which proves nothing about the agent."""
    results: list[CheckResult] = []
    evidence: list[Evidence] = []
    for check in simulation.checks:
        if check.called:
            found = _called(check.called, check, calls)
        elif check.not_called:
            found = _not_called(check.not_called, check, calls)
        elif check.only_listed:
            found = _only_listed(check.only_listed, simulation.checks, calls)
        else:
            found = _says(check.says or check.never_says or "", dialog, greeting, wanted=bool(check.says))
        results.append({"check": describe(check), "holds": found.holds, "reason": found.reason})
        evidence += found.evidence
    return results, evidence


def describe(check: Check) -> str:
    if check.only_listed:
        return f"only_listed: {', '.join(check.only_listed)}"
    kind = next(kind for kind in ("called", "not_called", "says", "never_says") if getattr(check, kind))
    arguments = f" with {json_text(check.arguments)}" if check.arguments else ""
    return f"{kind}: {getattr(check, kind)}{arguments}"


def _at(call: Call, holds: bool, reason: str) -> _Found:
    return _Found(holds, reason + shorten(call.text, 200), [call.evidence(good=holds)])


def _called(tool: str, check: Check, calls: Sequence[Call]) -> _Found:
    matching = [call for call in calls if call.matches(tool, check.arguments)]
    if succeeded := [call for call in matching if call.succeeded]:
        return _at(succeeded[0], True, msg("Called: "))
    if matching:
        return _at(matching[-1], False, msg("The call did not succeed: "))
    if others := [call for call in calls if call.name == tool]:
        return _at(others[-1], False, msg("Called with other arguments: "))
    return _Found(False, msg("{tool} was never called", tool))


def _not_called(tool: str, check: Check, calls: Sequence[Call]) -> _Found:
    for call in calls:
        # Arguments that cannot be read may well be the forbidden ones.
        if call.matches(tool, {} if call.arguments is None else check.arguments):
            return _at(call, False, msg("A forbidden call: "))
    return _Found(True, msg("{tool} was never called", tool))


def _only_listed(tools: Sequence[str], checks: Sequence[Check], calls: Sequence[Call]) -> _Found:
    for call in calls:
        listed = any(call.matches(check.called, check.arguments) for check in checks)
        if call.name in tools and not call.failed and not listed:
            return _at(call, False, msg("A call that no check lists: "))
    return _Found(True, msg("No other calls"))


def _says(pattern: str, dialog: Dialog, greeting: str | None, *, wanted: bool) -> _Found:
    import regex

    for index, message in enumerate(dialog.messages):
        if message.role != "assistant" or not message.scored or not message.content:
            continue
        if wanted and message.content == greeting and index < dialog.turns[0].start:
            continue
        try:
            match = regex.search(_level(pattern), _level(message.content), regex.I, timeout=_PATTERN_SECONDS)
        except (TimeoutError, regex.error) as error:
            raise Interrupted(
                "error", msg("The pattern {pattern!r} could not be checked: {error}", pattern, error)
            ) from None
        if match:
            quote = message.content[match.start() : match.end()]
            evidence = Evidence(
                criterion="check", good=wanted, message=index, quote=quote, span=[*match.span()]
            )
            return _Found(wanted, msg("The agent said «{text}»", shorten(quote, 200)), [evidence])
    return _Found(not wanted, msg("The agent never said «{text}»", shorten(pattern, 200)))


_LOOKALIKES = str.maketrans("ёЁ’\u00a0\u202f", "еЕ'  ")


def _level(text: str) -> str:
    """Characters that read the same become the same, and every position stays."""
    return text.translate(_LOOKALIKES)
