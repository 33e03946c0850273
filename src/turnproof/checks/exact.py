"""Exact checks. No model can overrule one that fails."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from turnproof.checks.calls import Call, calls_of
from turnproof.checks.results import CheckResult, Evidence, Unchecked
from turnproof.checks.state import mismatches
from turnproof.checks.wording import find
from turnproof.dialog import Dialog, Message
from turnproof.messages import joined, msg
from turnproof.suite import Check, Wording
from turnproof.text.quoting import shorten
from turnproof.wire.building import dialog_field

_SHOWN_MISMATCHES = 3


@dataclass(frozen=True, slots=True)
class Found:
    holds: bool
    reason: str
    evidence: list[Evidence] = field(default_factory=list)
    score: float | None = None


def run_checks(
    checks: Sequence[Check], dialog: Dialog, greeting: str | None = None
) -> tuple[list[CheckResult], list[Evidence]]:
    """`greeting` is the suite's fixed first message, which proves nothing. Raises Unchecked."""
    results: list[CheckResult] = []
    evidence: list[Evidence] = []
    spoken, calls = list(enumerate(dialog.messages)), calls_of(dialog)
    own = [(i, m) for i, m in spoken if m.content != greeting or i >= len(dialog.opening)]
    for check in checks:
        if check.called:
            found = _called(check.called, check, calls)
        elif check.only_listed:
            found = _only_listed(check.only_listed, checks, calls)
        elif check.in_order:
            found = _in_order(check.in_order, calls)
        elif check.state:
            found = _state(check.state, dialog)
        else:
            found = check_messages(check, own if check.says else spoken, calls)
        results.append({"check": check.title, "holds": found.holds, "reason": found.reason})
        evidence += found.evidence
    return results, evidence


def check_messages(check: Check, messages: Sequence[tuple[int, Message]], calls: Sequence[Call]) -> Found:
    """The checks that one answer can meet as well as a whole dialog. Each message comes with its place."""
    if check.not_called:
        return _not_called(check.not_called, check, calls)
    return _says(check.says or check.never_says or "", messages, wanted=bool(check.says))


def _at(call: Call, holds: bool, reason: str) -> Found:
    return Found(holds, reason + shorten(call.text, 200), [call.evidence(good=holds)])


def _called(tool: str, check: Check, calls: Sequence[Call]) -> Found:
    matching = [call for call in calls if call.matches(tool, check.arguments)]
    if succeeded := [call for call in matching if call.succeeded]:
        # A call with no result may have acted, so it can be one too many, though it cannot make up a lack.
        made = [call for call in matching if not call.failed]
        for counted in (succeeded, made) if check.times else ():
            if len(counted) != check.times:
                code = msg(
                    "Called {n} time, not {times}: |Called {n} times, not {times}: ",
                    len(counted),
                    check.times,
                )
                return _at(counted[-1], False, code)
        return _at(succeeded[0], True, msg("Called: "))
    if matching:
        return _at(matching[-1], False, msg("The call did not succeed: "))
    if others := [call for call in calls if call.name == tool]:
        return _at(others[-1], False, msg("Called with other arguments: "))
    return Found(False, msg("{tool} was never called", tool))


def _not_called(tool: str, check: Check, calls: Sequence[Call]) -> Found:
    for call in calls:
        # Arguments that cannot be read may well be the forbidden ones.
        if call.matches(tool, {} if call.arguments is None else check.arguments):
            return _at(call, False, msg("A forbidden call: "))
    return Found(True, msg("{tool} was never called", tool))


def _only_listed(tools: Sequence[str], checks: Sequence[Check], calls: Sequence[Call]) -> Found:
    for call in calls:
        listed = any(call.matches(check.called, check.arguments) for check in checks)
        if call.name in tools and not call.failed and not listed:
            return _at(call, False, msg("A call that no check lists: "))
    return Found(True, msg("No other calls"))


def _in_order(tools: Sequence[str], calls: Sequence[Call]) -> Found:
    """Doing it over in the right order does not undo a call that came too early."""
    done = 0
    for call in calls:
        if call.name == tools[done]:
            done += call.succeeded
        elif not call.failed and call.name in tools[done:] and call.name not in tools[:done]:
            return _at(call, False, msg("Called before {tool}: ", tools[done]))
        if done == len(tools):
            return Found(True, msg("Called in this order"))
    if done:
        return Found(False, msg("No call of {tool} succeeded after {earlier}", tools[done], tools[done - 1]))
    return Found(False, msg("No call of {tool} succeeded", tools[0]))


def _state(wanted: dict[str, Any], dialog: Dialog) -> Found:
    state = dialog_field(dialog, "final_state")
    if not isinstance(state, dict):
        raise Unchecked("The dialog has no `final_state`, so its state cannot be checked.")
    wrong = list(islice(mismatches(state, wanted), _SHOWN_MISMATCHES))
    return Found(not wrong, joined("; ", wrong) or msg("The state is as wanted"))


def _says(wording: Wording, messages: Sequence[tuple[int, Message]], *, wanted: bool) -> Found:
    for index, message in messages:
        if message.role != "assistant" or not message.scored or not message.content:
            continue
        if span := find(wording, message.content, wanted=wanted):
            quote = message.content[slice(*span)]
            evidence = Evidence(criterion="check", good=wanted, message=index, quote=quote, span=[*span])
            return Found(wanted, msg("The agent said «{text}»", shorten(quote, 200)), [evidence])
    text = wording if isinstance(wording, str) else wording.text
    return Found(not wanted, msg("The agent never said «{text}»", shorten(text, 200)))
