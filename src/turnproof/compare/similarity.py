"""Cosine similarity of two answers' embeddings."""

import struct
from collections.abc import Sequence

from turnproof.inference.catalog import DEFAULT_EMBEDDING_MODEL

_SCORE = struct.Struct("d")
_CONTEXT_WORDS = 16  # kept on each side of a change


def similarities(
    pairs: Sequence[tuple[str, str]], model: str = DEFAULT_EMBEDDING_MODEL, *, cache: bool = True
) -> list[float]:
    """Equal texts score 1 and a blank text scores 0 against any other, both with no model."""
    changed = [(a, b) for a, b in pairs if a.strip() and b.strip() and a.strip() != b.strip()]
    scores = dict(zip(changed, _cosines(changed, model, cache), strict=True)) if changed else {}
    return [scores.get((a, b), float(a.strip() == b.strip())) for a, b in pairs]


def _cosines(pairs: list[tuple[str, str]], model: str, cache: bool) -> list[float]:
    from turnproof.inference.cache import cached
    from turnproof.inference.embedding import embed, signature

    def compute(missing: list[tuple[str, str]]) -> list[bytes]:
        vectors = embed([text for pair in missing for text in _focus(*pair, model)], model, cache=cache)
        cosines = (vectors[0::2] * vectors[1::2]).sum(axis=1, dtype=float).clip(-1, 1)
        return [_SCORE.pack(cosine) for cosine in cosines]

    rows = cached(f"cosine {signature(model)}", pairs, compute, enabled=cache)
    return [_SCORE.unpack(row)[0] for row in rows]


def _focus(first: str, second: str, model: str) -> tuple[str, str]:
    """Shorten the passages that two long answers share, or a change would drown in them."""
    from rapidfuzz.distance import Levenshtein

    from turnproof.inference.embedding import fits_window

    old, new = first.split(), second.split()
    if min(len(old), len(new)) <= 2 * _CONTEXT_WORDS:
        return first, second
    steps = Levenshtein.opcodes(old, new)
    shared = [
        step for step in steps if step.tag == "equal" and step.src_end - step.src_start > 2 * _CONTEXT_WORDS
    ]
    if not shared or (fits_window(first, model) and fits_window(second, model)):
        return first, second
    for step in reversed(shared):
        head = 0 if step == steps[0] else _CONTEXT_WORDS
        tail = 0 if step == steps[-1] else _CONTEXT_WORDS
        del old[step.src_start + head : step.src_end - tail]
        del new[step.dest_start + head : step.dest_end - tail]
    return " ".join(old), " ".join(new)
