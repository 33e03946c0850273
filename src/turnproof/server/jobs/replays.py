"""One batch of a replay. Whoever finishes the last batch builds the report."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import sqlalchemy as sa
from dbos import DBOS
from sqlalchemy.orm import Session

from turnproof.agents import Client, Reply, Request
from turnproof.api.rules import RunRules
from turnproof.api.runs import Run, replay_with
from turnproof.api.target import Target
from turnproof.dialog import Dialog
from turnproof.errors import ServiceError
from turnproof.money.spending import Meter
from turnproof.replay.conclusion import is_degraded
from turnproof.replay.results import DialogResult, Report
from turnproof.replay.run import Outcome
from turnproof.replay.settings import Gate
from turnproof.server.history.figures import rises_of
from turnproof.server.jobs.failures import explain, require_attempts_left
from turnproof.server.jobs.leases import Leases
from turnproof.server.replaying import replay_inputs
from turnproof.server.site import Setup, Site, load_setup
from turnproof.server.store import dialogs, references, replays
from turnproof.server.store.database import OUTAGES
from turnproof.server.store.tables import BatchRow, Json, ReferenceDialogRow, ReplayRow, VersionRow


@dataclass(frozen=True)
class _Batch:
    id: int
    replay: ReplayRow
    size: int
    dialogs: list[Dialog]
    setup: Setup


class _OneAtATime:
    """A replay's client as one batch sees it: one place in the queue is one request at a time."""

    def __init__(self, client: Client) -> None:
        self.keeps_history, self.dropped_parameters = client.keeps_history, client.dropped_parameters
        self.limits = replace(client.limits, concurrency=1)
        self.connection = client.connection
        self._client = client
        self._turn = asyncio.Lock()

    async def reply(self, request: Request) -> Reply:
        async with self._turn:
            return await self._client.reply(request)


@dataclass(frozen=True)
class _Shared:
    """What a replay's batches on one worker have in common."""

    target: Target
    run: Run
    agent: Client
    judge: Client | None


class BatchPlayer:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._shared = Leases[_Shared](idle_seconds=5)

    async def play(self, batch_id: int) -> None:
        try:
            if batch := await asyncio.to_thread(_load, self._site, batch_id):
                workflow = await DBOS.get_workflow_status_async(f"batch-{batch_id}")
                require_attempts_left((workflow and workflow.recovery_attempts) or 0)
                await self._replay(batch)
        except OUTAGES:
            raise
        except Exception as error:
            await asyncio.to_thread(_fail, self._site, batch_id, explain(error))

    async def _replay(self, batch: _Batch) -> None:
        setup, settings = batch.setup, batch.setup.settings
        if settings.token_budget and batch.replay.tokens >= settings.token_budget:
            raise ServiceError(
                "The budget of {budget:,} tokens ran out. It is set in Settings.", settings.token_budget
            )
        async with self._shared.hold((batch.replay.id, setup.identity), partial(self._open, batch)) as shared:
            clients = nullcontext(cast(Client, _OneAtATime(shared.agent))), nullcontext(shared.judge)
            baseline = _part_of(shared.run.baseline, batch.dialogs)
            outcome, used = await replay_with(shared.target, batch.dialogs, baseline, clients=clients)
            used |= {"agent": setup.name, "version": setup.version, "system_prompt": "suite"}
            await asyncio.to_thread(_finish, self._site, batch, shared.run, outcome, used)

    @asynccontextmanager
    async def _open(self, batch: _Batch) -> AsyncIterator[_Shared]:
        site, keys = self._site, batch.setup.keys
        setup = await asyncio.to_thread(site.ready, batch.setup)
        arbiter = setup.suite.arbiter if batch.replay.options.get("judge") else None
        target, run = await asyncio.to_thread(_prepare, site, setup, batch.replay)
        to_agent = site.connect(target.connection, keys.get("agent"), run.options)
        to_judge = site.connect(arbiter, keys.get("arbiter"), run.options) if arbiter else None
        async with to_agent as agent, to_judge or nullcontext() as judge:
            yield _Shared(target, run, agent, judge)


