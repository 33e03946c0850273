"""What a user marked as free to differ: patterns in text, names of arguments and JSON keys."""

import re
from collections.abc import Sequence
from functools import lru_cache

from turnproof import patterns
from turnproof.errors import InputError
from turnproof.text.sentences import Span

_NAME = re.compile(r"\w+")


@lru_cache(maxsize=1024)
def checked_pattern(pattern: str) -> str:
    if fault := patterns.fault_of(pattern):
        raise InputError(
            "`varies` has {pattern!r}, which is not a regular expression: {error}", pattern, fault
        )
    return pattern


def matches(text: str, varies: Sequence[str]) -> list[tuple[Span, str]]:
    """Where the patterns match, left to right and without overlap, each with its pattern."""
    found = [
        (span, pattern)
        for pattern in varies
        if not _NAME.fullmatch(pattern)  # a plain name is a key; as a pattern it would match inside words
        for span in patterns.find_all(checked_pattern(pattern), text)
        if span[0] < span[1]
    ]
    kept: list[tuple[Span, str]] = []
    for span, pattern in sorted(found, key=lambda item: (item[0][0], -item[0][1])):
        if not kept or span[0] >= kept[-1][0][1]:
            kept.append((span, pattern))
    return kept


def fixed_parts(text: str, varies: Sequence[str]) -> list[str]:
    """The text around the matches. Two texts with equal fixed parts differ only where they may."""
    edges = [0, *(edge for span, _ in matches(text, varies) for edge in span), len(text)]
    return [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
