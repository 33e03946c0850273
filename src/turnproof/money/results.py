"""Spending, as report.json and simulations.json hold it."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from turnproof.checks.results import Status


class Tokens(TypedDict):
    input: int
    output: int
    #: These two are a part of `input`, and `reasoning` of `output`. Absent when there are none.
    cached: NotRequired[int]
    cache_write: NotRequired[int]
    reasoning: NotRequired[int]


class Spent(TypedDict):
    """By one model in one role."""

    #: `agent`, `confirming` (its answers when asked again), `judge`, `simulator` or `arbiter`.
    role: str
    model: str | None
    endpoint: str | None
    tokens: Tokens
    #: In `overall.currency`. None when the price is unknown.
    cost: float | None
    #: The entry of the prices that was used.
    priced_as: str | None


class Latency(TypedDict):
    median_latency_ms: float | None
    p95_latency_ms: float | None


class Rise(TypedDict):
    """How the agent differs from another run, over the turns or runs that both have."""

    #: `tokens` stand in for a cost that is unknown.
    measure: Literal["cost", "tokens", "latency"]
    #: Sums, or the medians of latency in milliseconds.
    before: float
    now: float
    #: Below zero for a fall. With its 99% interval.
    percent: float
    interval: list[float]
    #: It is more than noise, and large enough to matter.
    clear: bool


class Cap(TypedDict):
    """The outcome of --token-budget or --budget. A resumed run counts only its own requests."""

    limit: float
    spent: float
    #: None for tokens.
    currency: str | None
    ran_out: bool


class Limit(TypedDict):
    """The outcome of --max-cost-rise or --max-latency-rise."""

    name: str
    status: Status
    text: str