def _prepare(site: Site, setup: Setup, replay: ReplayRow) -> tuple[Target, Run]:
    with site.database.read() as session:
        target, reference, baseline = replay_inputs(session, setup, replay.reference_id, replay.options)
    keys = {role: key for role, key in setup.keys.items() if role == "arbiter"}
    assemble = partial(site.assemble, keys=keys, limits=target.options)
    rules = RunRules.of(setup.suite, reference.dialogs, target.playback, assemble)
    run = Run.checked(target.options, reference, target.playback, baseline)
    return replace(target, rules=rules), replace(run, rules=rules)


def _part_of(baseline: Report | None, played: list[Dialog]) -> Report | None:
    """Otherwise each batch would index all of the baseline's turns."""
    ids = {dialog.id for dialog in played}
    return baseline and {**baseline, "dialogs": [d for d in baseline["dialogs"] if d["dialog_id"] in ids]}


def _load(site: Site, batch_id: int) -> _Batch | None:
    with site.database.read() as session:
        batch = session.get(BatchRow, batch_id)
        if not batch or batch.result is not None:
            return None
        replay = replays.get(session, batch.replay_id)
        return _Batch(
            batch_id,
            replay,
            len(batch.dialogs),
            references.dialogs(session, ReferenceDialogRow.id.in_(batch.dialogs)),
            load_setup(session, session.get_one(VersionRow, replay.version_id)),
        )


def _finish(site: Site, batch: _Batch, run: Run, outcome: Outcome, configuration: Json) -> None:
    results = {result["dialog_id"]: result for result in outcome.results}
    entries = [
        dialogs.entry(
            dialog,
            "replay",
            agent=batch.setup.name,
            version=batch.setup.version,
            verdict=_verdict(results[dialog.id], run.options),
            result=results[dialog.id],
            replay_id=batch.replay.id,
        )
        for dialog in outcome.dialogs
        if dialog.id in results
    ]
    turns = [turn for result in outcome.results for turn in result["turns"]]
    with site.database.write() as session:
        replay = session.get(ReplayRow, batch.replay.id, with_for_update=True)
        row = session.get(BatchRow, batch.id)
        if not replay or not row or row.result is not None:
            return
        row.result = {
            "dialogs": outcome.results,
            "configuration": configuration,
            "spent": outcome.meter.rows(),
        }
        dialogs.add(session, entries)
        replay.finished += batch.size
        replay.tokens += sum(turn.get("input_tokens", 0) + turn.get("output_tokens", 0) for turn in turns)
        if replay.finished == replay.dialogs:
            _conclude(session, replay, run)


def _verdict(result: DialogResult, gate: Gate) -> str:
    held = {verdict["holds"] for turn in result["turns"] for verdict in turn.get("rules", ())}
    if is_degraded(result, gate) or False in held:
        return "failed"
    return (
        "error" if None in held or any(turn["verdict"] == "error" for turn in result["turns"]) else "passed"
    )


def _conclude(session: Session, replay: ReplayRow, run: Run) -> None:
    of_replay = BatchRow.replay_id == replay.id
    parts = cast(
        list[Json], session.scalars(sa.select(BatchRow.result).where(of_replay).order_by(BatchRow.id)).all()
    )
    results = [result for part in parts for result in part["dialogs"]]
    # Workers learn apart which parameters the agent's server rejects; the report takes the fullest list.
    sent = max((part["configuration"] for part in parts), key=lambda each: len(each["dropped_parameters"]))
    name = references.get(session, replay.reference_id).name
    meter = Meter()
    meter.add_rows(row for part in parts for row in part.get("spent", ()))
    report = cast(Json, run.report(results, {**sent, "reference": name}, meter))
    rises = rises_of(report, replays.earlier_report(session, replay))
    replay.state, replay.report = "done", report
    replay.headline = {key: report[key] for key in ("conclusion", "summary", "overall")} | {"rises": rises}
    session.execute(sa.delete(BatchRow).where(of_replay))


def _fail(site: Site, batch_id: int, reason: str) -> None:
    its_replay = sa.select(BatchRow.replay_id).where(BatchRow.id == batch_id)
    with site.database.write() as session:
        replays.stop(session, ReplayRow.id.in_(its_replay), error=reason)
