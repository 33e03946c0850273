"""Saved versions and published releases on one line of time."""

from collections.abc import Iterator, Sequence

import sqlalchemy as sa
from sqlalchemy.orm import Session

from turnproof.agents.protocol import Usage
from turnproof.money.prices import Prices
from turnproof.money.rises import Measures
from turnproof.money.spending import Meter, agent_cost, latency_figures
from turnproof.server.api.status import standing
from turnproof.server.history.figures import replay_figures, rises_between
from turnproof.server.history.points import Point, Release
from turnproof.server.store import repeats
from turnproof.server.store.tables import (
    AgentRow,
    Json,
    PublishedRow,
    ReferenceRow,
    RepeatRow,
    ReplayRow,
    VersionRow,
)
from turnproof.simulate.spending import is_comparable, measured


def newest(session: Session, agent: AgentRow, limit: int, offset: int) -> tuple[int, list[Release]]:
    """How many releases have a run, and a page of them."""
    has_repeats = sa.exists().where(RepeatRow.version_id == VersionRow.id)
    has_replay = sa.exists().where(ReplayRow.version_id == VersionRow.id, ReplayRow.state == "done")
    saved = sa.select(VersionRow.created, VersionRow.id, sa.literal("").label("release")).where(
        VersionRow.agent_id == agent.id, has_repeats | has_replay
    )
    published = sa.select(
        sa.func.min(PublishedRow.created), sa.func.min(PublishedRow.id), PublishedRow.release
    )
    both = saved.union_all(published.where(PublishedRow.agent_id == agent.id).group_by(PublishedRow.release))
    every = both.subquery()
    total = session.scalar(sa.select(sa.func.count()).select_from(every)) or 0
    page = sa.select(every).order_by(every.c.created.desc(), every.c.id.desc()).limit(limit).offset(offset)
    rows = session.execute(page).all()
    versions = _saved(session, agent, [row.id for row in rows if not row.release])
    return total, [
        _published(session, agent, row.release) if row.release else versions[row.id] for row in rows
    ]


def _published(session: Session, agent: AgentRow, release: str) -> Release:
    own = sa.select(PublishedRow).where(PublishedRow.agent_id == agent.id, PublishedRow.release == release)
    first, *_ = rows = session.scalars(own.order_by(PublishedRow.created, PublishedRow.id)).all()
    runs = [Point(**row.figures, source="published", id=row.id) for row in rows]
    return Release(label=first.label, commit=first.commit, created=first.created, runs=runs)


def _saved(session: Session, agent: AgentRow, ids: Sequence[int]) -> dict[int, Release]:
    if not ids:
        return {}
    # The version before the first is only there to be compared with.
    before = sa.select(sa.func.max(VersionRow.id)).where(
        VersionRow.agent_id == agent.id, VersionRow.id < min(ids)
    )
    wanted = VersionRow.id.in_(ids) | (VersionRow.id == before.scalar_subquery())
    tallies, releases = repeats.tallies(session, ids), {}
    earlier = Measures({}, {})
    for version in session.scalars(sa.select(VersionRow).where(wanted).order_by(VersionRow.id)).all():
        runs, found = list(_replays(session, version)), standing(tallies[version.id])
        spending, measures = _spending(session, version)
        if found["repeats"] and found["status"] != "running":
            point = {"kind": "simulations", "subject": "", "source": "version", "id": version.number}
            counts = {"status": found["status"], "passed": found["passed"], "total": found["repeats"]}
            counts["overruled"] = found["overruled"]
            rises = rises_between(earlier, measures, Prices())
            runs.insert(0, Point.model_validate(point | counts | spending | {"rises": rises}))
        releases[version.id] = Release(version=version.number, created=version.created, runs=runs)
        earlier = measures if measures.each else earlier
    return releases


def _replays(session: Session, version: VersionRow) -> Iterator[Point]:
    done = sa.select(ReplayRow.id, ReplayRow.headline, ReferenceRow.name).join(ReferenceRow)
    done = done.where(ReplayRow.version_id == version.id, ReplayRow.state == "done")
    for id_, headline, name in session.execute(done.order_by(ReplayRow.id)):
        assert headline
        rises = headline.get("rises", {})
        yield Point(**replay_figures(headline), subject=name, rises=rises, source="replay", id=id_)


def _spending(session: Session, version: VersionRow) -> tuple[Json, Measures]:
    """Of a version's simulations."""
    query = sa.select(RepeatRow.simulation, RepeatRow.number, RepeatRow.spent)
    rows = session.execute(
        query.where(RepeatRow.version_id == version.id, RepeatRow.spent.is_not(None))
    ).all()
    agent, meter = version.suite["agent"], Meter()
    meter.add("agent", agent, usage := sum((measured(row.spent).usage for row in rows), Usage()))
    figures = {
        "tokens": usage.total,
        **agent_cost(meter.rows(Prices()), Prices()),
        **latency_figures(each for row in rows for each in row.spent.get("latencies_ms", ())),
    }
    each = {(row.simulation, row.number): measured(row.spent) for row in rows if is_comparable(row.spent)}
    return figures, Measures(agent, each)
