"""One repeat of a simulation, from its claim to its stored verdict."""

import asyncio
import time
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from turnproof.agents import Client, Reply, Request
from turnproof.dialog import Dialog
from turnproof.money.budget import billed
from turnproof.server.jobs.budget import Budgets
from turnproof.server.jobs.failures import Superseded, explain, require_attempts_left
from turnproof.server.jobs.leases import Leases
from turnproof.server.site import Setup, Site, load_setup, require_models
from turnproof.server.store import dialogs, repeats
from turnproof.server.store.database import OUTAGES
from turnproof.server.store.tables import RepeatRow, RunRow, VersionRow
from turnproof.simulate.batch import Job
from turnproof.simulate.cast import Cast, require_runnable
from turnproof.simulate.forecast import Forecaster
from turnproof.simulate.judging.rules import hold_to, rates_in
from turnproof.simulate.run import Run, run_repeat
from turnproof.simulate.spending import MEASURED
from turnproof.wire.dialogs import dialog_to_json

#: A run's repeats share one reading of the suite and Settings for so long. Read for each repeat, a run's
#: time would grow with the square of its simulations.
_SETUP_SECONDS = 1


@dataclass
class _Attempt:
    """Each write names the attempt, so it is lost, and raises Superseded, once there is a newer one."""

    site: Site
    repeat: RepeatRow
    unrecorded_tokens: int = 0

    async def send(self, client: Client, request: Request) -> Reply:
        """Counts the tokens where no budget does."""
        reply = await client.reply(request)
        self.unrecorded_tokens += 0 if reply.error else billed(request, reply).total
        return reply

    async def on_messages(self, dialog: Dialog) -> None:
        await asyncio.to_thread(self._save_progress, dialog)

    def finish(self, setup: Setup, run: Run) -> None:
        result = run.result
        entry = dialogs.entry(
            run.dialog,
            "simulation",
            agent=setup.name,
            version=setup.version,
            simulation=self.repeat.simulation,
            verdict=result["outcome"],
            score=result["score"],
            result=result,
        )
        with self.site.database.write() as session:
            [dialog_id] = dialogs.add(session, [entry])
            verdict = {"outcome": result["outcome"], "score": result["score"], "reason": result["reason"]}
            spent = {name: value for name, value in result.items() if name in MEASURED}
            self._update(session, state="done", progress=None, dialog_id=dialog_id, spent=spent, **verdict)
            repeats.count_rules(session, self.repeat, rates_in([result], setup.suite.rules))
            self._record_tokens(session)

    def fail(self, reason: str) -> None:
        with self.site.database.write() as session:
            self._update(session, state="done", outcome="error", reason=reason)
            repeats.keep_interrupted(session, session.get_one(RepeatRow, self.repeat.id))
            self._record_tokens(session)

    def _save_progress(self, dialog: Dialog) -> None:
        with self.site.database.write() as session:
            self._update(session, progress=dialog_to_json(dialog))

    def _update(self, session: Session, **values: Any) -> None:
        ours = (
            RepeatRow.id == self.repeat.id,
            RepeatRow.attempt == self.repeat.attempt,
            RepeatRow.state == "open",
        )
        if not session.scalar(sa.update(RepeatRow).where(*ours).values(values).returning(RepeatRow.id)):
            raise Superseded

    def _record_tokens(self, session: Session) -> None:
        own = sa.update(RunRow).where(RunRow.id == self.repeat.run_id)
        session.execute(own.values(tokens=RunRow.tokens + self.unrecorded_tokens))


class RepeatPlayer:
    def __init__(self, site: Site) -> None:
        self._site = site
        # A run's repeats share their clients, and with them sockets, sign-ins and the back-off after a 429.
        self._casts = Leases[Cast](idle_seconds=5)
        self._budgets = Budgets(site.database, RunRow)
        self._setups = lru_cache(maxsize=8)(self._read_setup)

    async def play(self, repeat_id: int) -> None:
        repeat = await asyncio.to_thread(self._claim, repeat_id)
        if not repeat:
            return
        attempt = _Attempt(self._site, repeat)
        try:
            require_attempts_left(repeat.attempt)
            setup = await asyncio.to_thread(self._setup, repeat)
            await asyncio.to_thread(attempt.finish, setup, await self._converse(attempt, setup))
        except (Superseded, *OUTAGES):
            raise
        except Exception as error:
            await asyncio.to_thread(attempt.fail, explain(error))

    def _setup(self, repeat: RepeatRow) -> Setup:
        return self._setups(repeat.version_id, repeat.run_id, time.monotonic() // _SETUP_SECONDS)

    def _read_setup(self, version_id: int, _run_id: int, _period: float) -> Setup:
        with self._site.database.read() as session:
            version = session.get(VersionRow, version_id)
            if not version:
                raise Superseded
            setup = load_setup(session, version)
        return self._site.ready(setup)

    def _claim(self, repeat_id: int) -> RepeatRow | None:
        with self._site.database.write() as session:
            repeat = session.get(RepeatRow, repeat_id, with_for_update=True)
            if not repeat or repeat.state != "open":
                return None
            repeats.keep_interrupted(session, repeat)
            repeat.attempt += 1
            return repeat

    async def _converse(self, attempt: _Attempt, setup: Setup) -> Run:
        repeat = attempt.repeat
        simulation = next(each for each in setup.suite.simulations if each.name == repeat.simulation)
        require_models(setup.suite, [simulation])
        require_runnable(setup.suite, [simulation])
        assemble = partial(self._site.assemble, setup.suite, setup.keys, setup.settings.limits())
        async with self._casts.hold((repeat.run_id, setup.identity), assemble) as cast:
            play = partial(
                run_repeat, setup.suite, simulation, repeat.number, on_messages=attempt.on_messages
            )
            needs = Forecaster(setup.suite, cast.prompts).needs(Job(simulation, repeat.number, play, ()))
            limit = setup.settings.token_budget
            async with self._budgets.job(repeat.run_id, limit, needs, simulation.name) as budget:
                run = await play(replace(cast, budget=budget or attempt))
        # The pages list no breaches, so a conversation's outcome is what leads to one.
        hold_to(setup.suite.rules, run.result)
        return run
