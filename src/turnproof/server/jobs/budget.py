"""The command line's budget, for jobs that the queue hands out one by one."""

import asyncio
from collections.abc import AsyncIterator, Callable, Hashable, Iterable
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass
from functools import partial

import sqlalchemy as sa

from turnproof.agents import Client, Reply, Request
from turnproof.money.budget import REFUSED, Budget
from turnproof.money.forecast import Need
from turnproof.server.jobs.leases import Leases
from turnproof.server.store.database import Database
from turnproof.server.store.tables import ReplayRow, RunRow, SamplingRow


@dataclass(frozen=True, eq=False)
class _Job:
    forecast: float
    kind: Hashable


class SharedBudget(Budget):
    """For one run's jobs on one worker. `charge` adds tokens to the whole run's count, and gives that."""

    def __init__(self, limit: float, charge: Callable[[int], int]) -> None:
        super().__init__(limit)
        self._charge = charge
        self._recorded = 0
        self._set_aside = 0.0
        self._running: list[_Job] = []
        self._finished = 0
        self._door, self._recording, self._one_ended = asyncio.Lock(), asyncio.Lock(), asyncio.Event()

    @asynccontextmanager
    async def job(self, needs: Iterable[Need], kind: Hashable) -> AsyncIterator["SharedBudget"]:
        """Waits until the job can finish. If it never can, gives a budget that refuses every request."""
        job = _Job(self.worth(needs), kind)
        if not await self._admit(job):
            spent = SharedBudget(self.limit, self._charge)
            spent.ran_out = spent.closed = True
            yield spent
            return
        try:
            with self.measuring(job.forecast, kind):
                yield self
        finally:
            self._running.remove(job)
            self._finished += 1
            self._one_ended.set()

    def set_aside(self, needs: Iterable[Need]) -> None:
        """For work that comes in a later round. No job starts on it."""
        self._set_aside += self.worth(needs)

    async def _admit(self, job: _Job) -> bool:
        async with self._door:
            await asyncio.shield(self._record())
            while not self._make_one_wave([*self._running, job]):
                if not self._running:
                    return False
                self._one_ended.clear()
                await self._one_ended.wait()
            self._running.append(job)
            return True

    def _make_one_wave(self, jobs: list[_Job]) -> bool:
        limit = self.limit - self._set_aside * max(self._ratios.values(), default=0)
        trial = Budget(limit, spent=self.spent, _ratios=self._ratios, _refused=self._refused)
        waves = trial.waves(jobs, lambda job: job.forecast, lambda job: job.kind, self._finished)
        return next(waves, []) == jobs

    async def send(self, client: Client, request: Request) -> Reply:
        if (reply := await super().send(client, request)) is not REFUSED:
            await asyncio.shield(self._record())
        return reply

    async def _record(self) -> None:
        """Add what was spent here, and learn what was spent elsewhere or before a restart."""
        async with self._recording:
            known = round(self.spent)
            self._recorded = await asyncio.to_thread(self._charge, known - self._recorded)
            self.spent += self._recorded - known


class Budgets:
    """Of the runs in one table, whose rows count their tokens."""

    def __init__(self, database: Database, table: type[RunRow | ReplayRow | SamplingRow]) -> None:
        self._database, self._table = database, table
        self._leases = Leases[SharedBudget](idle_seconds=5)

    @asynccontextmanager
    async def job(
        self, run_id: int, limit: int | None, needs: Iterable[Need], kind: Hashable = None
    ) -> AsyncIterator[SharedBudget | None]:
        if not limit:
            yield None
            return
        new = SharedBudget(limit, partial(self._charge, run_id))
        async with (
            self._leases.hold((run_id, limit), lambda: nullcontext(new)) as shared,
            shared.job(needs, kind) as budget,
        ):
            yield budget

    def _charge(self, run_id: int, tokens: int) -> int:
        table = self._table
        charge = sa.update(table).where(table.id == run_id).values(tokens=table.tokens + tokens)
        with self._database.write() as session:
            return session.scalar(charge.returning(table.tokens)) or 0
