"""Which sentences of one answer speak of the same thing as a sentence of the other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from turnproof.inference.weights import Array
from turnproof.text.answer import Claim

_CANDIDATES = 12
_MAX_SENTENCES = 6
_SHARED_WORDS_WEIGHT = 0.6
_MUTUAL = 0.3
_ALIKE = 0.55


@dataclass(frozen=True, slots=True)
class Counterpart:
    best: Claim
    #: The cosine between the sentence and `best`.
    similarity: float
    #: `best`, and the sentences that hold the words which it lacks.
    narrow: tuple[Claim, ...]
    #: These and the runners-up, for a thought that was spread over several sentences.
    wide: tuple[Claim, ...]


class Aligner:
    """Finds counterparts among the sentences of one answer."""

    def __init__(
        self, sentences: Sequence[Claim], changed: Sequence[Claim], vectors: Mapping[Claim, Array]
    ) -> None:
        self._sentences, self._changed, self._vectors = sentences, set(changed), vectors
        self._matrix = np.stack([vectors[sentence] for sentence in sentences])
        # A sentence that both answers share is already spoken for.
        self._handicap = np.array([0.0 if sentence in self._changed else 0.15 for sentence in sentences])

    def counterpart(self, sentence: Claim, origins: Mapping[Claim, Counterpart] | None = None) -> Counterpart:
        """`origins` are the counterparts the other way round; a sentence that points back is preferred."""
        cosines = self._matrix @ self._vectors[sentence]
        nearest = np.argsort(self._handicap - cosines, kind="stable")[: 4 * _CANDIDATES]

        def closeness(index: int) -> float:
            shared = len(sentence.full_keys & self._sentences[index].full_keys) / max(
                1, len(sentence.full_keys)
            )
            origin = origins.get(self._sentences[index]) if origins else None
            mutual = origin is not None and origin.best is sentence
            return (
                float(cosines[index] - self._handicap[index])
                + _SHARED_WORDS_WEIGHT * shared
                + _MUTUAL * mutual
            )

        order = sorted(nearest, key=closeness, reverse=True)[:_CANDIDATES]
        ranked = [self._sentences[index] for index in order]
        narrow = self._covering(sentence, ranked)
        wide = {*narrow, *(other for other in ranked[:3] if other in self._changed)}
        return Counterpart(ranked[0], float(cosines[order[0]]), _in_order(narrow), _in_order(list(wide)))

    def widened(self, counterpart: Counterpart, clause: Array) -> Counterpart:
        """With the claim that is most like a clause which the counterpart lacks."""
        cosines = self._matrix @ clause - self._handicap
        if cosines.max() < _ALIKE:
            return counterpart
        extra = self._sentences[int(cosines.argmax())]
        return replace(
            counterpart,
            narrow=_in_order([*{*counterpart.narrow, extra}]),
            wide=_in_order([*{*counterpart.wide, extra}]),
        )

    def _covering(self, sentence: Claim, ranked: Sequence[Claim]) -> list[Claim]:
        chosen = [ranked[0]]
        left = sentence.full_keys - ranked[0].full_keys
        room = 3 * len(sentence.words) + 10 - len(ranked[0].words)
        while left and len(chosen) < _MAX_SENTENCES:
            # One shared word is chance, unless the sentence is a short item of a list.
            useful = [
                other
                for other in ranked
                if len(other.words) <= room
                and len(other.full_keys & left)
                >= (1 if other in self._changed and len(other.full_keys) <= 5 else 2)
            ]
            if not useful:
                break
            chosen.append(
                max(useful, key=lambda other: len(other.full_keys & left) / (10 + len(other.full_keys)))
            )
            left, room = left - chosen[-1].full_keys, room - len(chosen[-1].words)
        return chosen


def _in_order(sentences: Sequence[Claim]) -> tuple[Claim, ...]:
    return tuple(sorted(sentences, key=lambda sentence: sentence.span))
