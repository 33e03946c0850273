"""What is compared, and what a comparison finds."""

from dataclasses import dataclass

from turnproof.text.sentences import Span


@dataclass(frozen=True, slots=True)
class Pair:
    expected: str
    actual: str
    #: The message that both texts answer.
    user: str = ""
    #: Patterns, or names of JSON keys, whose values may differ.
    varies: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Finding:
    """One reason to call an answer worse, which a person can check at a glance."""

    kind: str
    text: str
    expected_span: Span | None = None
    actual_span: Span | None = None
    #: How sure the finding is, from 0 to 1. It counts from the meaning threshold up.
    risk: float = 1.0
