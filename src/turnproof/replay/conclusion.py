"""The gate: whether a run is a regression, and the sentence that says why."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from turnproof.messages import msg
from turnproof.messages.terms import turns_counted
from turnproof.replay.baseline import SIGNIFICANCE, Before, was_sound
from turnproof.replay.breaks import agent_varies, new_wrong_calls, recurring_break, unexplained_breaks
from turnproof.replay.confirm import CERTAIN_ANSWERS
from turnproof.replay.noise import excess_flaky
from turnproof.replay.results import Baseline, Conclusion, DialogResult, TurnResult
from turnproof.replay.settings import Gate

#: The baseline's share of flaky turns is itself one draw.
_NOISE_MARGIN = 1.5


def mean_is_low(turns: Sequence[TurnResult], gate: Gate) -> bool:
    similarities = [turn["sem_sim"] for turn in turns if turn["sem_sim"] is not None]
    return bool(similarities) and fmean(similarities) < gate.dialog_threshold


def is_degraded(dialog: DialogResult, gate: Gate) -> bool:
    if gate.gate == "meaning":
        return dialog["degraded_turns"] > 0
    # A flaky turn does not fail, so it cannot pull the mean down either.
    turns = [turn for turn in dialog["turns"] if turn["verdict"] != "flaky"]
    kinds = (reason["kind"] for turn in turns if turn["verdict"] == "degraded" for reason in turn["reasons"])
    return mean_is_low(turns, gate) or any(kind.startswith("tool_") for kind in kinds)


def conclude(results: Sequence[DialogResult], gate: Gate) -> tuple[Conclusion, str]:
    verdicts = Counter(turn["verdict"] for dialog in results for turn in dialog["turns"])
    dialogs = sum(is_degraded(dialog, gate) for dialog in results)
    in_dialogs = msg("{count:,} of {n:,} dialog|{count:,} of {n:,} dialogs", dialogs, len(results))
    if gate.gate == "meaning":
        degraded, total = verdicts["degraded"], verdicts.total()
        what = msg("{degraded} got worse, in {dialogs}", _of_turns(degraded, total), in_dialogs)
    else:
        degraded, total = dialogs, len(results)
        what = msg("{dialogs} got worse by the similarity rule", in_dialogs)
    if degraded and 100 * degraded / total > gate.max_degraded:
        return "regression", what + "."
    if flaky := excess_flaky(
        (turn for dialog in results for turn in dialog["turns"]), gate.max_degraded / 100
    ):
        return "regression", _too_flaky(flaky, verdicts.total())
    if verdicts["error"]:
        return "incomplete", _untested(verdicts["error"], verdicts.total())
    if degraded:
        return "unchanged", msg("{what}, which is within the allowed {limit:g}%.", what, gate.max_degraded)
    if verdicts["improved"] and not verdicts["degraded"]:
        return "improvement", msg(
            "{improved} improved, and none got worse.", turns_counted(verdicts["improved"])
        )
    if verdicts["identical"] == verdicts.total():
        if any("freed" in turn for dialog in results for turn in dialog["turns"]):
            return "unchanged", msg("The answers differ from the reference only where `varies` allows it.")
        return "unchanged", msg("Every answer is the same as in the reference.")
    return "unchanged", msg("Some answers differ, but no dialog got worse.")


def conclude_with_baseline(
    results: Sequence[DialogResult], baseline: Baseline, before: Before
) -> tuple[Conclusion, str]:
    turns = [(dialog["dialog_id"], turn) for dialog in results for turn in dialog["turns"]]
    answers_of_broken = [
        turn["answers"]
        for dialog_id, turn in turns
        if "answers" in turn
        and turn["flagged_answers"] == turn["answers"]
        and was_sound(before, dialog_id, turn)
    ]
    certain = sum(answers >= CERTAIN_ANSWERS for answers in answers_of_broken)
    untested = sum(turn["verdict"] == "error" for _, turn in turns) + len(answers_of_broken) - certain
    low, high = baseline["interval"]
    change = msg(
        "{newly:,} newly degraded, {improved:,} improved, {difference:+g} points (95% interval {low:+g} to "
        "{high:+g})",
        baseline["newly_degraded_turns"],
        baseline["improved_turns"],
        baseline["difference"],
        low,
        high,
    )
    significant = baseline["p_value"] <= SIGNIFICANCE
    if significant and baseline["difference"] > 0:
        return "regression", msg("More turns are degraded than in the baseline: {change}.", change)
    if certain:
        always = msg("{answers} answers of {answers}", CERTAIN_ANSWERS)
        return "regression", msg(
            "{certain}, sound in the baseline, got worse in {always}.", turns_counted(certain), always
        )
    if recurring := recurring_break(results, before):
        text, dialogs = recurring
        in_dialogs = msg("{n:,} dialog|{n:,} dialogs", dialogs)
        return "regression", msg("The same finding is new in {dialogs}: {text}.", in_dialogs, text)
    flaky_before = sum(turn["verdict"] == "flaky" for turn in before.values()) / len(before)
    if flaky := excess_flaky((turn for _, turn in turns), _NOISE_MARGIN * flaky_before):
        return "regression", _too_flaky(flaky, len(turns))
    unexplained = unexplained_breaks(results, baseline, before)
    if 0.5**unexplained <= SIGNIFICANCE and not agent_varies(results, before):
        return (
            "regression",
            msg(
                "{unexplained} got worse in an agent that repeats itself: {change}.",
                turns_counted(unexplained),
                change,
            ),
        )
    if untested:
        return "incomplete", _untested(untested, len(turns))
    if unexplained := unexplained or new_wrong_calls(results, before):
        return "incomplete", (
            msg(
                "{unexplained} got worse, and only asking again can tell a steady break from chance: "
                "{change}. `turnproof replay` asks again where the baseline was sound.",
                turns_counted(unexplained),
                change,
            )
        )
    if significant:
        return "improvement", msg("Fewer turns are degraded than in the baseline: {change}.", change)
    return "unchanged", msg("No clear change from the baseline: {change}.", change)


def _of_turns(count: int, total: int) -> str:
    return msg("{count:,} of {n:,} turn|{count:,} of {n:,} turns", count, total)


def _too_flaky(flaky: int, total: int) -> str:
    return msg("{flaky} went wrong in some answers, far more than noise explains.", _of_turns(flaky, total))


def _untested(untested: int, total: int) -> str:
    return msg("No regression was seen, but {untested} could not be tested.", _of_turns(untested, total))
