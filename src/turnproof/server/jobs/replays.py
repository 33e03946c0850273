"""One batch of a replay. Whoever finishes the last batch builds the report."""

import asyncio
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import sqlalchemy as sa
from sqlalchemy.orm import Session

from turnproof.agents import Client, Reply, Request
from turnproof.api.options import Options
from turnproof.api.target import Target
from turnproof.dialog import Dialog
from turnproof.errors import InputError, ServiceError
from turnproof.replay.conclusion import is_degraded
from turnproof.replay.results import DialogResult
from turnproof.replay.run import Outcome, run_replay
from turnproof.replay.sampling import sampling_advice, unsampled_turns
from turnproof.replay.settings import Gate, Playback
from turnproof.replay.summary import build_report
from turnproof.server.jobs.failures import explain
from turnproof.server.jobs.leases import Leases
from turnproof.server.site import Setup, Site, load_setup
from turnproof.server.store import dialogs, references, replays
from turnproof.server.store.database import OUTAGES
from turnproof.server.store.replays import ReplayOptions
from turnproof.server.store.tables import BatchRow, Json, ReferenceDialogRow, ReplayRow, VersionRow


@dataclass(frozen=True)
class _Batch:
    id: int
    replay: ReplayRow
    size: int
    dialogs: list[Dialog]
    options: ReplayOptions
    setup: Setup


class _OneAtATime:
    """A replay's client as one batch sees it: one place in the queue is one request at a time."""

    def __init__(self, client: Client) -> None:
        self.keeps_history = client.keeps_history
        self.limits = replace(client.limits, concurrency=1)
        self._client = client
        self._turn = asyncio.Lock()

    async def reply(self, request: Request) -> Reply:
        async with self._turn:
            return await self._client.reply(request)


class BatchPlayer:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._clients = Leases[Client](idle_seconds=5)

    async def play(self, batch_id: int) -> None:
        try:
            if batch := await asyncio.to_thread(_load, self._site, batch_id):
                outcome, configuration = await self._replay(batch)
                await asyncio.to_thread(_finish, self._site, batch, outcome, configuration)
        except OUTAGES:
            raise
        except Exception as error:
            await asyncio.to_thread(_fail, self._site, batch_id, explain(error))

    async def _replay(self, batch: _Batch) -> tuple[Outcome, Json]:
        setup, settings = batch.setup, batch.setup.settings
        if settings.token_budget and batch.replay.tokens >= settings.token_budget:
            raise ServiceError(
                f"The budget of {settings.token_budget:,} tokens ran out. It is set in Settings."
            )
        connection, playback = (
            setup.agent.connection(),
            Playback.for_agent(setup.agent, batch.options.history),
        )
        connect = partial(self._site.connect, connection, setup.keys.get("agent"), settings.limits())
        async with self._clients.hold((batch.replay.id, setup.identity), connect) as client:
            share = cast(Client, _OneAtATime(client))
            outcome = await run_replay(batch.dialogs, share, playback, batch.options.as_gate())
            described = Target(Options(concurrency=settings.concurrency), connection, playback).configuration(
                client
            )
        return outcome, described | {"agent": setup.name, "version": setup.version, "system_prompt": "suite"}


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
            ReplayOptions.model_validate(replay.options),
            load_setup(session, session.get_one(VersionRow, replay.version_id)),
        )


def _finish(site: Site, batch: _Batch, outcome: Outcome, configuration: Json) -> None:
    results, gate = {result["dialog_id"]: result for result in outcome.results}, batch.options.as_gate()
    entries = [
        dialogs.entry(
            dialog,
            "replay",
            agent=batch.setup.name,
            version=batch.setup.version,
            verdict=_verdict(results[dialog.id], gate),
            result=results[dialog.id],
            replay_id=batch.replay.id,
        )
        for dialog in outcome.dialogs
        if dialog.id in results
    ]
    turns = [turn for result in outcome.results for turn in result["turns"]]
    unsampled = unsampled_turns(batch.dialogs, outcome.results)
    with site.database.write() as session:
        replay = session.get(ReplayRow, batch.replay.id, with_for_update=True)
        row = session.get(BatchRow, batch.id)
        if not replay or not row or row.result is not None:
            return
        row.result = {"dialogs": outcome.results, "configuration": configuration, "unsampled": unsampled}
        dialogs.add(session, entries)
        replay.finished += batch.size
        replay.tokens += sum(turn.get("input_tokens", 0) + turn.get("output_tokens", 0) for turn in turns)
        if replay.finished == replay.dialogs:
            _conclude(session, replay, batch)


def _verdict(result: DialogResult, gate: Gate) -> str:
    if is_degraded(result, gate):
        return "failed"
    return "error" if any(turn["verdict"] == "error" for turn in result["turns"]) else "passed"


def _conclude(session: Session, replay: ReplayRow, batch: _Batch) -> None:
    of_replay = BatchRow.replay_id == replay.id
    parts = cast(
        list[Json], session.scalars(sa.select(BatchRow.result).where(of_replay).order_by(BatchRow.id)).all()
    )
    results = [result for part in parts for result in part["dialogs"]]
    if not results:
        raise InputError("The reference has no answers to compare with.")
    # Workers learn apart which parameters the agent's server rejects; the report takes the fullest list.
    sent = max((part["configuration"] for part in parts), key=lambda each: len(each["dropped_parameters"]))
    configuration = {**sent, "reference": references.get(session, replay.reference_id).name}
    dropped = " and ".join(sent["dropped_parameters"])
    notes = [f"The agent does not take {dropped}, so the run went on without."] if dropped else []
    notes += sampling_advice(sum(part.get("unsampled", 0) for part in parts))
    report = cast(Json, build_report(results, batch.options.as_gate(), configuration, notes))
    replay.state, replay.report = "done", report
    replay.headline = {key: report[key] for key in ("conclusion", "summary", "overall")}
    session.execute(sa.delete(BatchRow).where(of_replay))


def _fail(site: Site, batch_id: int, reason: str) -> None:
    its_replay = sa.select(BatchRow.replay_id).where(BatchRow.id == batch_id)
    with site.database.write() as session:
        replays.stop(session, ReplayRow.id.in_(its_replay), error=reason)
