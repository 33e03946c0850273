"""Many runs at once: every repeat of a suite, or every recorded dialog."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from math import ceil
from typing import NamedTuple

from turnproof.blocking import together
from turnproof.dialog import Dialog, Message
from turnproof.journal import Journal
from turnproof.messages.stored import codes_in, with_codes
from turnproof.money.budget import Budget
from turnproof.options.common import Advance, unwatched
from turnproof.simulate.cast import Cast
from turnproof.simulate.run import Run, judge_dialog, run_repeat
from turnproof.simulate.summary import is_settled
from turnproof.suite import Simulation, Suite
from turnproof.wire.dialogs import dialog_from_json, dialog_to_json


class Job(NamedTuple):
    simulation: Simulation
    repeat: int
    play: Callable[[Cast], Awaitable[Run]]
    #: The conversation that it takes over, or judges.
    said: Sequence[Message]


def repeats_of(suite: Suite, histories: Mapping[str, Sequence[Message]]) -> list[Job]:
    """First repeats come first, so that a run that stops early has seen every simulation."""
    jobs = [
        Job(each, repeat, partial(run_repeat, suite, each, repeat, history=history), history)
        for each in suite.simulations
        for history in [histories.get(each.name, ())]
        for repeat in range(1, each.repeats + 1)
    ]
    return sorted(jobs, key=lambda job: job.repeat)


def hearings_of(suite: Suite, dialogs: Mapping[str, Sequence[Dialog]]) -> list[Job]:
    return [
        Job(each, repeat, partial(judge_dialog, suite, each, dialog, repeat=repeat), dialog.messages)
        for each in suite.simulations
        for repeat, dialog in enumerate(dialogs.get(each.name, ()), start=1)
    ]


@dataclass
class Batch:
    jobs: Sequence[Job]
    concurrency: int
    #: Start no more repeats of a simulation whose status can no longer change.
    stop_early: bool = False
    journal: Journal | None = None
    on_run: Advance = unwatched
    budget: Budget | None = None
    #: What a job is likely to take of the budget.
    forecast: Callable[[Job], float] = lambda job: 0
    #: By simulation, in the order in which they ended.
    runs: dict[str, list[Run]] = field(default_factory=dict)
    _progress: asyncio.Condition = field(default_factory=asyncio.Condition)

    async def run(self, cast: Cast) -> None:
        pending = [job for job in self.jobs if not self._restore(job)]
        budget = self.budget
        for wave in budget.waves(pending, self._still_to_pay, _kind) if budget else [pending]:
            await self._play(wave, cast)

    def _still_to_pay(self, job: Job) -> float:
        return 0 if self.stop_early and self._is_settled(job) else self.forecast(job)

    async def _play(self, pending: Sequence[Job], cast: Cast) -> None:
        # A last, half-empty round would take as long as a full one, so its jobs are spread over the
        # others. The cast's slots keep the requests in flight within the limit.
        rounds = max(1, len(pending) // self.concurrency)
        queue = iter(pending)
        await together(*(self._work(queue, cast) for _ in range(ceil(len(pending) / rounds))))

    async def _work(self, queue: Iterable[Job], cast: Cast) -> None:
        for job in queue:
            if self.stop_early and await self._is_needless(job):
                self.on_run()
            else:
                with self.budget.measuring(self.forecast(job), _kind(job)) if self.budget else nullcontext():
                    run = await job.play(cast)
                # A run that ended in an error is left for --resume to try again.
                if self.journal and run.result["outcome"] != "error":
                    self.journal.add(
                        _key(job), [run.result, dialog_to_json(run.dialog), *codes_in(run.result)]
                    )
                self._keep(job, run)
            async with self._progress:
                self._progress.notify_all()

    def _is_settled(self, job: Job) -> bool:
        runs = self.runs.get(job.simulation.name, ())
        return is_settled(job.simulation, (run.result["outcome"] for run in runs))

    async def _is_needless(self, job: Job) -> bool:
        """Repeats that all start at once cannot stop early, so they start in doubling steps."""
        runs = self.runs.setdefault(job.simulation.name, [])
        # The earlier repeats may be among those that the budget left out.
        gaps = bool(self.budget and self.budget.ran_out)
        async with self._progress:
            await self._progress.wait_for(
                lambda: job.repeat <= 2 * len(runs) + 1 or gaps or self._is_settled(job)
            )
        return self._is_settled(job)

    def _restore(self, job: Job) -> bool:
        if not self.journal or _key(job) not in self.journal.earlier:
            return False
        result, dialog, *codes = self.journal.earlier[_key(job)]
        self._keep(job, Run(with_codes(result, codes), dialog_from_json(dialog)))
        return True

    def _keep(self, job: Job, run: Run) -> None:
        self.runs.setdefault(job.simulation.name, []).append(run)
        self.on_run()


def _kind(job: Job) -> str:
    return job.simulation.name


def _key(job: Job) -> str:
    return f"{job.repeat} {job.simulation.name}"
