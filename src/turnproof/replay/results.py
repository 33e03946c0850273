"""The shape of report.json. Every other report is drawn from it."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict  # pydantic reads no other before Python 3.12

from turnproof.checks.results import RuleRate, RuleVerdict, status_of_run
from turnproof.dialog import Effect
from turnproof.money.results import Cap, Limit, Rise, Spent

FORMAT = 2

Verdict = Literal["identical", "same", "improved", "degraded", "flaky", "error"]
Conclusion = Literal["regression", "improvement", "unchanged", "incomplete"]
Change = Literal["newly_degraded", "still_degraded", "improved"]

#: Names in averages, such as `avg_rouge-l`, and the key of each in a turn.
METRICS = {
    "bleu": "bleu",
    "rouge-1": "rouge-1",
    "rouge-2": "rouge-2",
    "rouge-l": "rouge-l",
    "meteor": "meteor",
    "semantic_similarity": "sem_sim",
}


class Reason(TypedDict):
    kind: str
    text: str
    expected_span: NotRequired[list[int]]
    actual_span: NotRequired[list[int]]
    #: From 0 to 1. A reason without it is sure.
    risk: NotRequired[float]
    #: Other dialogs show the same change, so a lower risk is enough.
    widespread: NotRequired[bool]
    #: No other dialog of a sizeable run does, so it may be chance.
    alone: NotRequired[bool]
    #: How it reads apart from its turn, if `text` would not be understood there.
    headline: NotRequired[str]
    #: The words and values that went (-) and came (+), by which the same change is known in other turns.
    terms: NotRequired[list[str]]
    #: What differs among the turn's answers: only the wrong value, or whether they have the finding at all.
    unsteady: NotRequired[Literal["value", "finding"]]


class Call(TypedDict):
    name: str
    arguments: str
    result: NotRequired[str | None]
    #: In place of `result`: the index of the turn's actual call that has the same one.
    result_of: NotRequired[int]
    effect: NotRequired[Effect]
    #: A reason of the turn is about this call.
    changed: NotRequired[bool]


class Freed(TypedDict):
    """A value that differs, which an entry of `varies` allows."""

    entry: str
    expected: str
    actual: str


class Identity(TypedDict):
    """Digests of a turn of the reference."""

    #: All that was said since the report's previous turn, up to the user's message.
    history: str
    #: The calls, their results and the answer.
    reply: str
    #: The further accepted texts, apart from the new answer.
    also: NotRequired[str]


TurnResult = TypedDict(
    "TurnResult",
    {
        "turn": int,
        "user": str,
        # The accepted text that the answer came closest to.
        "expected": str,
        "actual": str,
        "bleu": float | None,
        "rouge-1": float | None,
        "rouge-2": float | None,
        "rouge-l": float | None,
        "meteor": float | None,
        "sem_sim": float | None,
        "latency_ms": float | None,
        "error": str | None,
        # The error is that the reference has no answer here. The new one can be accepted.
        "no_reference": NotRequired[bool],
        "verdict": Verdict,
        "reasons": list[Reason],
        # Differences that do not fail the turn.
        "notes": NotRequired[list[Reason]],
        # How many other answers of the trusted agent the verdict saw.
        "samples": NotRequired[int],
        "freed": NotRequired[list[Freed]],
        "input_tokens": NotRequired[int],
        "output_tokens": NotRequired[int],
        "cached_tokens": NotRequired[int],
        "cache_write_tokens": NotRequired[int],
        "reasoning_tokens": NotRequired[int],
        "expected_calls": NotRequired[list[Call]],
        "actual_calls": NotRequired[list[Call]],
        # A flagged turn is asked again: how many answers it gave in all, and how many had a finding.
        "answers": NotRequired[int],
        "flagged_answers": NotRequired[int],
        # Those that followed the first, in the shape of a reference's `samples`, but for `result_of`.
        "further_answers": NotRequired[list[str | list[dict[str, Any]]]],
        # A flaky turn whose own samples have findings too.
        "noisy_reference": NotRequired[bool],
        "change": NotRequired[Change],
        "identity": NotRequired[Identity],
        # The suite's rules: for each, the worst verdict on this turn's answers.
        "rules": NotRequired[list[RuleVerdict]],
    },
)


class TagResult(TypedDict):
    #: None stands for all that have no tag.
    tag: str | None
    #: Dialogs and those degraded, or simulations and those failed.
    total: int
    failed: int
    #: Turns by verdict, or runs by outcome.
    outcomes: dict[str, int]


class DialogResult(TypedDict):
    dialog_id: str
    tags: NotRequired[list[str]]
    #: `avg_`, `median_`, `min_` and `max_` of each metric; None when every turn is an error.
    averages: dict[str, float | None]
    degraded_turns: int
    total_turns: int
    turns: list[TurnResult]


class Place(TypedDict):
    dialog_id: str
    turn: int


class GroupedChange(TypedDict):
    """One difference from the reference, with every turn that shows it."""

    kind: str
    text: str
    fails: bool
    turns: list[Place]


class SimilarityRule(TypedDict):
    turn_threshold: float
    dialog_threshold: float
    degraded_dialogs: list[str]
    degraded_turns_percent: float


class Reproducibility(TypedDict):
    identical_turns_percent: float
    largest_metric_change: float
    #: The smaller of 0.01 and 0.05 that the change stays within, if any.
    tolerance: float | None


class Baseline(TypedDict):
    path: str
    compared_turns: int
    newly_degraded_turns: int
    still_degraded_turns: int
    improved_turns: int
    worse_dialogs_percent: float
    better_dialogs_percent: float
    #: The change in the share of degraded turns, in percentage points, and its 95% interval.
    difference: float
    interval: list[float]
    p_value: float
    reproducibility: Reproducibility
    #: The baseline's failing changes, in the turns that are sound now.
    fixed: NotRequired[list[GroupedChange]]


class AnyReport(TypedDict):
    """What report.json and simulations.json both hold."""

    format: int
    created: str
    configuration: dict[str, Any]
    #: One sentence that says why it passed or failed.
    summary: str
    #: What else the reader should know, such as a parameter that the server rejected.
    notes: list[str]
    spending: NotRequired[list[Spent]]
    #: Of `cost` and `latency`, against the baseline.
    rises: NotRequired[dict[str, Rise]]
    limits: NotRequired[list[Limit]]
    budget: NotRequired[Cap]
    rules: NotRequired[list[RuleRate]]
    tags: NotRequired[list[TagResult]]


class Report(AnyReport):
    conclusion: Conclusion
    #: Each change once: wrong calls first, then the widest.
    changes: NotRequired[list[GroupedChange]]
    #: `num_dialogs`, `num_turns`, `VERDICT_turns`, averages, latency, and first answers' tokens and cost.
    overall: dict[str, Any]
    degraded_dialogs: list[str]
    improved_dialogs: list[str]
    error_dialogs: list[str]
    degraded_dialogs_percent: float
    improved_dialogs_percent: float
    degraded_turns_percent: float
    similarity_rule: SimilarityRule
    baseline: NotRequired[Baseline]
    #: On a server, once people have overruled dialogs: the machine's `conclusion`, `summary` and `notes`.
    before_overrules: NotRequired[dict[str, Any]]
    dialogs: list[DialogResult]


def turns_of(results: Iterable[DialogResult]) -> dict[tuple[str, int], TurnResult]:
    """By the dialog's id and the turn's number."""
    return {(dialog["dialog_id"], turn["turn"]): turn for dialog in results for turn in dialog["turns"]}


def has_answer(turn: TurnResult) -> bool:
    """One that a person can accept or pass."""
    return turn["verdict"] != "error" or "no_reference" in turn


def percent(part: int, whole: int) -> float:
    """To one decimal, but never 0 for a part that is there."""
    share = 100 * part / whole if whole else 0.0
    return round(share, 1) or float(f"{share:.1g}")


def exit_code(report: Mapping[str, Any]) -> int:
    """Of a replay's report, of a run of simulations, or of a comparison of candidates."""
    return {"passed": 0, "failed": 1, "incomplete": 3}[status_of_run(report)]
