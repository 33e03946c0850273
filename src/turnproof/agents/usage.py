"""The tokens that a reply took, as each vendor counts them."""

from collections.abc import Mapping
from operator import add, attrgetter
from typing import Any

from turnproof.read_only import read_only


@read_only
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    #: The parts of the input that were read from the vendor's cache, and written to it.
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    #: A part of the output.
    reasoning_tokens: int = 0

    @classmethod
    def counted(cls, counts: Mapping[str, Any]) -> "Usage":
        """From what `counts` gave. Other keys, and values that are no counts, are passed over."""
        return cls(*[_count(counts[name]) if name in counts else 0 for name in _KINDS])

    def counts(self) -> dict[str, int]:
        """As a log and a report's turn hold them."""
        if not self:
            return {}
        counts = {"input_tokens": self.input_tokens, "output_tokens": self.output_tokens}
        for name in _KINDS[2:]:
            if n := getattr(self, name):
                counts[name] = n
        return counts

    @property
    def total(self) -> int:
        return self.input_tokens + self.output_tokens

    def __bool__(self) -> bool:
        return self.total > 0

    def __add__(self, other: "Usage") -> "Usage":
        if not self:
            return other
        return Usage(*map(add, _values(self), _values(other)))


_KINDS = tuple(Usage.__dataclass_fields__)
_values = attrgetter(*_KINDS)
#: More than any request takes, and few enough that a run's sum fits in JSON's integers.
_MOST = 10**12


def _count(value: object) -> int:
    if isinstance(value, str) and value.isdecimal():
        value = float(value)
    return int(value) if isinstance(value, (int, float)) and 0 < value < _MOST else 0


def usage_of(usage: object) -> Usage:
    """From the `usage` of a chat completion, a response or Anthropic's message, or LangChain's metadata."""
    if not isinstance(usage, dict):
        return Usage()
    # Details go by their own names, whichever object holds them.
    flat = {name: n for part in usage.values() if isinstance(part, dict) for name, n in part.items()}
    flat.update(usage)

    def first(*names: str) -> int:
        for name in names:
            if value := flat.get(name):
                return _count(value)
        return 0

    read, written = first("prompt_tokens", "input_tokens"), first("completion_tokens", "output_tokens")
    # Gemini and xAI count reasoning in the total, but not in the output.
    unlisted = max(0, first("total_tokens") - read - written) if read and "prompt_tokens" in usage else 0
    # GigaChat and Anthropic count the cache apart from the input.
    read += first("precached_prompt_tokens")
    if "prompt_tokens" not in usage:
        read += first("cache_read_input_tokens") + first("cache_creation_input_tokens")
    return Usage(
        read,
        written + unlisted,
        first(
            "cached_tokens",
            "cache_read_input_tokens",
            "cache_read",
            "prompt_cache_hit_tokens",
            "precached_prompt_tokens",
        ),
        first("cache_write_tokens", "cache_creation_input_tokens", "cache_creation"),
        first("reasoning_tokens", "thinking_tokens", "reasoning") or unlisted,
    )
