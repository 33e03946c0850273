"""Newly degraded turns on their own. In a total, turns that were fixed would cancel them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from turnproof.replay.baseline import SIGNIFICANCE, Before, new_reasons
from turnproof.replay.changes import group_reasons
from turnproof.replay.new_findings import is_about_calls
from turnproof.replay.results import Baseline, DialogResult, TurnResult, turns_of
from turnproof.stats import clustered_interval, sign_flip_p

#: An excess of breaks passes for noise only if chance gives one as large more often than this.
_ORDINARY = 0.2
#: An agent is seen to vary when this share of its sound answers differs between the two runs.
_REWORDED = 0.2


def recurring_break(results: Sequence[DialogResult], before: Before) -> tuple[str, int] | None:
    """A finding that came in more dialogs than it left, beyond chance, and the number of those dialogs."""
    found, steps = [], {}
    for place, turn in turns_of(results).items():
        if (change := turn.get("change")) in ("newly_degraded", "improved"):
            steps[place] = -1 if change == "improved" else 1
            reasons = before[place]["reasons"] if steps[place] < 0 else new_reasons(before.get(place), turn)
            found += [(place, reason) for reason in reasons]
    balance: dict[str, Counter[str]] = defaultdict(Counter)
    for group in group_reasons(found):
        dialogs = balance[group.typical["text"]]
        for place in group.turns:
            dialogs[place[0]] += steps[place]
    # Findings share the level of significance, apart from those in too few dialogs ever to reach it.
    tested = [
        (sign_flip_p(net), text, sum(step > 0 for step in net))
        for text, dialogs in balance.items()
        if 0.5 ** len(net := [step for step in dialogs.values() if step]) <= SIGNIFICANCE
    ]
    return min(tested)[1:] if tested and min(tested)[0] <= SIGNIFICANCE / len(tested) else None


def unexplained_breaks(results: Sequence[DialogResult], baseline: Baseline, before: Before) -> int:
    """How many turns may be broken for good: too many to overlook, and not shown to be noise."""
    breaks = [sum(map(_never_sound, dialog["turns"])) for dialog in results]
    low, _ = clustered_interval(breaks, [dialog["total_turns"] for dialog in results])
    return sum(breaks) if low > 0 and not _looks_like_noise(results, baseline, before) else 0


def new_wrong_calls(results: Sequence[DialogResult], before: Before) -> int:
    """How many turns began to make wrong calls. Even one matters, unless they come and go as noise does."""
    turns = [(before.get(place), turn) for place, turn in turns_of(results).items()]
    came = sum(_never_sound(now) and any(map(is_about_calls, new_reasons(old, now))) for old, now in turns)
    fixed = (old["reasons"] for old, now in turns if old and now.get("change") == "improved")
    went = any(is_about_calls(reason) for reasons in fixed for reason in reasons)
    return 0 if went and agent_varies(results, before) else came


def _never_sound(turn: TurnResult) -> bool:
    return turn.get("change") == "newly_degraded" and turn.get("flagged_answers") == turn.get("answers")


def _looks_like_noise(results: Sequence[DialogResult], baseline: Baseline, before: Before) -> bool:
    """Noise breaks about as many turns as it fixes, and it also rewords the answers that stay sound."""
    level = _ORDINARY if baseline["difference"] > 0 else SIGNIFICANCE
    balanced = baseline["p_value"] > level and baseline["interval"][0] <= 0
    return balanced and agent_varies(results, before)


def agent_varies(results: Sequence[DialogResult], before: Before) -> bool:
    reworded = [
        turn["actual"] != before[place]["actual"]
        for place, turn in turns_of(results).items()
        if turn["verdict"] != "error" and "change" not in turn and place in before
    ]
    return bool(reworded) and fmean(reworded) >= _REWORDED
