"""Text to token ids."""

from itertools import pairwise
from math import ceil
from pathlib import Path

import tokenizers


class Tokenizer:
    def __init__(self, folder: Path, window: int) -> None:
        self._compiled = tokenizers.Tokenizer.from_file(folder / "tokenizer.json").compile()
        self.window = window

    def pair(self, first: str, second: str) -> list[int]:
        """Both texts in one window. If they overflow it, the longer one loses its end."""
        limit = tokenizers.Truncation(max_length=self.window)
        return self._compiled.encode((_valid(first), _valid(second)), padding=None, truncation=limit).ids

    def pieces(self, text: str) -> list[list[int]]:
        """The whole text in as few windows as hold it, filled evenly."""
        opening, *ids, closing = self._whole(text)
        count = max(1, ceil(len(ids) / (self.window - 2)))
        cuts = [len(ids) * number // count for number in range(count + 1)]
        return [[opening, *ids[start:end], closing] for start, end in pairwise(cuts)]

    def _whole(self, text: str) -> list[int]:
        return self._compiled.encode(_valid(text), padding=None, truncation=None).ids


def _valid(text: str) -> str:
    # JSON can carry half of a surrogate pair, which the tokenizer refuses.
    return text.encode(errors="replace").decode().strip()
