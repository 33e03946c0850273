"""Telling a turn that is worse from one that was unlucky, by its further answers."""

from collections.abc import Sequence

from turnproof.replay.results import TurnResult, Verdict

#: A turn that was sound in the baseline fails the gate when it has a finding this many times running.
CERTAIN_ANSWERS = 5


def wants_another(again: Sequence[Verdict], confirm: int, sound_in_baseline: bool) -> bool:
    """Whether to ask a flagged turn once more, given the verdicts on its further answers so far."""
    if len(again) < confirm:
        return True
    never_sound = all(verdict in ("degraded", "error") for verdict in again)
    return sound_in_baseline and never_sound and len(again) + 1 < CERTAIN_ANSWERS


def settle(result: TurnResult, again: Sequence[Verdict], confirm: int) -> None:
    """Record the further answers in the result. An error among them never counts for the agent."""
    if not again:
        return
    result["answers"] = 1 + len(again) - again.count("error")
    result["flagged_answers"] = 1 + again.count("degraded")
    flagged, errors = 1 + again[:confirm].count("degraded"), again[:confirm].count("error")
    sound = 1 + confirm - flagged - errors
    if flagged > sound:
        return
    if sound >= flagged + errors:
        result["verdict"] = "flaky"
    else:
        result["verdict"] = "error"
        result["error"] = "its answer had a finding, and the agent failed when it was asked again"
        result.update({"bleu": None, "meteor": None, "sem_sim": None})
        result.update({"rouge-1": None, "rouge-2": None, "rouge-l": None})
