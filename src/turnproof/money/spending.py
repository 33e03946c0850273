"""Counting what each model uses in a run, and pricing it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Any, cast

from turnproof.agents.client import Client
from turnproof.agents.protocol import Reply, Request, Usage
from turnproof.connection import Connection, public_url
from turnproof.messages import msg
from turnproof.money.prices import Prices
from turnproof.money.results import Latency, Spent, Tokens

_ROLES = ("agent", "confirming", "simulator", "judge", "arbiter")


def as_tokens(usage: Usage) -> Tokens:
    counts = {name.removesuffix("_tokens"): count for name, count in usage.counts().items()}
    return cast(Tokens, {"input": 0, "output": 0} | counts)


def as_usage(tokens: Tokens | None) -> Usage:
    return Usage.counted({f"{name}_tokens": count for name, count in (tokens or {}).items()})


@dataclass
class Meter:
    """Usage by role, model and endpoint."""

    used: dict[tuple[str, str | None, str | None], Usage] = field(default_factory=dict)
    #: Holds the judge and the arbiters to a budget too.
    cap: Callable[[Client], Client] = lambda client: client

    def add(self, role: str, model: Mapping[str, Any], usage: Usage) -> None:
        """`model` has the keys `model` and `endpoint`, as a report's configuration does."""
        if usage:
            key = role, model.get("model"), model.get("endpoint")
            self.used[key] = self.used.get(key, Usage()) + usage

    def add_rows(self, rows: Iterable[Spent]) -> None:
        for row in rows:
            self.add(row["role"], row, as_usage(row["tokens"]))

    def around(self, role: str, client: Client) -> Client:
        capped, model = self.cap(client), described(client.connection)

        async def counted(request: Request) -> Reply:
            reply = await capped.reply(request)
            self.add(role, model, reply.usage)
            return reply

        return client.through(counted)

    def rows(self, prices: Prices | None = None) -> list[Spent]:
        """Without `prices` they have no cost yet."""
        rows = []
        for (role, model, endpoint), usage in self.used.items():
            price = prices and prices.find(model, endpoint)
            rows.append(
                Spent(
                    role=role,
                    model=model,
                    endpoint=endpoint,
                    tokens=as_tokens(usage),
                    cost=round(price.of(usage), 10) if price else None,
                    priced_as=price.source if price else None,
                )
            )
        return sorted(rows, key=lambda row: _ROLES.index(row["role"]))


def described(connection: Connection) -> dict[str, Any]:
    return {"endpoint": public_url(connection.endpoint), "model": connection.model}


def agent_cost(rows: Sequence[Spent], prices: Prices) -> dict[str, Any]:
    """For a report's `overall`."""
    return {
        "cost": next((row["cost"] for row in rows if row["role"] == "agent"), None),
        "currency": prices.currency,
    }


def latency_figures(latencies: Iterable[float]) -> Latency:
    ordered = sorted(latencies)
    return {
        "median_latency_ms": round(median(ordered), 1) if ordered else None,
        "p95_latency_ms": ordered[int(0.95 * len(ordered))] if ordered else None,
    }


def amount(cost: float | None, currency: str) -> str:
    if cost is None:
        return msg("unknown")
    if cost >= 1:
        return msg("{cost:,.2f} {currency}", cost, currency)
    if cost >= 0.001:
        return msg("{cost:.4f} {currency}", cost, currency)
    return msg("{cost:.6f} {currency}", cost, currency)


def duration(milliseconds: float) -> str:
    if milliseconds < 1000:
        return msg("{value:.0f} ms", milliseconds)
    return msg("{value:,.1f} s", milliseconds / 1000)
