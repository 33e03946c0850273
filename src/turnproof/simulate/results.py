"""The shape of simulations.json. Every other report is drawn from it."""

from typing import Literal, NotRequired

# Pydantic, which reads a baseline, needs this one before Python 3.12.
from typing_extensions import TypedDict

from turnproof.checks.results import CheckResult, Evidence, Exchange, RuleVerdict
from turnproof.checks.results import Outcome as Outcome
from turnproof.checks.results import Status as Status
from turnproof.money.results import Tokens
from turnproof.replay.results import AnyReport

FORMAT = 1

Change = Literal["regressed", "improved", "unchanged", "too_few_runs"]
ModelRole = Literal["agent", "simulator", "arbiter"]
Ending = Literal[
    "user_done",
    "user_goodbye",
    "user_silent",
    "script_end",
    "example_end",
    "no_fitting_reply",
    "agent_stuck",
    "max_turns",
    "recorded",
    "user_broke",
    "error",
    "budget",
]


class Criterion(TypedDict):
    met: bool
    reason: str


class StateChange(TypedDict):
    #: Keys from the top of the state, joined by dots.
    path: str
    #: As JSON; None where the key is absent.
    before: str | None
    after: str | None


class RunResult(TypedDict):
    dialog_id: str
    #: From 1.
    repeat: int
    outcome: Outcome
    #: 0 to 100; None unless the run passed or failed.
    score: int | None
    reason: str
    evidence: list[Evidence]
    ending: Ending
    turns: int
    checks: list[CheckResult]
    rules: NotRequired[list[RuleVerdict]]
    #: The arbiter's answers, for the criteria that the simulation describes.
    success: NotRequired[Criterion]
    failure: NotRequired[Criterion]
    arbiter: list[Exchange]
    #: On a first repeat: the separate things that the arbiter reads in the goal.
    wishes: NotRequired[list[str]]
    #: Why each earlier attempt at this repeat was thrown away.
    discarded: list[str]
    #: By role; further arbiters are "arbiter 2" and so on.
    tokens: dict[str, Tokens]
    #: Of each of the agent's turns.
    latencies_ms: NotRequired[list[float]]
    #: Absent when the tools have no state.
    state_changes: NotRequired[list[StateChange]]
    #: A person's verdict, when a judged dialog carries one.
    label: NotRequired[Literal["passed", "failed"]]


class BaselineChange(TypedDict):
    change: Change
    #: The baseline's passes, and its runs that passed or failed.
    passed: int
    runs: int
    p_value: float
    #: The simulation's status there.
    status: NotRequired[Status]


class SimulationResult(TypedDict):
    name: str
    tags: NotRequired[list[str]]
    goal: str
    success: str | None
    failure: str | None
    status: Status
    passed: int
    failed: int
    #: As planned. `runs` is shorter after an early stop or a spent budget.
    repeats: int
    min_pass_rate: float
    #: These three count only runs that passed or failed.
    interval: list[float]
    pass_k: dict[str, float]
    score: float | None
    #: Advice about the goal, such as that it is compound.
    warnings: list[str]
    baseline: NotRequired[BaselineChange]
    runs: list[RunResult]


class Overall(TypedDict):
    simulations: int
    runs: int
    passed: int
    failed: int
    undecided: int
    void: int
    error: int
    #: The mean over simulations.
    pass_k: dict[str, float]
    tokens: dict[str, Tokens]
    #: The agent's own. The cost is None when it is unknown.
    cost: NotRequired[float | None]
    currency: NotRequired[str]
    median_latency_ms: NotRequired[float | None]
    p95_latency_ms: NotRequired[float | None]


class Agreement(TypedDict):
    """With a person's labels. A run with no verdict does not agree."""

    labelled: int
    agreed: int
    interval: list[float]
    #: Dialog ids.
    false_passes: list[str]
    false_failures: list[str]
    no_verdict: list[str]


class Results(AnyReport):
    #: `failed` if any simulation or rule failed or regressed, else `incomplete` if any is.
    status: Status
    overall: Overall
    agreement: NotRequired[Agreement]
    simulations: list[SimulationResult]
