"""What is wrong with an answer that was not wrong with another answer to the same turn."""

import re
from collections.abc import Sequence
from itertools import permutations

from turnproof.compare.finding import CONFLICTS
from turnproof.compare.tool_calls import same_call
from turnproof.dialog import ToolCall
from turnproof.replay.changes import is_same_change
from turnproof.replay.confirm import WHOLESALE
from turnproof.replay.results import Reason, TurnResult


def new_findings(turn: TurnResult, earlier: TurnResult) -> list[Reason]:
    """Those that all of the turn's answers have, and `earlier` lacks.

    A value that was wrong and is now wrong in another way is new only if it is steady: a random one,
    such as a ticket's number, differs in every run.
    """
    elsewhere = _lacking(turn, earlier, by_value=False)
    return [
        reason
        for reason in _lacking(turn, earlier, by_value=True)
        if "unsteady" not in reason or (reason["unsteady"] == "value" and reason in elsewhere)
    ]


def mark_unsteady(answers: Sequence[TurnResult]) -> None:
    for answer, other in permutations([each for each in answers if each["verdict"] != "error"], 2):
        for reason in _lacking(answer, other, by_value=True):
            reason.setdefault("unsteady", "value")
        for reason in _lacking(answer, other, by_value=False):
            reason["unsteady"] = "finding"


def is_about_calls(reason: Reason) -> bool:
    return reason["kind"].startswith("tool_")


def same_calls(one: TurnResult, other: TurnResult) -> bool:
    ours, theirs = (
        [ToolCall("", call["name"], call["arguments"]) for call in turn.get("actual_calls", ())]
        for turn in (one, other)
    )
    return len(ours) == len(theirs) and all(map(same_call, ours, theirs))


def _lacking(turn: TurnResult, other: TurnResult, *, by_value: bool) -> list[Reason]:
    """With `by_value`, another wrong call or value is another finding."""
    known = [*other.get("reasons", ()), *other.get("notes", ())]
    # The same answer has nothing new, however another release words its findings.
    calls_known = same_calls(turn, other) or (
        not by_value and any(map(is_about_calls, other.get("reasons", ())))
    )

    def is_known(reason: Reason) -> bool:
        if any(is_same_change(reason, each) for each in known):
            return True
        if is_about_calls(reason):
            return calls_known
        if turn["actual"] == other["actual"]:
            return True
        start, end = reason.get("actual_span", (0, 0))
        is_value = reason["kind"] in (*CONFLICTS, "structure")
        if by_value and is_value and not _words(turn["actual"][start:end]) <= _words(other["actual"]):
            return False
        return any(_is_alike(reason, each) for each in known)

    return [reason for reason in turn.get("reasons", ()) if not is_known(reason)]


def _is_alike(reason: Reason, known: Reason) -> bool:
    """One statement of the reference can go wrong in many wordings."""
    wrong_values = {term for term in known.get("terms", ()) if term[0] == "+" and known["kind"] in CONFLICTS}
    if reason["kind"] == "contradiction" and wrong_values & set(reason.get("terms", ())):
        return True
    ours, theirs = reason.get("expected_span"), known.get("expected_span")
    if reason["kind"] in WHOLESALE or not ours:
        return reason["kind"] == known["kind"] and reason["kind"] in (*WHOLESALE, "cut_off", "similarity")
    return known["kind"] in WHOLESALE or bool(theirs and ours[0] < theirs[1] and theirs[0] < ours[1])


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
