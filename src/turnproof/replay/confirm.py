"""Telling a turn that is worse from one that was unlucky, by its further answers."""

from collections.abc import Sequence
from itertools import islice
from statistics import geometric_mean
from typing import cast

from turnproof.messages import msg
from turnproof.replay.changes import is_same_change
from turnproof.replay.results import Reason, TurnResult
from turnproof.replay.widespread import weight, with_odds

#: A turn that was sound in the baseline fails the gate when it has a finding this many times running.
CERTAIN_ANSWERS = 5
#: Two sure findings in three answers reach this, however high the threshold.
_MEAN_RISK = 0.6
#: Risks are cut to these before their odds are averaged, so that no one answer decides.
_LEAST, _MOST = 0.05, 0.98
#: Without samples, a loss that one turn alone shows needs so many times the odds, if the agent rewords.
_LONE_LOSS = 4
#: An answer with one of these has lost the whole reference, so it also has any lesser fault.
WHOLESALE = ("refusal", "context", "empty", "language", "judge")


def wants_another(
    first: TurnResult, again: Sequence[TurnResult], confirm: int, sound_in_baseline: bool
) -> bool:
    """Whether to ask a flagged turn once more, given the results of its further answers so far."""
    if len(again) < confirm:
        return True
    never_sound = all(other["verdict"] == "error" or _is_flagged(other, first) for other in again)
    return sound_in_baseline and never_sound and len(again) + 1 < CERTAIN_ANSWERS


def settle(result: TurnResult, again: Sequence[TurnResult], confirm: int, threshold: float) -> None:
    """Keep the findings that recur. An error among the answers never counts for the agent."""
    if not again:
        return
    result["answers"] = 1 + sum(other["verdict"] != "error" for other in again)
    result["flagged_answers"] = 1 + sum(_is_flagged(other, result) for other in again)
    answers = [result, *(other for other in again[:confirm] if other["verdict"] != "error")]
    errors = 1 + len(again[:confirm]) - len(answers)

    def stands(reason: Reason, unknown: int = 0) -> bool:
        """Most answers have it, and its mean risk counts: a doubtful finding needs all of them."""
        risks = [*(_risk_in(answer, reason) for answer in answers), *[1] * unknown]
        return 2 * sum(map(bool, risks)) > len(risks) and _mean(risks) >= _bar(reason, answers, threshold)

    def comes_and_goes(reason: Reason) -> bool:
        steady = "alone" in reason and all(_risk_in(answer, reason) for answer in answers)
        return reason.get("risk", 1) >= threshold and not steady

    reasons = result["reasons"]
    # Only first answers are pooled, so a further answer's findings are as lone as the first one's.
    alone = {"alone": True} if all("alone" in reason for reason in reasons) else {}
    others = (cast(Reason, reason | alone) for answer in answers[1:] for reason in answer["reasons"])
    # The places in a further answer mean nothing in the first, which the report shows.
    later = (_unplaced(reason) for reason in others if stands(reason))
    if kept := [reason for reason in reasons if stands(reason)] or list(islice(later, 1)):
        _keep(result, kept)
    elif errors and any(stands(reason, unknown=errors) for reason in reasons):
        result["verdict"] = "error"
        result["error"] = msg("its answer had a finding, and the agent failed when it was asked again")
        result.update({"bleu": None, "meteor": None, "sem_sim": None})
        result.update({"rouge-1": None, "rouge-2": None, "rouge-l": None})
    elif any(map(comes_and_goes, reasons)):
        result["verdict"] = "flaky"
    else:
        result["verdict"] = "same"
        _keep(result, [])


def _mean(risks: Sequence[float]) -> float:
    """By their odds, so one answer that is clearly sound outweighs two that are in doubt."""
    cut = (min(max(risk, _LEAST), _MOST) for risk in risks)
    return round(with_odds(0.5, geometric_mean([risk / (1 - risk) for risk in cut])), 3)


def _bar(reason: Reason, answers: Sequence[TurnResult], threshold: float) -> float:
    """One answer has side remarks that the agent seldom repeats; a changed prompt shows in several turns."""
    may_be_optional = "alone" in reason and reason["kind"] == "omission" and "samples" not in answers[0]
    rewords = may_be_optional and len({answer["actual"] for answer in answers}) > 1
    return with_odds(min(threshold, _MEAN_RISK), _LONE_LOSS if rewords else 1)


def _keep(result: TurnResult, reasons: list[Reason]) -> None:
    if passing := [reason for reason in result["reasons"] if reason not in reasons]:
        result["notes"] = [*passing, *result.get("notes", [])]
    result["reasons"] = reasons


def _is_flagged(other: TurnResult, first: TurnResult) -> bool:
    widespread = (reason for reason in first["reasons"] if "widespread" in reason)
    return other["verdict"] == "degraded" or any(_risk_in(other, reason) for reason in widespread)


def _risk_in(answer: TurnResult, reason: Reason) -> float:
    found = (other for other in (*answer["reasons"], *answer.get("notes", ())) if _repeats(other, reason))
    return max((weight(other, widespread="widespread" in reason) for other in found), default=0)


def _repeats(later: Reason, first: Reason) -> bool:
    """Within one turn, it is enough that they find fault with the same place or in the same way."""
    one, other = later.get("expected_span"), first.get("expected_span")
    if later["kind"] in WHOLESALE or (one and other and one[0] < other[1] and other[0] < one[1]):
        return True
    if later["kind"] == first["kind"] and not (one or other):
        return True
    return is_same_change(later, first) or all(
        reason["kind"].startswith("tool_") for reason in (later, first)
    )


def _unplaced(reason: Reason) -> Reason:
    reason = reason.copy()
    reason.pop("actual_span", None)
    return reason
