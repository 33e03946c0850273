"""A cap on what a run spends, in tokens or in money.

Jobs start in waves, each sized by what the earlier ones really took, so that what starts can finish.
Where that foresight fails, the request that would pass the cap is not sent.
"""

import asyncio
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar, cast

from turnproof.agents.client import Client
from turnproof.agents.protocol import Reply, Request, Usage
from turnproof.checks.results import worsen
from turnproof.connection import Connection, public_url
from turnproof.errors import InputError
from turnproof.messages import joined, msg
from turnproof.messages.terms import term
from turnproof.money.forecast import Need, size_of
from turnproof.money.prices import Price, Prices
from turnproof.money.results import Cap
from turnproof.money.spending import amount
from turnproof.options.common import Spending

T = TypeVar("T")

#: In place of the reply to a request that was not sent.
REFUSED = Reply(error=msg("not asked, because the budget ran out"))
#: Jobs run side by side only if each may take this many times its forecast: when one of its kind has
#: been measured, and when none has.
_CAUTION, _CAUTION_IF_NEW = 3, 8
#: A wave has at most this many times the jobs before it, as the first few may be unlike the rest.
_GROWTH = 8

_charges_of_job: ContextVar[list[float]] = ContextVar("charges")


def billed(request: Request, reply: Reply) -> Usage:
    """Counts that a service leaves out, as it does for a failed request, are made from the texts."""
    return replace(
        reply.usage,
        input_tokens=reply.usage.input_tokens or size_of(request.messages, request.tools),
        output_tokens=reply.usage.output_tokens or size_of(reply.messages),
    )


@dataclass
class _Account:
    """With one model."""

    replies: int = 0
    #: What they took beyond the text that was sent: answers, reasoning, a prompt of the service's own.
    unseen: float = 0
    first: asyncio.Lock = field(default_factory=asyncio.Lock)


