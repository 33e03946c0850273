"""The one matcher for users' regular expressions. They have the syntax of Python's `re`, and bounded work."""

import re
import time
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from math import prod
from typing import TYPE_CHECKING

from turnproof.errors import TurnproofError
from turnproof.messages import msg

if TYPE_CHECKING:
    import regex

#: For one pattern on one text; and for a pattern that has run out of time before, so that a run still ends.
SECONDS, _SECONDS_AGAIN = 2.0, 0.05
#: `regex` writes counted repeats out, at 300 bytes each.
_MOST_REPEATS = 100_000
_COUNT = re.compile(r"(\))?\s*\{(\d+)")
# In `re` such a brace is itself. `regex` would take the {s} of "item{s}" for leave to misspell.
_PLAIN_BRACE = re.compile(r"(\\N\{|\\.)|\{(?!\d*,?\d*\})", re.DOTALL)

_slow: deque[str] = deque(maxlen=100)


class PatternError(TurnproofError):
    """It is not known whether the pattern matches. That is never a pass."""


def fault_of(pattern: str) -> str | None:
    """Why `pattern` cannot be used."""
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        return str(error)
    return _excess(pattern)


def _excess(pattern: str) -> str | None:
    counts = [(bool(group), int(count[:9]) or 1) for group, count in _COUNT.findall(pattern)]
    single = sum(count for of_group, count in counts if not of_group) or 1
    if single * prod(count for of_group, count in counts if of_group) > _MOST_REPEATS:
        return msg("it counts more than {limit:,} repeats", _MOST_REPEATS)
    return None


def search(pattern: str, text: str, start: int = 0, *, ignore_case: bool = False) -> tuple[int, int] | None:
    """Where it first matches. Raises PatternError."""
    return next(_spans(pattern, text, start, ignore_case), None)


def find_all(pattern: str, text: str) -> list[tuple[int, int]]:
    """Where it matches, without overlap. Raises PatternError."""
    return list(_spans(pattern, text, 0, False))


def _spans(pattern: str, text: str, start: int, ignore_case: bool) -> Iterator[tuple[int, int]]:
    compiled, seconds = _compiled(pattern, ignore_case), _SECONDS_AGAIN if pattern in _slow else SECONDS
    deadline = time.monotonic() + seconds
    try:
        for match in compiled.finditer(text, start, timeout=seconds):
            yield match.span()
            if time.monotonic() > deadline:
                raise TimeoutError
    except (TimeoutError, MemoryError):
        _slow.append(pattern)
        raise _failure(
            pattern, msg("it takes too long. Avoid a repeat inside a repeat, as in (a+)+.")
        ) from None


@lru_cache(maxsize=256)
def _compiled(pattern: str, ignore_case: bool) -> "regex.Pattern[str]":
    import regex

    if fault := _excess(pattern):
        raise _failure(pattern, fault)
    try:
        escaped = _PLAIN_BRACE.sub(lambda match: match[1] or r"\{", pattern)
        return regex.compile(escaped, regex.IGNORECASE if ignore_case else 0, cache_pattern=False)
    except (regex.error, RecursionError) as error:
        raise _failure(pattern, str(error)) from None


def _failure(pattern: str, cause: str) -> PatternError:
    return PatternError("The pattern {pattern!r} could not be checked: {error}", pattern, cause)
