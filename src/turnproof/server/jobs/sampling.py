"""One batch of a sampling. Whoever finishes the last puts all the samples into the reference."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial

import sqlalchemy as sa
from sqlalchemy.orm import Session

from turnproof.agents import Client
from turnproof.api.needs import sampling_needs
from turnproof.api.target import Target
from turnproof.dialog import Dialog
from turnproof.logs.curation.accepting import edited, sample_edits
from turnproof.messages import msg
from turnproof.replay.run import replay_player
from turnproof.replay.sampling import Sampled, ask_for_samples, stock_reply
from turnproof.report.samples import sampling_failure, sampling_notes
from turnproof.server.jobs.batches import failing_to, one_at_a_time, require_fit
from turnproof.server.jobs.budget import Budgets
from turnproof.server.jobs.leases import Leases
from turnproof.server.replaying import replay_inputs
from turnproof.server.site import Setup, Site, load_setup
from turnproof.server.store import references
from turnproof.server.store.tables import (
    AgentRow,
    Json,
    ReferenceDialogRow,
    SamplingBatchRow,
    SamplingRow,
    VersionRow,
)
from turnproof.text.quoting import quote
from turnproof.wire.messages import read_samples, sample_to_json


@dataclass(frozen=True)
class _Batch:
    job: SamplingRow
    setup: Setup
    dialogs: list[Dialog]


class Sampler:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._shared = Leases[tuple[Target, Client]](idle_seconds=5)
        self._budgets = Budgets(site.database, SamplingRow)

    async def play(self, batch_id: int) -> None:
        async with failing_to(partial(_finish, self._site, batch_id, None)):
            if batch := await asyncio.to_thread(_load, self._site, batch_id):
                await require_fit(f"sampling-{batch_id}")
                await asyncio.to_thread(_finish, self._site, batch_id, await self._ask(batch))

    async def _ask(self, batch: _Batch) -> Json:
        sampled, job, setup = Sampled(), batch.job, batch.setup
        wanted = job.options["samples"]
        async with self._shared.hold((job.id, setup.identity), partial(self._open, batch)) as (
            target,
            client,
        ):
            needs = (need for dialog in batch.dialogs for need in sampling_needs(target, wanted, dialog))
            async with self._budgets.job(job.id, setup.settings.token_budget, needs) as budget:
                player = replay_player(one_at_a_time(client, budget), target.playback, target.options)
                await ask_for_samples(sampled, batch.dialogs, player, wanted)
        return {
            "added": [[*key, list(map(sample_to_json, new))] for key, new in sampled.added.items()],
            "failed": [[*key, cause] for key, cause in sampled.failed.items()],
            "unusable": list(map(list, sampled.unusable.elements())),
            "stopped": list(map(list, sampled.stopped)),
        }

    @asynccontextmanager
    async def _open(self, batch: _Batch) -> AsyncIterator[tuple[Target, Client]]:
        target = await asyncio.to_thread(_prepare, self._site, batch)
        async with self._site.connect(
            target.connection, batch.setup.keys.get("agent"), target.options
        ) as agent:
            yield target, agent


def _prepare(site: Site, batch: _Batch) -> Target:
    job, setup = batch.job, site.ready(batch.setup)
    with site.database.read() as session:
        return replay_inputs(
            session, setup, references.get(session, job.reference_id), job.revision, job.options
        )[0]


def _load(site: Site, batch_id: int) -> _Batch | None:
    with site.database.read() as session:
        row = session.get(SamplingBatchRow, batch_id)
        if not row or row.result is not None:
            return None
        job = session.get_one(SamplingRow, row.sampling_id)
        setup = load_setup(session, session.get_one(VersionRow, job.version_id))
        return _Batch(job, setup, references.dialogs(session, ReferenceDialogRow.id.in_(row.dialogs)))


def _finish(site: Site, batch_id: int, part: Json | None, error: str | None = None) -> None:
    """An error ends the job. What other batches finished is kept, so the next asks only for the rest."""
    its_job = sa.select(SamplingBatchRow.sampling_id).where(SamplingBatchRow.id == batch_id)
    with site.database.write() as session:
        references.reserve(session)
        job = session.scalar(sa.select(SamplingRow).where(SamplingRow.id.in_(its_job)).with_for_update())
        row = session.get(SamplingBatchRow, batch_id)
        if not job or not row or row.result is not None:
            return
        if part:
            row.result = part
            job.finished += len(row.dialogs)
        if error or job.finished == job.dialogs:
            sampled = _gathered(session, job)
            refusal = _add_samples(session, job, sampled)
            job.revision = references.get(session, job.reference_id).revision
            job.error = refusal or error or sampling_failure(sampled, msg("“Add samples”"))
            job.state, job.notes = (
                "error" if job.error else "done",
                [] if refusal else sampling_notes(sampled),
            )


def _gathered(session: Session, job: SamplingRow) -> Sampled:
    """The batches' results, which are then deleted."""
    own, sampled = SamplingBatchRow.sampling_id == job.id, Sampled()
    parts = session.scalars(sa.select(SamplingBatchRow.result).where(own).order_by(SamplingBatchRow.id))
    for part in filter(None, parts):
        sampled.added |= {(name, turn): list(read_samples(new)) for name, turn, new in part["added"]}
        sampled.failed |= {(name, turn): cause for name, turn, cause in part["failed"]}
        sampled.unusable.update(map(tuple, part["unusable"]))
        sampled.stopped.update(map(tuple, part["stopped"]))
    session.execute(sa.delete(SamplingBatchRow).where(own))
    return sampled


def _add_samples(session: Session, job: SamplingRow, sampled: Sampled) -> str | None:
    """Gives the reason if none may be added."""
    reference = references.get(session, job.reference_id)
    asked = references.held(session, references.within(reference, job.revision))
    if text := stock_reply([each.dialog for each in asked.values()], sampled):
        return msg(
            "The agent answered most questions with {text}, which as a sample would pass from now on. "
            "No sample was added. Mend the agent, or choose another version.",
            quote(text),
        )
    names = {name for name, _ in sampled.added}
    wanted = {
        name: replace(held, dialog=edited(held.dialog, sample_edits(held.dialog, sampled.added)))
        for name, held in references.held(
            session, references.within(reference), references.among(names)
        ).items()
        if held.dialog.messages == asked[name].dialog.messages
    }
    sampled.give_up(names - wanted.keys())
    source = sa.select(AgentRow.name, VersionRow.number).join_from(VersionRow, AgentRow)
    agent, version = session.execute(source.where(VersionRow.id == job.version_id)).one()
    references.revise(session, reference, wanted, "sample", job.author, agent=agent, version=version)
    return None
