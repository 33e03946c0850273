"""Whether an agent costs more or answers more slowly than in another run, beyond noise."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from statistics import geometric_mean, median
from typing import Any, Literal, NamedTuple

from turnproof.agents.protocol import Usage
from turnproof.checks.results import Status, worsen
from turnproof.errors import InputError
from turnproof.messages import joined, msg
from turnproof.money.prices import Prices
from turnproof.money.results import Limit, Rise
from turnproof.money.spending import amount, duration
from turnproof.options.common import Money
from turnproof.stats import ratio_of_sums, typical_ratio

#: Smaller changes are not reported, unless a limit asks for them. A service's pace drifts from day to day.
_LEAST_PERCENT = {"cost": 10.0, "latency": 25.0}
#: A busy machine adds this much to an answer that takes no time.
_LEAST_MS = 25


class Measured(NamedTuple):
    """One turn of a replay, or one run of a simulation."""

    usage: Usage
    latency_ms: float | None


@dataclass(frozen=True, slots=True)
class Measures:
    #: The agent's `model` and `endpoint`, and the run's `concurrency`.
    agent: Mapping[str, Any]
    each: Mapping[tuple[str, int], Measured]

    def without_cache(self) -> "Measures":
        def uncached(usage: Usage) -> Usage:
            return replace(usage, cached_tokens=0, cache_write_tokens=0)

        return Measures(self.agent, {key: Measured(uncached(u), ms) for key, (u, ms) in self.each.items()})


def cost_rise(before: Measures, now: Measures, prices: Prices, limit: float | None = None) -> Rise | None:
    """Both at today's prices, so that a vendor's change of price is not the agent's."""
    pairs = [(before.each[key].usage, each.usage) for key, each in now.each.items() if key in before.each]
    if len(pairs) < 2 or not all(map(any, zip(*pairs, strict=True))):
        return None
    old, new = (prices.find(run.agent.get("model"), run.agent.get("endpoint")) for run in (before, now))
    measure: Literal["cost", "tokens"] = "tokens"
    sizes: list[tuple[float, float]] = [(a.total, b.total) for a, b in pairs]
    if (
        old
        and new
        and all(map(any, zip(*(costs := [(old.of(a), new.of(b)) for a, b in pairs]), strict=True)))
    ):
        measure, sizes = "cost", costs
    first, second = (round(sum(side), 10) for side in zip(*sizes, strict=True))
    return _rise(measure, first, second, ratio_of_sums(sizes), _least("cost", limit))


def latency_rise(before: Measures, now: Measures, limit: float | None = None) -> Rise | None:
    both = (
        (before.each[key].latency_ms, each.latency_ms) for key, each in now.each.items() if key in before.each
    )
    # Under a millisecond, a ratio would be that of rounding errors.
    pairs = [(max(a, 1), max(b, 1)) for a, b in both if a is not None and b is not None]
    if len(pairs) < 2:
        return None
    first, second = (round(median(side), 1) for side in zip(*pairs, strict=True))
    rise = _rise("latency", first, second, typical_ratio(pairs), _least("latency", limit))
    rise["clear"] &= geometric_mean(a for a, _ in pairs) * abs(rise["percent"]) / 100 >= _LEAST_MS
    return rise


def _least(name: str, limit: float | None) -> float:
    return _LEAST_PERCENT[name] if limit is None else min(limit, _LEAST_PERCENT[name])


def _rise(measure: Any, before: float, now: float, ratios: tuple[float, float, float], least: float) -> Rise:
    percent, low, high = (round(100 * (ratio - 1), 1) for ratio in ratios)
    clear = (low > 0 or high < 0) and abs(percent) >= least
    return Rise(measure=measure, before=before, now=now, percent=percent, interval=[low, high], clear=clear)


def is_up(rise: Rise | None) -> bool:
    return rise is not None and rise["clear"] and rise["percent"] > 0


