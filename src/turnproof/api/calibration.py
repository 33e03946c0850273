"""Thresholds for both gates from a file of labels."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from turnproof.api.labels import read_labels
from turnproof.compare.scoring import score_pairs
from turnproof.errors import InputError
from turnproof.replay.calibrate import Example, Proposal, propose
from turnproof.replay.settings import Gate

_FEWEST_OF_A_LABEL = 3


@dataclass(frozen=True, slots=True)
class Calibration:
    pairs: int
    degraded: int
    left_out: int
    #: By the name of the option that takes each threshold.
    proposals: dict[str, Proposal]


def calibrate(path: Path, gate: Gate) -> Calibration:
    labelled, left_out = read_labels(path)
    labels = [each.degraded for each in labelled]
    if not _enough(labels):
        raise InputError(
            "{path} has {same} pairs labelled same and {degraded} labelled degraded. "
            "Fill the `label` column for at least {fewest} of each; 30 of each is better.",
            path,
            labels.count(False),
            sum(labels),
            _FEWEST_OF_A_LABEL,
        )
    pairs = [replace(each.pair, varies=tuple(gate.varies)) for each in labelled]
    needs_risks = gate.gate == "meaning" and any(each.risk is None for each in labelled)
    scores = score_pairs(pairs, gate.embedding_model, needs_risks, not gate.no_cache)
    if error := next(filter(None, (score.error for score in scores)), None):
        raise InputError(error)
    proposals = {}
    if gate.gate == "meaning":
        risks = [
            (score.risk if each.risk is None else each.risk, each.degraded)
            for score, each in zip(scores, labelled, strict=True)
        ]
        proposals["meaning-threshold"] = propose(risks, gate.meaning_threshold)
    turns = [(score.metrics["sem_sim"], label) for score, label in zip(scores, labels, strict=True)]
    proposals["turn-threshold"] = _for_similarity(turns, gate.turn_threshold)
    by_dialog: dict[str | int, list[Example]] = defaultdict(list)
    for position, (each, turn) in enumerate(zip(labelled, turns, strict=True)):
        by_dialog[each.dialog_id or position].append(turn)
    dialogs = [(fmean(s for s, _ in own), any(label for _, label in own)) for own in by_dialog.values()]
    if _enough([label for _, label in dialogs]):
        proposals["dialog-threshold"] = _for_similarity(dialogs, gate.dialog_threshold)
    return Calibration(len(labelled), sum(labels), left_out, proposals)


def _enough(labels: Sequence[bool]) -> bool:
    return min(labels.count(True), labels.count(False)) >= _FEWEST_OF_A_LABEL


def _for_similarity(examples: Sequence[Example], default: float) -> Proposal:
    """The less similar an answer is, the more suspect."""
    proposal = propose([(-similarity, label) for similarity, label in examples], -default)
    return replace(proposal, threshold=max(0.0, -proposal.threshold))
