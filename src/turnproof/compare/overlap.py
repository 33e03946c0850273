"""BLEU, ROUGE and METEOR of one answer against its reference, each from 0 to 1."""

import re
import struct
import unicodedata
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

METRICS = ("bleu", "rouge-1", "rouge-2", "rouge-l", "meteor")

_SCORES = struct.Struct(f"{len(METRICS)}d")
_WORD = re.compile(r"[^\W_]+")


def overlap(expected: str, actual: str) -> dict[str, float]:
    """Equal texts score 1 on every metric, however short."""
    if expected != actual:
        expected, actual = _normalized(expected), _normalized(actual)
    if expected == actual:
        return dict.fromkeys(METRICS, 1.0)

    from rapidfuzz.distance import LCSseq

    from turnproof.compare.meteor import meteor

    old, new = _WORD.findall(expected.lower()), _WORD.findall(actual.lower())
    return {
        "bleu": min(1.0, _bleu().sentence_score(actual, [expected]).score / 100),
        "rouge-1": _rouge(old, new),
        "rouge-2": _rouge(list(pairwise(old)), list(pairwise(new))),
        "rouge-l": _f_measure(LCSseq.similarity(old, new), old, new),
        "meteor": meteor(expected, actual),
    }


def overlaps(pairs: Sequence[tuple[str, str]], *, cache: bool = True) -> list[dict[str, float]]:
    """`overlap` of each (expected, actual), through the score cache."""
    scores = {}
    if changed := [(expected, actual) for expected, actual in pairs if expected != actual]:
        from turnproof.inference.cache import cached

        scores = dict(zip(changed, cached("overlap 1", changed, _packed, enabled=cache), strict=True))
    return [
        overlap(a, b) if a == b else dict(zip(METRICS, _SCORES.unpack(scores[a, b]), strict=True))
        for a, b in pairs
    ]


def _packed(pairs: list[tuple[str, str]]) -> list[bytes]:
    return [_SCORES.pack(*overlap(*pair).values()) for pair in pairs]


def _normalized(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("ё", "е").replace("Ё", "Е").strip()


@cache
def _bleu() -> Any:
    from sacrebleu.metrics.bleu import BLEU

    return BLEU(effective_order=True)  # as in sacrebleu.sentence_bleu


def _rouge(old: Sequence[Hashable], new: Sequence[Hashable]) -> float:
    return _f_measure((Counter(old) & Counter(new)).total(), old, new)


def _f_measure(shared: int, old: Sequence[Hashable], new: Sequence[Hashable]) -> float:
    return 2 * shared / (len(old) + len(new)) if shared else 0.0
