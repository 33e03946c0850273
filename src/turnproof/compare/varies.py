"""What a user marked as free to differ: patterns in text, names of arguments and JSON keys."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from turnproof import patterns
from turnproof.errors import InputError
from turnproof.text.sentences import Span
from turnproof.text.values.units import CURRENCY_BEFORE, UNIT, units

_NAME = re.compile(r"\w+")
_AMOUNT_KEY = re.compile("amount|price|total|cost|balance|(?:sum|fee)s?(?![a-z])|сумма|цена|стоимость")
#: Ordinary answers and arguments. A pattern that frees most of any of these marks no value.
_ORDINARY = (
    ("Sorry, we cannot find your order, so please call the shop and ask them to check it again.",),
    ("Извините, мы не нашли ваш заказ, так что позвоните в магазин и попросите его проверить.",),
    ("alice", "mallory", "bob"),
    ("иванов", "ли", "кузнецова"),
)
_MOST = 0.7


@lru_cache(maxsize=1024)
def check_pattern(pattern: str) -> None:
    if fault := patterns.fault_of(pattern):
        raise InputError(
            "`varies` has {pattern!r}, which is not a regular expression: {error}", pattern, fault
        )
    if any(freed_share(pattern, texts) >= _MOST for texts in _ORDINARY):
        raise InputError(
            "`varies` has {pattern!r}, which frees nearly any text. Match only the value, as {example} does, "
            "or name its key. To leave an answer out, mark it `scored: false`.",
            pattern,
            r"T-\d+",
        )


def freed_share(pattern: str, texts: Sequence[str]) -> float:
    """Of the letters and digits of `texts`."""
    freed = "".join(text[start:end] for text in texts for start, end in _spans(pattern, text))
    return sum(map(str.isalnum, freed)) / (sum(map(str.isalnum, "".join(texts))) or 1)


def _spans(pattern: str, text: str) -> list[Span]:
    if _NAME.fullmatch(pattern):  # a plain name is a key; as a pattern it would match inside words
        return []
    return [(start, end) for start, end in patterns.find_all(pattern, text) if start < end]


@cache
def _quantity() -> re.Pattern[str]:
    return re.compile(rf"(?i)(?P<before>{CURRENCY_BEFORE})? ?(?P<digits>\d(?:[ ,.]?\d)*) ?(?P<unit>{UNIT})?")


@lru_cache(maxsize=16)
def _amounts(text: str) -> frozenset[int]:
    """The places of the digits of prices and percentages."""
    return frozenset(
        place
        for match in _quantity().finditer(text)
        if match["before"] or any(u.group in ("money", "share") for u in units((match["unit"] or "").lower()))
        for place in range(*match.span("digits"))
    )


def _is_unmeant_amount(pattern: str, text: str, span: Span, key: str) -> bool:
    """A pattern that takes these digits anywhere is meant for ids. One for an amount names its currency."""
    digits = text[span[0] : span[1]]
    return bool(
        re.fullmatch(r"[\d\s.,+-]+", digits)
        and (_AMOUNT_KEY.search(key.lower()) or not _amounts(text).isdisjoint(range(*span)))
        and (_spans(pattern, digits) or _spans(pattern, f" {digits} "))
    )


def matches(text: str, varies: Sequence[str], key: str = "") -> list[tuple[Span, str]]:
    """Where the patterns match, left to right and without overlap. `key` holds `text` in some JSON."""
    found: list[tuple[Span, str]] = []
    for pattern in varies:
        check_pattern(pattern)
        found += (
            (span, pattern)
            for span in _spans(pattern, text)
            if not _is_unmeant_amount(pattern, text, span, key)
        )
    kept: list[tuple[Span, str]] = []
    for span, pattern in sorted(found, key=lambda item: (item[0][0], -item[0][1])):
        if not kept or span[0] >= kept[-1][0][1]:
            kept.append((span, pattern))
    return kept


def fixed_parts(text: str, varies: Sequence[str], key: str = "") -> list[str]:
    """The text around the matches. Two texts with equal fixed parts differ only where they may."""
    edges = [0, *(edge for span, _ in matches(text, varies, key) for edge in span), len(text)]
    return [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
