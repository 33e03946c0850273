"""Whether a free-text argument still says what it said."""

from collections.abc import Sequence
from dataclasses import replace

from turnproof.compare import model_process
from turnproof.compare.finding import Finding, Pair
from turnproof.compare.free_text import PROSE_WORDS
from turnproof.compare.scoring import Score, score_pairs
from turnproof.compare.tool_calls import CallChange, rewordings
from turnproof.compare.values import Difference
from turnproof.dialog import Dialog, Turn
from turnproof.messages import msg
from turnproof.replay.pairs import pairs_for
from turnproof.replay.settings import Gate
from turnproof.replay.toolbox import Toolbox, calls_in


async def scored(pairs: Sequence[Pair], gate: Gate) -> list[Score]:
    return await model_process.call(
        score_pairs, pairs, gate.embedding_model, gate.gate == "meaning", not gate.no_cache
    )


def is_far(score: Score, gate: Gate) -> bool:
    return score.metrics.get("sem_sim", 0) < gate.turn_threshold


def rewording_pair(dialog: Dialog, turn: Turn, change: CallChange, text: Difference, box: Toolbox) -> Pair:
    """With the turn's context, and with what its samples wrote in the same place."""
    sampled = (call for sample in turn.samples for call in calls_in(sample))
    differing = (rewordings(change.old or change.call, call, box.varies, box.tools) for call in sampled)
    samples = tuple(
        next((other.actual for other in found if other.path == text.path), text.expected)
        for found in differing
        if found is not None
    )
    return replace(
        pairs_for(dialog, turn, text.actual, box.varies)[0], expected=text.expected, samples=samples
    )


def rewording_findings(tool: str, change: Difference, score: Score, gate: Gate) -> list[Finding]:
    """Weak ones too. A few words make no statement to check, so their similarity decides as well."""
    is_short = len(change.expected.split()) < PROSE_WORDS
    if score.error or ((is_short or gate.gate == "similarity") and is_far(score, gate)):
        return [Finding("tool_changed", f"{tool}: " + str(change))]
    return [
        replace(
            finding,
            kind="tool_changed",
            text=msg("{tool}, in {place}: {finding}", tool, change.place, finding.text),
            headline="",
            expected_span=None,
            actual_span=None,
        )
        for finding in score.findings
    ]
