"""A run beside an earlier run on the same reference."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import TypeGuard, cast

from turnproof.dialog import Dialog, Turn, final_text
from turnproof.errors import InputError
from turnproof.messages import msg
from turnproof.replay.changes import group_changes
from turnproof.replay.identity import unchanged_turns
from turnproof.replay.new_findings import new_findings, same_calls
from turnproof.replay.pairs import accepted_texts
from turnproof.replay.results import (
    METRICS,
    Baseline,
    Change,
    DialogResult,
    GroupedChange,
    Reason,
    Report,
    Reproducibility,
    TurnResult,
    percent,
    turns_of,
)
from turnproof.replay.settings import Gate
from turnproof.stats import clustered_interval, sign_flip_p

#: One side of the 95% interval.
SIGNIFICANCE = 0.025
#: For a deterministic agent, and for one that is not.
_TOLERANCES = (0.01, 0.05)
#: Those that change how many turns of one agent are called degraded.
_SETTINGS = ("confirm", "meaning_threshold", "varies", "history", "tools")

Before = Mapping[tuple[str, int], TurnResult]


def baseline_turns(baseline: Report) -> Before:
    return {
        place: turn for place, turn in turns_of(baseline["dialogs"]).items() if turn["verdict"] != "error"
    }


def usable_baseline(baseline: Report, dialogs: Sequence[Dialog], gate: Gate) -> Report:
    """The baseline without its verdicts on turns that have changed in the reference since."""
    if (earlier_gate := baseline["configuration"].get("gate")) != gate.gate:
        raise InputError(
            "The baseline used --gate {earlier}, and this run uses --gate {now}.", earlier_gate, gate.gate
        )
    now = unchanged_turns(baseline, dialogs)
    usable = baseline.copy()
    usable["dialogs"] = [dialog.copy() for dialog in baseline["dialogs"]]
    for dialog in usable["dialogs"]:
        name = dialog["dialog_id"]
        dialog["turns"] = [t for t in dialog["turns"] if _still_holds(t, now.get((name, t["turn"])))]
    if not baseline_turns(usable):
        raise InputError("The baseline tested none of these turns. It must be a run on the same reference.")
    return usable


def _still_holds(earlier: TurnResult, turn: Turn | None) -> bool:
    """Its `also` texts may have changed, unless that decides this verdict."""
    if turn is None:
        return False
    texts = [text.strip() for text in accepted_texts(turn)] or [""]
    expected, actual = earlier["expected"].strip(), earlier["actual"].strip()
    accepted_since = actual != expected and actual in texts
    sampled = [final_text(sample).strip() for sample in turn.samples]
    return expected in (*texts, *sampled) and not accepted_since


def baseline_notes(baseline: Report, report: Report) -> list[str]:
    """What makes the two runs less alike than a paired test assumes."""
    notes, overall = [], report["overall"]
    if unpaired := overall["num_turns"] - overall["error_turns"] - report["baseline"]["compared_turns"]:
        notes.append(
            msg(
                "Turns that the baseline did not test, or that have changed in the reference since, count as "
                "sound in it: {unpaired:,}.",
                unpaired,
            )
        )
    earlier, now = baseline["configuration"], report["configuration"]
    if other := [
        name for name in _SETTINGS if name in earlier and name in now and earlier[name] != now[name]
    ]:
        options = ", ".join(f"--{name.replace('_', '-')}" for name in other)
        notes.append(
            msg("The baseline was run with another {options}, which can hide a change or feign one.", options)
        )
    return notes


def was_sound(before: Before, dialog_id: str, turn: TurnResult) -> bool:
    """Whether it was free of what it shows now. One that the baseline did not test is held to be."""
    earlier = before.get((dialog_id, turn["turn"]))
    return (
        earlier is None
        or earlier["verdict"] not in ("degraded", "flaky")
        or bool(new_findings(turn, earlier))
    )


def _was_degraded(earlier: TurnResult | None) -> TypeGuard[TurnResult]:
    return earlier is not None and earlier["verdict"] == "degraded"


def new_reasons(earlier: TurnResult | None, turn: TurnResult) -> list[Reason]:
    """The reasons of a degraded turn that the baseline does not excuse."""
    return new_findings(turn, earlier) if _was_degraded(earlier) else turn["reasons"]


def _change(earlier: TurnResult | None, turn: TurnResult) -> Change | None:
    if turn["verdict"] == "degraded":
        return "newly_degraded" if new_reasons(earlier, turn) else "still_degraded"
    return "improved" if _was_degraded(earlier) and turn["verdict"] != "error" else None


def net_change(dialog: DialogResult) -> int:
    changes = [turn.get("change") for turn in dialog["turns"]]
    return changes.count("newly_degraded") - changes.count("improved")


def compare_with_baseline(results: Sequence[DialogResult], before: Before, path: str) -> Baseline:
    """Marks each turn's `change`, and tests the whole with each dialog as one observation."""
    pairs, differences = [], []
    for dialog in results:
        differences.append(0)
        for turn in dialog["turns"]:
            earlier = before.get((dialog["dialog_id"], turn["turn"]))
            if change := _change(earlier, turn):
                turn["change"] = change
            if earlier and turn["verdict"] != "error":
                pairs.append((earlier, turn))
            if turn["verdict"] != "error":
                # A new finding in a turn that was degraded adds no turn. Nothing would balance it in noise.
                differences[-1] += (turn["verdict"] == "degraded") - _was_degraded(earlier)
    counts = Counter(turn.get("change") for dialog in results for turn in dialog["turns"])
    sizes = [dialog["total_turns"] for dialog in results]
    direction = -1 if sum(differences) < 0 else 1
    return Baseline(
        path=path,
        compared_turns=len(pairs),
        newly_degraded_turns=counts["newly_degraded"],
        still_degraded_turns=counts["still_degraded"],
        improved_turns=counts["improved"],
        worse_dialogs_percent=percent(sum(net_change(d) > 0 for d in results), len(results)),
        better_dialogs_percent=percent(sum(net_change(d) < 0 for d in results), len(results)),
        difference=percent(sum(differences), sum(sizes)),
        interval=[round(100 * end, 2) for end in clustered_interval(differences, sizes)],
        p_value=sign_flip_p([direction * difference for difference in differences]),
        reproducibility=_reproducibility(pairs),
        fixed=_fixed(results, before),
    )


def _fixed(results: Sequence[DialogResult], before: Before) -> list[GroupedChange]:
    as_they_were = [dialog.copy() for dialog in results]
    for dialog in as_they_were:
        sound = (t for t in dialog["turns"] if t.get("change") == "improved" and t["verdict"] != "flaky")
        dialog["turns"] = [before[dialog["dialog_id"], turn["turn"]] for turn in sound]
    return [change for change in group_changes(as_they_were) if change["fails"]]


def _reproducibility(pairs: Sequence[tuple[TurnResult, TurnResult]]) -> Reproducibility:
    measured = cast(
        list[tuple[dict[str, float], dict[str, float]]],
        [(a, b) for a, b in pairs if a["sem_sim"] is not None and b["sem_sim"] is not None],
    )
    changes = [abs(fmean(b[key] - a[key] for a, b in measured)) for key in METRICS.values() if measured]
    largest = max(changes, default=0.0)
    equal = sum(a["actual"] == b["actual"] and same_calls(a, b) for a, b in pairs)
    return Reproducibility(
        identical_turns_percent=percent(equal, len(pairs)),
        largest_metric_change=round(largest, 4),
        tolerance=next((tolerance for tolerance in _TOLERANCES if changes and largest <= tolerance), None),
    )
