"""Flaky turns, which may be chance, against the noise that the reference itself shows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from turnproof.agents.protocol import Reply
from turnproof.dialog import Dialog, Turn, final_text
from turnproof.replay.pairs import answered_samples
from turnproof.replay.results import TurnResult
from turnproof.replay.scorer import assess
from turnproof.replay.verdicts import Assessor, Case
from turnproof.stats import binomial_p

#: A sound agent that varies has fewer of its first answers flagged than this. See docs/verdicts.md.
_USUAL_SHARE = 0.1
_SIGNIFICANCE = 0.0005


def excess_flaky(turns: Iterable[TurnResult], allowed_share: float = 0) -> int:
    """The number of flaky turns, if it is far more than noise explains; otherwise 0."""
    tested = [turn for turn in turns if turn["verdict"] != "error" and not turn.get("noisy_reference")]
    flaky = sum(turn["verdict"] == "flaky" for turn in tested)
    return flaky if binomial_p(flaky, len(tested), max(_USUAL_SHARE, allowed_share)) <= _SIGNIFICANCE else 0


async def mark_noise(turns: Sequence[tuple[Dialog, Turn, TurnResult]], assessor: Assessor) -> None:
    """Where too many turns are flaky, mark those in which the trusted agent's own samples are flagged."""
    if not excess_flaky(result for *_, result in turns):
        return
    trials = [
        (Case(dialog, *trial), result)
        for dialog, turn, result in turns
        if result["verdict"] == "flaky"
        for trial in _each_sample_left_out(turn)
    ]
    for (_, result), own in zip(trials, await assess([case for case, _ in trials], assessor), strict=True):
        if own["verdict"] == "degraded":
            result["noisy_reference"] = True


def _each_sample_left_out(turn: Turn) -> Iterator[tuple[Turn, Reply]]:
    """Each sample as a new answer, with the turn as it would be without it."""
    samples = answered_samples(turn)
    for sample in {final_text(sample): sample for sample in samples}.values():
        others = tuple(other for other in samples if other is not sample)
        *before, last = (replace(message, samples=()) for message in turn.reply)
        yield replace(turn, reply=(*before, replace(last, samples=others))), Reply(sample)
