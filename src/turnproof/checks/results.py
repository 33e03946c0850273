"""What checks and rules leave in a report."""

from collections.abc import Mapping
from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict  # pydantic reads no other before Python 3.12

from turnproof.errors import Worded

Outcome = Literal["passed", "failed", "undecided", "void", "error"]
Status = Literal["passed", "failed", "incomplete"]


class Unchecked(Worded):
    """Why a check or a rule could not be evaluated. That is never a pass."""


class Evidence(TypedDict):
    """A place in the dialog that code has verified."""

    #: `success` or `failure` for the arbiter's quotes, `check` for what a check matched.
    criterion: Literal["success", "failure", "check"]
    #: Whether it speaks for the agent or against it.
    good: bool
    #: An index into the dialog's messages, system prompt included.
    message: int
    quote: str
    #: Start and end in the message's content, in characters. Absent when the evidence is a call.
    span: NotRequired[list[int]]
    #: An index into the message's tool calls.
    call: NotRequired[int]


class CheckResult(TypedDict):
    #: The check as a line of text, such as `called: cancel_order with {"order_id": "4471"}`.
    check: str
    holds: bool
    reason: str


class Exchange(TypedDict):
    """One request to an arbiter. A repair or a further vote is another."""

    model: str | None
    prompt: list[dict[str, str]]
    reply: str
    #: Why the reply was not usable.
    problem: str | None


class RuleVerdict(TypedDict):
    """One rule on one answer."""

    rule: str
    #: None when it could not be checked.
    holds: bool | None
    #: Present unless it holds.
    reason: NotRequired[str]
    score: NotRequired[float]
    #: In a simulation, whose run lists the verdicts of all its turns.
    turn: NotRequired[int]
    #: In a replay: the reference's own answer breaks the rule.
    reference_breaks: NotRequired[Literal[True]]


class Breach(TypedDict):
    dialog_id: str
    turn: int
    reason: str


class RuleRate(TypedDict):
    """One rule over all the answers of a run."""

    name: str
    status: Status
    passed: int
    failed: int
    unchecked: int
    #: The share that passed of all three; None when the rule met no answer.
    pass_rate: float | None
    min_pass_rate: float
    mean_score: float | None
    broken_by_reference: int
    #: The first few answers that did not pass.
    examples: list[Breach]


def status_of_run(report: Mapping[str, Any]) -> Status:
    """Of a replay's report, of a run of simulations, or of a comparison of candidates."""
    verdict = report["status" if "simulations" in report else "conclusion"]
    return (
        "failed" if verdict in ("regression", "failed") else verdict if verdict == "incomplete" else "passed"
    )


def worsen(report: Any, status: Status) -> None:
    """Let a further gate decide a replay or a run of simulations, unless it has failed already."""
    if status != "passed" and status_of_run(report) != "failed":
        key = "status" if "simulations" in report else "conclusion"
        report[key] = "regression" if (key, status) == ("conclusion", "failed") else status
