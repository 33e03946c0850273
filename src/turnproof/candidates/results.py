"""The shape of candidates.json."""

from typing import Any, Literal, NotRequired, TypedDict

from turnproof.checks.results import Status
from turnproof.money.results import Latency, Rise, Tokens
from turnproof.replay.results import Conclusion

FORMAT = 1

Kind = Literal["replay", "simulations"]
#: The first two are over the whole run: turns that are not degraded, and runs that passed.
RateKind = Literal["turns", "runs", "rule", "simulation"]


class Difference(TypedDict):
    """From the first candidate, over the turns or runs that both have a verdict on."""

    points: float
    p_value: float
    #: It is more than noise.
    clear: bool


class Rate(TypedDict):
    kind: RateKind
    #: A rule's or a simulation's; otherwise empty.
    name: str
    passed: int
    #: Those with a verdict.
    total: int
    #: 95%, from 0 to 1.
    interval: list[float]
    difference: NotRequired[Difference]


class FailingChange(TypedDict):
    text: str
    turns: int


class Candidate(Latency):
    #: Also the folder of its own report.
    name: str
    configuration: dict[str, Any]
    status: Status
    summary: str
    changes: list[FailingChange]
    #: That of the whole run comes first.
    rates: list[Rate]
    #: Turns or runs with no verdict.
    untested: int
    #: The agent's own. None when it reports no tokens, or their price is unknown.
    tokens: Tokens | None
    cost: float | None
    #: Of `cost` and `latency`, against the first candidate.
    rises: dict[str, Rise]


class Comparison(TypedDict):
    format: int
    created: str
    kind: Kind
    #: `regression` if any candidate failed, else `incomplete` if any is, else `unchanged`.
    conclusion: Conclusion
    summary: str
    #: For each candidate after the first, a sentence on what differs by more than noise.
    differences: list[str]
    notes: list[str]
    currency: str
    candidates: list[Candidate]
