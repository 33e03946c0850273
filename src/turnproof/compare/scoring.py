"""Everything that is measured on a pair of texts, in one batch. This runs in the model process."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module

from turnproof.blocking import in_background
from turnproof.compare.finding import Finding, Pair
from turnproof.compare.meaning import find_changes
from turnproof.compare.overlap import overlap, overlaps
from turnproof.compare.similarity import similarities
from turnproof.errors import TurnproofError
from turnproof.messages import msg

_PARTS = 12


@dataclass(frozen=True, slots=True)
class Score:
    #: By the keys of a turn in report.json. Empty where the reference has no text to measure against.
    metrics: dict[str, float]
    #: Weak ones too; the gate's threshold decides which count.
    findings: Sequence[Finding] = ()
    #: Why the pair could not be scored.
    error: str | None = None

    @property
    def risk(self) -> float:
        return max((finding.risk for finding in self.findings), default=0.0)


def identical_score(text: str) -> Score:
    return Score({**overlap(text, text), "sem_sim": 1.0})


def score_pairs(pairs: Sequence[Pair], embedding_model: str, by_meaning: bool, cache: bool) -> list[Score]:
    """No text ends a run: a batch that fails is halved until the pair at fault stands alone."""
    try:
        return _scores(pairs, embedding_model, by_meaning, cache)
    except (TurnproofError, OSError):
        raise
    except Exception as error:
        if len(pairs) == 1:
            return [
                Score(
                    {},
                    error=msg("the answer could not be scored: {kind}: {error}", type(error).__name__, error),
                )
            ]
    halves = pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :]
    return [score for half in halves for score in score_pairs(half, embedding_model, by_meaning, cache)]


def _scores(pairs: Sequence[Pair], embedding_model: str, by_meaning: bool, cache: bool) -> list[Score]:
    texts = list(dict.fromkeys((pair.expected, pair.actual) for pair in pairs if pair.expected))
    import_module("numpy")  # both threads need it, and two that import it at once can see it half made
    # In several parts, so that one is ready for the models whenever this thread is busy with words.
    size = len(texts) // _PARTS + 1
    parts = (texts[start : start + size] for start in range(0, len(texts), size))
    cosines = in_background(
        lambda: [x for part in parts for x in similarities(part, embedding_model, cache=cache)]
    )
    words = overlaps(texts, cache=cache)
    distinct = list(dict.fromkeys(pairs)) if by_meaning else []
    findings = dict(zip(distinct, find_changes(distinct, cache=cache), strict=True))
    measured = zip(texts, words, cosines.result(), strict=True)
    metrics = {both: {**shared, "sem_sim": cosine} for both, shared, cosine in measured}
    return [Score(metrics.get((p.expected, p.actual), {}), findings.get(p, ())) for p in pairs]
