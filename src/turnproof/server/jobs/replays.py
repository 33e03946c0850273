"""One batch of a replay. Whoever finishes the last of a round starts the next, or builds the report."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import sqlalchemy as sa
from sqlalchemy.orm import Session

from turnproof.agents import Client
from turnproof.api.needs import log_needs
from turnproof.api.rules import RunRules
from turnproof.api.runs import Run
from turnproof.api.target import Target
from turnproof.dialog import Dialog
from turnproof.money.budget import Budget
from turnproof.money.forecast import Need
from turnproof.money.spending import Meter
from turnproof.replay.answers import answered
from turnproof.replay.conclusion import is_degraded
from turnproof.replay.forecast import answer_need
from turnproof.replay.noise import mark_noise
from turnproof.replay.results import DialogResult, Report
from turnproof.replay.run import Played, Replayer
from turnproof.replay.settings import Gate
from turnproof.server.history.figures import rises_of
from turnproof.server.jobs import rounds
from turnproof.server.jobs.batches import failing_to, one_at_a_time, require_fit
from turnproof.server.jobs.budget import Budgets
from turnproof.server.jobs.leases import Leases
from turnproof.server.jobs.queue import Change
from turnproof.server.overruling import conclude_again
from turnproof.server.replaying import replay_inputs
from turnproof.server.site import Setup, Site, load_setup
from turnproof.server.store import dialogs, references, replays
from turnproof.server.store.tables import BatchRow, Json, ReferenceDialogRow, ReplayRow, VersionRow


@dataclass(frozen=True)
class _Batch:
    id: int
    replay: ReplayRow
    round: rounds.Round
    setup: Setup
    #: What each round starts from: the reference's dialogs, the held ones, or all results so far.
    dialogs: list[Dialog]
    held: list[Played]
    results: list[DialogResult]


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
        self._budgets = Budgets(site.database, ReplayRow)

    async def play(self, batch_id: int) -> None:
        async with failing_to(partial(_fail, self._site, batch_id)):
            if batch := await asyncio.to_thread(_load, self._site, batch_id):
                await require_fit(f"batch-{batch_id}")
                await self._replay(batch)

    async def _replay(self, batch: _Batch) -> None:
        setup, limit = batch.setup, batch.setup.settings.token_budget
        async with self._shared.hold((batch.replay.id, setup.identity), partial(self._open, batch)) as shared:
            target = shared.target
            async with self._budgets.job(batch.replay.id, limit, log_needs(target, batch.dialogs)) as budget:
                meter = Meter(cap=budget.around) if budget else Meter()
                agent = one_at_a_time(shared.agent, budget)
                async with target.rules.connect(meter) as book:
                    replayer = Replayer(agent, target.playback, target.options, meter, shared.judge, book)
                    part, new = await _play(batch, replayer, shared.run)
                if budget:
                    budget.set_aside(_confirming_needs(target, batch.dialogs, part["dialogs"]))
                    part |= {"budget": limit, "ran_out": budget.ran_out}
            own = {"agent": setup.name, "version": setup.version, "system_prompt": "suite"}
            part |= {"configuration": target.configuration(agent) | own, "spent": meter.rows()}
            await asyncio.to_thread(_finish, self._site, batch, shared.run, part, new)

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
        stored = references.get(session, replay.reference_id)
        target, reference, baseline = replay_inputs(session, setup, stored, replay.revision, replay.options)
    keys = {role: key for role, key in setup.keys.items() if role == "arbiter"}
    assemble = partial(site.assemble, keys=keys, limits=target.options)
    rules = RunRules.of(setup.suite, reference.dialogs, target.playback, assemble)
    run = Run.checked(target.options, reference, target.playback, baseline)
    return replace(target, rules=rules), replace(run, rules=rules)


async def _play(batch: _Batch, replayer: Replayer, run: Run) -> tuple[Json, list[Dialog]]:
    """What the batch keeps for later rounds and the report, and the dialogs that are new to Audit."""
    if batch.round == "first":
        played = [each for each in await replayer.ask_first(batch.dialogs) if each.results]
        held = {each.dialog.id: rounds.held(each) for each in played if rounds.has_doubts(each)}
        sound = [each for each in played if each.dialog.id not in held]
        finished = iter((await replayer.finish(sound)).results)
        results = [each.result() if each.dialog.id in held else next(finished) for each in played]
        new = [answered(each.dialog, each.replies, replayer.playback) for each in played]
        return {"dialogs": results, "held": held}, new
    if batch.round == "confirm":
        await replayer.confirm(batch.held, _part_of(run.baseline, batch.held))
        return {"dialogs": (await replayer.finish(batch.held)).results}, []
    known = {(each["dialog_id"], turn["turn"]): turn for each in batch.results for turn in each["turns"]}
    turns = ((d, turn, known.get((d.id, turn.number))) for d in run.reference.dialogs for turn in d.turns)
    await mark_noise([(d, turn, result) for d, turn, result in turns if result], replayer.assessor)
    return {"dialogs": batch.results}, []


def _confirming_needs(target: Target, asked: list[Dialog], results: list[DialogResult]) -> Iterator[Need]:
    flagged = {(d["dialog_id"], t["turn"]) for d in results for t in d["turns"] if t["verdict"] == "degraded"}
    for dialog in asked:
        for turn in dialog.turns:
            if (dialog.id, turn.number) in flagged:
                yield answer_need(target.connection, dialog, turn, target.playback).times(
                    target.options.confirm
                )


def _part_of(baseline: Report | None, played: list[Played]) -> Report | None:
    """Otherwise each batch would index all of the baseline's turns."""
    ids = {each.dialog.id for each in played}
    return baseline and {**baseline, "dialogs": [d for d in baseline["dialogs"] if d["dialog_id"] in ids]}


