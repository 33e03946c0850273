"""The gate: whether a run is a regression, and the sentence that says why."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from turnproof.plurals import counted
from turnproof.replay.baseline import SIGNIFICANCE, Before, was_sound
from turnproof.replay.breaks import agent_varies, recurring_break, unexplained_breaks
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
    if gate.name == "meaning":
        return dialog["degraded_turns"] > 0
    # A flaky turn does not fail, so it cannot pull the mean down either.
    turns = [turn for turn in dialog["turns"] if turn["verdict"] != "flaky"]
    kinds = (reason["kind"] for turn in turns if turn["verdict"] == "degraded" for reason in turn["reasons"])
    return mean_is_low(turns, gate) or any(kind.startswith("tool_") for kind in kinds)


def conclude(results: Sequence[DialogResult], gate: Gate) -> tuple[Conclusion, str]:
    verdicts = Counter(turn["verdict"] for dialog in results for turn in dialog["turns"])
    dialogs = sum(is_degraded(dialog, gate) for dialog in results)
    in_dialogs = f"{dialogs:,} of {counted(len(results), 'dialog')}"
    if gate.name == "meaning":
        degraded, total = verdicts["degraded"], verdicts.total()
        what = f"{degraded:,} of {counted(total, 'turn')} got worse, in {in_dialogs}"
    else:
        degraded, total = dialogs, len(results)
        what = f"{in_dialogs} got worse by the similarity rule"
    if degraded and 100 * degraded / total > gate.max_degraded:
        return "regression", f"{what}."
    if flaky := excess_flaky(
        (turn for dialog in results for turn in dialog["turns"]), gate.max_degraded / 100
    ):
        return "regression", _too_flaky(flaky, verdicts.total())
    if verdicts["error"]:
        return "incomplete", _untested(verdicts["error"], verdicts.total())
    if degraded:
        return "unchanged", f"{what}, which is within the allowed {gate.max_degraded:g}%."
    if verdicts["improved"] and not verdicts["degraded"]:
        return "improvement", f"{counted(verdicts['improved'], 'turn')} improved, and none got worse."
    if verdicts["identical"] == verdicts.total():
        return "unchanged", "Every answer is the same as in the reference."
    return "unchanged", "Some answers differ, but no dialog got worse."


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
    change = (
        f"{baseline['newly_degraded_turns']:,} newly degraded, {baseline['improved_turns']:,} improved, "
        f"{baseline['difference']:+g} points (95% interval {low:+g} to {high:+g})"
    )
    significant = baseline["p_value"] <= SIGNIFICANCE
    if significant and baseline["difference"] > 0:
        return "regression", f"More turns are degraded than in the baseline: {change}."
    if certain:
        always = f"{CERTAIN_ANSWERS} answers of {CERTAIN_ANSWERS}"
        return "regression", f"{counted(certain, 'turn')}, sound in the baseline, got worse in {always}."
    if recurring := recurring_break(results, before):
        text, dialogs = recurring
        return "regression", f"The same finding is new in {counted(dialogs, 'dialog')}: {text}."
    flaky_before = sum(turn["verdict"] == "flaky" for turn in before.values()) / len(before)
    if flaky := excess_flaky((turn for _, turn in turns), _NOISE_MARGIN * flaky_before):
        return "regression", _too_flaky(flaky, len(turns))
    unexplained = unexplained_breaks(results, baseline, before)
    if 0.5**unexplained <= SIGNIFICANCE and not agent_varies(results, before):
        return (
            "regression",
            f"{counted(unexplained, 'turn')} got worse in an agent that repeats itself: {change}.",
        )
    if untested:
        return "incomplete", _untested(untested, len(turns))
    if unexplained:
        return "incomplete", (
            f"{counted(unexplained, 'turn')} got worse, and only asking again can tell a steady break "
            f"from chance: {change}. `turnproof replay` asks again where the baseline was sound."
        )
    if significant:
        return "improvement", f"Fewer turns are degraded than in the baseline: {change}."
    return "unchanged", f"No clear change from the baseline: {change}."


def _too_flaky(flaky: int, total: int) -> str:
    return f"{flaky:,} of {counted(total, 'turn')} went wrong in some answers, far more than noise explains."


def _untested(untested: int, total: int) -> str:
    return f"No regression was seen, but {untested:,} of {counted(total, 'turn')} could not be tested."
