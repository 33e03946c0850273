"""What is compared, and what a comparison finds."""

from dataclasses import dataclass

from turnproof.text.sentences import Span

#: The kinds that set one value against another. No judge may clear them.
CONFLICTS = ("number", "date", "time", "id", "name", "swap")
#: Marks the term that names the rule of the prompt which a claim restates.
RULE = "@"


@dataclass(frozen=True, slots=True)
class Context:
    """What the trusted agent knew when it answered, besides the user's last message."""

    prompt: str = ""
    #: The earlier messages of both sides.
    history: tuple[str, ...] = ()
    #: Of the tools, in this turn and before.
    results: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Pair:
    expected: str
    actual: str
    #: The message that both texts answer.
    user: str = ""
    #: Patterns, or names of JSON keys, whose values may differ.
    varies: tuple[str, ...] = ()
    #: Other answers of the agent that gave `expected`.
    samples: tuple[str, ...] = ()
    context: Context = Context()


@dataclass(frozen=True, slots=True)
class Finding:
    """One reason to call an answer worse, which a person can check at a glance."""

    kind: str
    text: str
    expected_span: Span | None = None
    actual_span: Span | None = None
    #: How sure the finding is, from 0 to 1. It counts from the meaning threshold up.
    risk: float = 1.0
    #: How it reads apart from its turn, if `text` would not be understood there.
    headline: str = ""
    #: What went (-) and came (+), by which it is known again in another answer or turn.
    terms: frozenset[str] = frozenset()