def _load(site: Site, batch_id: int) -> _Batch | None:
    with site.database.read() as session:
        row = session.get(BatchRow, batch_id)
        if not row or row.result is not None:
            return None
        replay = replays.get(session, row.replay_id)
        setup = load_setup(session, session.get_one(VersionRow, replay.version_id))
        batch = _Batch(batch_id, replay, rounds.round_of(row.dialogs), setup, [], [], [])
        if batch.round == "first":
            return replace(batch, dialogs=references.dialogs(session, ReferenceDialogRow.id.in_(row.dialogs)))
        if batch.round == "confirm":
            return replace(batch, held=[rounds.resumed(dialog) for dialog in row.dialogs])
        return replace(batch, results=rounds.latest_results(replays.parts(session, replay.id)))


def _finish(site: Site, batch: _Batch, run: Run, part: Json, new: list[Dialog]) -> None:
    """In one transaction with the next round's start, so that a killed worker loses only its batch."""
    held = part.get("held", {})
    settled = {result["dialog_id"]: result for result in part["dialogs"] if result["dialog_id"] not in held}
    entries = [
        dialogs.entry(
            dialog,
            "replay",
            agent=batch.setup.name,
            version=batch.setup.version,
            verdict=None if dialog.id in held else _verdict(settled[dialog.id], run.options),
            result=settled.get(dialog.id),
            replay_id=batch.replay.id,
        )
        for dialog in new
    ]
    with site.queue.change() as change:
        session = change.session
        replay = session.get(ReplayRow, batch.replay.id, with_for_update=True)
        row = session.get(BatchRow, batch.id)
        if not replay or not row or row.result is not None:
            return
        if batch.round == "first":
            for dialog, id_ in zip(new, dialogs.add(session, entries), strict=True):
                if dialog.id in held:
                    held[dialog.id]["in_audit"] = id_
            replay.finished += len(row.dialogs)
        elif batch.round == "confirm":
            for waiting, result in zip(row.dialogs, part["dialogs"], strict=True):
                dialogs.give_verdict(session, waiting["in_audit"], _verdict(result, run.options), result)
        row.result = part
        if not replays.has_batches_left(session, replay):
            _end_round(change, replay, batch.round, run)


def _end_round(change: Change, replay: ReplayRow, ended: rounds.Round, run: Run) -> None:
    session, batches = change.session, []
    parts = replays.parts(session, replay.id)
    if ended == "first":
        flagged, rest = rounds.pooled(parts, run.options.meaning_threshold)
        batches = replays.cut(session, flagged) + replays.cut(session, rest, asks_agent=False)
    elif ended == "confirm" and rounds.is_noisy(parts):
        batches = [[]]
    if batches:
        change.continue_replay(replay, batches)
    else:
        _conclude(session, replay, run, parts)


def _verdict(result: DialogResult, gate: Gate) -> str:
    held = {verdict["holds"] for turn in result["turns"] for verdict in turn.get("rules", ())}
    if is_degraded(result, gate) or False in held:
        return "failed"
    return (
        "error" if None in held or any(turn["verdict"] == "error" for turn in result["turns"]) else "passed"
    )


def _conclude(session: Session, replay: ReplayRow, run: Run, parts: list[Json]) -> None:
    results = rounds.latest_results(parts)
    # Workers learn apart which parameters the agent's server rejects; the report takes the fullest list.
    sent = max((part["configuration"] for part in parts), key=lambda each: len(each["dropped_parameters"]))
    used = {"reference": references.get(session, replay.reference_id).name, "revision": replay.revision}
    meter = Meter()
    meter.add_rows(row for part in parts for row in part.get("spent", ()))
    report = cast(Json, run.report(results, sent | used, meter))
    if limits := [part["budget"] for part in parts if "budget" in part]:
        ran_out = any(part.get("ran_out") for part in parts)
        Budget(limits[-1], spent=replay.tokens, ran_out=ran_out).add_to(report, resumable=False)
    rises = rises_of(report, replays.earlier_report(session, replay))
    replay.state, replay.report = "done", report
    replay.headline = {key: report[key] for key in ("conclusion", "summary", "overall")} | {"rises": rises}
    conclude_again(session, replay)  # people may have reviewed its dialogs while it ran
    session.execute(sa.delete(BatchRow).where(BatchRow.replay_id == replay.id))


def _fail(site: Site, batch_id: int, reason: str) -> None:
    its_replay = sa.select(BatchRow.replay_id).where(BatchRow.id == batch_id)
    with site.database.write() as session:
        replays.stop(session, ReplayRow.id.in_(its_replay), error=reason)
