"""From the turns' results to the whole report."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from statistics import fmean, median
from typing import Any, cast, get_args

from turnproof.dialog import Dialog
from turnproof.messages import msg
from turnproof.money.spending import latency_figures
from turnproof.replay.baseline import baseline_notes, baseline_turns, compare_with_baseline, net_change
from turnproof.replay.changes import group_changes
from turnproof.replay.conclusion import conclude, conclude_with_baseline, is_degraded, mean_is_low
from turnproof.replay.identity import identify
from turnproof.replay.results import (
    FORMAT,
    METRICS,
    DialogResult,
    Report,
    SimilarityRule,
    TurnResult,
    Verdict,
    percent,
)
from turnproof.replay.settings import Gate
from turnproof.replay.tags import Tested, by_tag
from turnproof.version import __version__

_STATISTICS = {"avg": fmean, "median": median, "min": min, "max": max}
# Named once, so that every dialog's averages share the same key strings.
_AVERAGES = {key: {f"{s}_{name}": f for s, f in _STATISTICS.items()} for name, key in METRICS.items()}


def averages(turns: Sequence[TurnResult]) -> dict[str, float | None]:
    found: dict[str, float | None] = {}
    for key, statistics in _AVERAGES.items():
        values = [value for turn in cast(Sequence[dict[str, Any]], turns) if (value := turn[key]) is not None]
        found |= {name: cast(Any, f)(values) if values else None for name, f in statistics.items()}
    return found


def dialog_result(dialog: Dialog, turns: list[TurnResult]) -> DialogResult:
    identify(dialog, turns)
    result = DialogResult(
        dialog_id=dialog.id,
        averages=averages(turns),
        degraded_turns=sum(turn["verdict"] == "degraded" for turn in turns),
        total_turns=len(turns),
        turns=turns,
    )
    if tags := dialog.tags:
        result["tags"] = list(tags)
    return result


def build_report(
    results: list[DialogResult],
    gate: Gate,
    configuration: Mapping[str, Any],
    notes: Sequence[str] = (),
    baseline: Report | None = None,
) -> Report:
    turns = [turn for dialog in results for turn in dialog["turns"]]
    degraded = [dialog["dialog_id"] for dialog in results if is_degraded(dialog, gate)]
    if baseline:
        before = baseline_turns(baseline)
        comparison = compare_with_baseline(results, before, str(configuration.get("baseline", "")))
        conclusion, summary = conclude_with_baseline(results, comparison, before)
    else:
        conclusion, summary = conclude(results, gate)
    improved = [dialog["dialog_id"] for dialog in results if _is_improved(dialog, gate)]
    overall = _overall(results, turns)
    report = Report(
        format=FORMAT,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        configuration={**configuration, **_gate_configuration(gate)},
        conclusion=conclusion,
        summary=summary,
        notes=[*notes, *_hidden_tools_note(turns)],
        changes=group_changes(results),
        overall=overall,
        degraded_dialogs=degraded,
        improved_dialogs=improved,
        error_dialogs=[d["dialog_id"] for d in results if any(t["verdict"] == "error" for t in d["turns"])],
        degraded_dialogs_percent=percent(len(degraded), len(results)),
        improved_dialogs_percent=percent(len(improved), len(results)),
        degraded_turns_percent=percent(overall["degraded_turns"], len(turns)),
        similarity_rule=_similarity_rule(results, turns, gate),
        dialogs=results,
    )
    if baseline:
        report["baseline"] = comparison
        report["notes"] += baseline_notes(baseline, report)
    if tags := by_tag(_tested(dialog, gate) for dialog in results):
        report["tags"] = tags
    return report


def _tested(dialog: DialogResult, gate: Gate) -> Tested:
    verdicts = [
        "still_degraded" if turn.get("change") == "still_degraded" else turn["verdict"]
        for turn in dialog["turns"]
    ]
    return Tested(dialog.get("tags", ()), is_degraded(dialog, gate), verdicts)


def _is_improved(dialog: DialogResult, gate: Gate) -> bool:
    has_improved_turn = any(turn["verdict"] == "improved" for turn in dialog["turns"])
    return net_change(dialog) < 0 or (has_improved_turn and not is_degraded(dialog, gate))


def _gate_configuration(gate: Gate) -> dict[str, Any]:
    by_meaning = {"meaning_threshold": gate.meaning_threshold} if gate.gate == "meaning" else {}
    return {
        "gate": gate.gate,
        **by_meaning,
        "max_degraded": gate.max_degraded,
        "confirm": gate.confirm,
        "varies": list(gate.varies),
        **({"tool_effect": list(gate.tool_effect)} if gate.tool_effect else {}),
        "embedding_model": gate.embedding_model,
        "turnproof": __version__,
    }


def _overall(results: Sequence[DialogResult], turns: Sequence[TurnResult]) -> dict[str, Any]:
    verdicts = Counter(turn["verdict"] for turn in turns)
    return {
        "num_dialogs": len(results),
        "num_turns": len(turns),
        **{f"{verdict}_turns": verdicts[verdict] for verdict in get_args(Verdict)},
        **averages(turns),
        **latency_figures(turn["latency_ms"] for turn in turns if turn["latency_ms"] is not None),
        "input_tokens": sum(turn.get("input_tokens", 0) for turn in turns),
        "output_tokens": sum(turn.get("output_tokens", 0) for turn in turns),
    }


def _similarity_rule(
    results: Sequence[DialogResult], turns: Sequence[TurnResult], gate: Gate
) -> SimilarityRule:
    low = sum(turn["sem_sim"] is not None and turn["sem_sim"] < gate.turn_threshold for turn in turns)
    return SimilarityRule(
        turn_threshold=gate.turn_threshold,
        dialog_threshold=gate.dialog_threshold,
        degraded_dialogs=[dialog["dialog_id"] for dialog in results if mean_is_low(dialog["turns"], gate)],
        degraded_turns_percent=percent(low, len(turns)),
    )


def _hidden_tools_note(turns: Sequence[TurnResult]) -> list[str]:
    expects_calls = any(turn.get("expected_calls") and not turn["error"] for turn in turns)
    if not expects_calls or any(turn.get("actual_calls") for turn in turns):
        return []
    return [
        msg(
            "The reference has tool calls, and the agent showed none at all. "
            "If it runs its tools out of sight, add --tools hidden to compare only its text."
        )
    ]
