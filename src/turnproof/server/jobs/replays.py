"""One batch of a replay. Whoever finishes the last batch builds the report."""

import asyncio
from dataclasses import dataclass, replace
from typing import cast

import sqlalchemy as sa
from sqlalchemy.orm import Session

from turnproof.dialog import Dialog
from turnproof.errors import InputError, ServiceError
from turnproof.replay.conclusion import is_degraded
from turnproof.replay.results import DialogResult
from turnproof.replay.run import Outcome, run_replay
from turnproof.replay.settings import FROZEN_SEED, FROZEN_TEMPERATURE, Gate, Playback
from turnproof.replay.summary import build_report
from turnproof.server.jobs.failures import explain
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


async def play_batch(site: Site, batch_id: int) -> None:
    batch = await asyncio.to_thread(_load, site, batch_id)
    if not batch:
        return
    setup = batch.setup
    try:
        if (budget := setup.settings.token_budget) and batch.replay.tokens >= budget:
            raise ServiceError(f"The budget of {budget:,} tokens ran out. It is set in Settings.")
        # A batch holds one place in the queue, so it makes one request at a time.
        limits = replace(setup.settings.limits(), concurrency=1)
        async with site.connect(setup.agent.connection(), setup.keys.get("agent"), limits) as client:
            playback = Playback.for_agent(setup.agent, batch.options.history)
            outcome = await run_replay(batch.dialogs, client, playback, batch.options.as_gate())
        await asyncio.to_thread(_finish, site, batch, outcome, sorted(client.dropped_parameters))
    except OUTAGES:
        raise
    except Exception as error:
        await asyncio.to_thread(_fail, site, batch, explain(error))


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


def _finish(site: Site, batch: _Batch, outcome: Outcome, dropped: list[str]) -> None:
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
    with site.database.write() as session:
        replay = session.get(ReplayRow, batch.replay.id, with_for_update=True)
        row = session.get(BatchRow, batch.id)
        if not replay or not row or row.result is not None:
            return
        row.result = {"dialogs": outcome.results, "dropped": dropped}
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
    agent = batch.setup.agent
    configuration = {
        "agent": batch.setup.name,
        "version": batch.setup.version,
        "reference": references.get(session, replay.reference_id).name,
        "model": agent.model,
        "temperature": FROZEN_TEMPERATURE if agent.temperature is None else agent.temperature,
        "seed": FROZEN_SEED if agent.seed is None else agent.seed,
        "history": batch.options.history,
        "system_prompt": "suite",
    }
    dropped = sorted({name for part in parts for name in part["dropped"]})
    notes = [f"The agent's server rejected {name}, so it was not sent." for name in dropped]
    report = cast(Json, build_report(results, batch.options.as_gate(), configuration, notes))
    replay.state, replay.report = "done", report
    replay.headline = {key: report[key] for key in ("conclusion", "summary", "overall")}
    session.execute(sa.delete(BatchRow).where(of_replay))


def _fail(site: Site, batch: _Batch, reason: str) -> None:
    with site.database.write() as session:
        replays.stop(session, ReplayRow.id == batch.replay.id, error=reason)
