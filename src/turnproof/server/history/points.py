"""A history, as the API shows it."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from turnproof.checks.results import Status
from turnproof.money.results import Rise
from turnproof.replay.results import Conclusion
from turnproof.server.api.common import Shape


class Figures(Shape):
    kind: Literal["replay", "simulations"]
    subject: str
    """The name of the reference, or of the suite's file."""
    status: Conclusion | Status
    summary: str = ""
    passed: int
    """Turns that are neither degraded nor errors, or simulated runs that passed."""
    total: int
    overruled: int = 0
    """Dialogs that a person overruled. The status follows the person."""
    tokens: int
    """The agent's own, as is the cost. That is null when it is unknown."""
    cost: float | None
    currency: str | None
    median_latency_ms: float | None
    p95_latency_ms: float | None
    rises: dict[str, Rise] = Field(default_factory=dict)
    """Of `cost` and `latency`: against the run's baseline, or else the release before."""


class Point(Figures):
    source: Literal["published", "replay", "version"]
    id: int
    """Of the published run or the replay, or the number of the version whose simulations these are."""


class Release(Shape):
    version: int | None = None
    """For a version that was saved here. A published release has a label, a commit, both or neither."""
    label: str | None = None
    commit: str | None = None
    created: datetime
    runs: list[Point]
    """Oldest first."""