@dataclass
class Comparison:
    """What a baseline adds to a report about cost and latency."""

    rises: dict[str, Rise] = field(default_factory=dict)
    limits: list[Limit] = field(default_factory=list)
    #: For the start of the report's summary.
    sentences: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def status(self) -> Status:
        statuses = {limit["status"] for limit in self.limits}
        return "failed" if "failed" in statuses else "incomplete" if "incomplete" in statuses else "passed"

    def add_to(self, report: Any) -> None:
        """`report` is of either kind."""
        worsen(report, self.status)
        if self.sentences:
            report["summary"] = joined(" ", [*self.sentences, msg("Quality: {summary}", report["summary"])])
        report["notes"] += self.notes
        report |= {name: value for name in ("rises", "limits") if (value := getattr(self, name))}

    def hold(self, name: str, rise: Rise | None, limit: float | None, currency: str, unknown: str) -> None:
        """`unknown` says why a limit cannot be checked, if it cannot."""
        text = _sentence(rise, currency) if rise else ""
        status: Status = "passed"
        if rise:
            self.rises[name] = rise
        if limit is not None and unknown:
            status, text = "incomplete", joined(" ", [text, unknown]) if is_up(rise) else unknown
        elif limit is not None and rise and rise["percent"] > limit and rise["clear"]:
            status, text = "failed", text + msg(" That is over the limit of {limit:g}%.", limit)
        elif limit is not None and rise and rise["percent"] > limit:
            self.notes.append(text + msg(" That is over the limit of {limit:g}%, but may be noise.", limit))
        if status != "passed" or is_up(rise):
            self.sentences.append(text)
        if limit is not None:
            self.limits.append(Limit(name=name, status=status, text=text))


def against_baseline(before: Measures, now: Measures, prices: Prices, limits: Money) -> Comparison:
    found = Comparison()
    # What a vendor's cache holds depends on what ran minutes earlier, so it is left out of the gate.
    cost = cost_rise(before.without_cache(), now.without_cache(), prices, limits.max_cost_rise)
    found.hold("cost", cost, limits.max_cost_rise, prices.currency, _unknown_cost(cost, before, now))
    billed = cost_rise(before, now, prices)
    if is_up(cost) and billed != cost:
        found.notes.append(msg("In the rise of cost, cached tokens count at the full price."))
    elif billed and is_up(billed) and not is_up(cost):
        found.notes.append(
            _sentence(billed, prices.currency)
            + msg(" The cause is fewer cached tokens: a cold cache, or a prompt that no longer starts alike.")
        )
    latency = latency_rise(before, now, limits.max_latency_rise)
    unknown = (
        "" if latency else msg("Latency cannot be compared: both runs must have timed the same answers.")
    )
    found.hold("latency", latency, limits.max_latency_rise, prices.currency, unknown)
    if is_up(latency) and before.agent.get("concurrency") != now.agent.get("concurrency"):
        found.notes.append(
            msg("The baseline sent another number of requests at once, which changes latency.")
        )
    return found


def require_baseline(limits: Money, baseline: object) -> None:
    if not baseline and (limits.max_cost_rise, limits.max_latency_rise) != (None, None):
        raise InputError("A limit on the rise of cost or latency needs a baseline to rise from.")


def _unknown_cost(rise: Rise | None, before: Measures, now: Measures) -> str:
    if rise is None:
        return msg("Cost cannot be compared: both runs must have counted the tokens of the same answers.")
    old, new = (run.agent.get("model") or "–" for run in (before, now))
    if rise["measure"] == "tokens" and old != new:
        return msg("Cost cannot be compared without a price for both {old} and {new}.", old, new)
    return ""


def measure_name(rise: Rise) -> str:
    return {"cost": msg("Cost"), "tokens": msg("Token use"), "latency": msg("Latency")}[rise["measure"]]


def _sentence(rise: Rise, currency: str) -> str:
    def shown(value: float) -> str:
        if rise["measure"] == "tokens":
            return msg("{count:,.0f}", value)
        return amount(value, currency) if rise["measure"] == "cost" else duration(value)

    what = measure_name(rise)
    before, now = shown(rise["before"]), shown(rise["now"])
    if rise["percent"] > 0:
        return msg("{what} rose by {percent:,g}%: {before} → {now}.", what, rounded(rise), before, now)
    return msg("{what} did not rise: {before} → {now}.", what, before, now)


def rounded(rise: Rise) -> float:
    return rise["percent"] if rise["percent"] < 100 else round(rise["percent"])