@dataclass
class Budget:
    limit: float
    #: None when the limit is in tokens.
    prices: Prices | None = None
    spent: float = 0
    #: Whether some of the work was left undone.
    ran_out: bool = False
    #: Once set, no request is sent.
    closed: bool = False
    _refused: bool = False
    #: What the jobs that were not started are likely to take.
    _rest: float = 0
    _in_flight: float = 0
    _accounts: dict[Client, _Account] = field(default_factory=lambda: defaultdict(_Account))
    #: By kind of job: the most that one took, as a multiple of its forecast.
    _ratios: dict[Hashable, float] = field(default_factory=dict)
    _uncounted: set[str] = field(default_factory=set)

    @classmethod
    def chosen(cls, options: Spending, prices: Prices, needs: Iterable[Need]) -> "Budget | None":
        """`needs` names every model that the run may ask. It is read only for a budget in money."""
        if options.budget is None:
            return cls(options.token_budget) if options.token_budget else None
        if options.token_budget:
            raise InputError("Give --budget or --token-budget, not both.")
        for need in needs:
            if not _price(prices, need.connection):
                raise InputError(
                    "--budget needs the price of the {role}, and none in {currency} is known for {model}. "
                    "Name the model, give its price with --prices FILE, or use --token-budget.",
                    term(need.role),
                    prices.currency,
                    _name(need.connection),
                )
        return cls(options.budget, prices)

    def worth(self, needs: Iterable[Need]) -> float:
        return sum(self._worth(need.connection, need.usage) for need in needs)

    def _worth(self, connection: Connection, usage: Usage) -> float:
        return cast(Price, _price(self.prices, connection)).of(usage) if self.prices else usage.total

    def waves(
        self,
        jobs: Iterable[T],
        forecast: Callable[[T], float],
        kind: Callable[[T], Hashable] = lambda job: None,
        started: int = 0,
    ) -> Iterator[list[T]]:
        """The jobs that the budget can finish, in order. Finish a wave, under `measuring`, before the next.

        Only real usage shows what the texts do not. So the first job goes alone and on trust, and the first
        of each kind is measured before the second starts. `started` counts the jobs that came before these.
        """
        queue = deque(jobs)

        def likely(job: T) -> float:
            return round(self._ratios.get(kind(job), dearest) * forecast(job), 10)

        while queue and not self._refused:
            dearest, room = max(self._ratios.values(), default=0), self.limit - self.spent
            while queue and likely(queue[0]) > max(room, 0):
                self._rest += likely(queue.popleft())
                self.ran_out = True
            wave: list[T] = []
            new: set[Hashable] = set()
            while queue and len(wave) < max(1, _GROWTH * started):
                its_kind = kind(queue[0])
                is_new = its_kind not in self._ratios and forecast(queue[0]) > 0
                room -= likely(queue[0]) * (_CAUTION_IF_NEW if is_new else _CAUTION)
                if wave and (room < 0 or its_kind in new):
                    break
                new.update([its_kind] if is_new else [])
                wave.append(queue.popleft())
            started += len(wave)
            if wave:
                yield wave

    @contextmanager
    def measuring(self, forecast: float, kind: Hashable = None) -> Iterator[None]:
        """Learn from what is spent within the block, by this task and those that it starts."""
        charges: list[float] = []
        token = _charges_of_job.set(charges)
        try:
            yield
        finally:
            _charges_of_job.reset(token)
        if forecast and charges:
            self._ratios[kind] = max(self._ratios.get(kind, 0), sum(charges) / forecast)

    async def send(self, client: Client, request: Request) -> Reply:
        """The client's reply, or REFUSED."""
        account = self._accounts[client]
        if not account.replies:
            # Requests sent side by side before any is measured could together pass the limit many times.
            async with account.first:
                if not account.replies:
                    return await self._send(client, request, account)
        return await self._send(client, request, account)

    async def _send(self, client: Client, request: Request, account: _Account) -> Reply:
        if self.closed:
            return REFUSED
        connection = client.connection
        seen = self._worth(connection, Usage(size_of(request.messages, request.tools)))
        foreseen = max(0, seen + account.unseen / (account.replies or 1))
        if self.spent + self._in_flight + foreseen > self.limit:
            self.ran_out = self._refused = True
            return REFUSED
        self._in_flight += foreseen
        try:
            reply = await client.reply(request)
        finally:
            self._in_flight -= foreseen
        if not reply.usage.input_tokens and not reply.error:
            self._uncounted.add(_name(connection))
        charge = self._worth(connection, billed(request, reply))
        self.spent += charge
        account.replies += 1
        account.unseen += charge - seen
        _charges_of_job.get([]).append(charge)
        return reply

    def around(self, client: Client) -> Client:
        return client.through(partial(self.send, client))

    def _shown(self, value: float) -> str:
        return (
            amount(value, self.prices.currency)
            if self.prices
            else msg("{n:,} token|{n:,} tokens", int(value))
        )

    def standing(self) -> str:
        limit, spent = self._shown(self.limit), self._shown(self.spent)
        if self.ran_out:
            return msg("The budget ({limit}) was not enough; spent: {spent}.", limit, spent)
        return msg("The budget ({limit}) was enough; spent: {spent}.", limit, spent)

    def warnings(self) -> list[str]:
        if not self._uncounted:
            return []
        return [
            msg(
                "No usage is reported by {models}, so the budget counted the texts that were sent and "
                "received. It cannot see a prompt, tools or reasoning of the service's own.",
                ", ".join(sorted(self._uncounted)),
            )
        ]

    def add_to(self, report: Any, *, resumable: bool) -> None:
        """`report` is of either kind."""
        currency = self.prices.currency if self.prices else None
        spent = round(self.spent, 10)
        report["budget"] = Cap(limit=self.limit, spent=spent, currency=currency, ran_out=self.ran_out)
        report["notes"] += self.warnings()
        if not self.ran_out:
            report["notes"].append(self.standing())
            return
        worsen(report, "incomplete")
        report["summary"] = joined(" ", [self.standing(), report["summary"]])
        advice = msg("Give a larger budget; --dry-run estimates what the run takes.")
        if resumable:
            advice = msg("What was finished is kept: add --resume, with a new budget or none, to go on.")
            # A job that was cut short shows too little of its cost to go by.
            advice += "" if self._refused else msg(" The rest needs about {rest}.", self._shown(self._rest))
        report["notes"].append(advice)


def _price(prices: Prices, connection: Connection) -> Price | None:
    return prices.find(connection.model, public_url(connection.endpoint))


def _name(connection: Connection) -> str:
    return connection.model or public_url(connection.endpoint)
