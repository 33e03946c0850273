"""Agents and their versions. A version never changes once it is saved."""

from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy.orm import Session

from turnproof.server.refusals import NotFound
from turnproof.server.store.database import lock
from turnproof.server.store.tables import AgentRow, Json, RepeatRow, ReplayRow, VersionRow
from turnproof.suite import Suite, suite_to_json


def find(session: Session, name: str) -> AgentRow | None:
    return session.scalar(sa.select(AgentRow).where(AgentRow.name == name))


def get(session: Session, name: str) -> AgentRow:
    if agent := find(session, name):
        return agent
    raise NotFound("There is no agent {name!r}.", name)


def create(session: Session, name: str) -> AgentRow:
    """It still needs its first version."""
    session.add(agent := AgentRow(name=name, version=0, keys={}, secrets={}))
    return agent


def reserve(session: Session, name: str) -> None:
    """Saves, runs and cancels of one agent take turns."""
    lock(session, f"agent {name}")


def is_running(session: Session, agent: AgentRow) -> bool:
    own = sa.select(VersionRow.id).where(VersionRow.agent_id == agent.id)
    repeats = sa.exists().where(RepeatRow.version_id.in_(own), RepeatRow.state == "open")
    replays = sa.exists().where(ReplayRow.version_id.in_(own), ReplayRow.state == "running")
    return bool(session.scalar(sa.select(repeats | replays)))


def version(session: Session, agent: AgentRow, number: int | None = None) -> VersionRow:
    """The newest, unless a number is given."""
    number = number or agent.version
    if found := versions(session, agent, number, number):
        return found[0]
    raise NotFound("{name} has no version {number}.", agent.name, number)


def versions(session: Session, agent: AgentRow, first: int, last: int) -> Sequence[VersionRow]:
    wanted = VersionRow.agent_id == agent.id, VersionRow.number.between(first, last)
    return session.scalars(sa.select(VersionRow).where(*wanted).order_by(VersionRow.number)).all()


def add_version(session: Session, agent: AgentRow, row: VersionRow, suite: Suite) -> None:
    """Make `row` the agent's newest version, holding `suite`."""
    before = version(session, agent).suite if agent.version else {}
    agent.version += 1
    session.flush()
    row.agent_id, row.number, row.suite = agent.id, agent.version, suite_to_json(suite)
    old, new = _parts(before), _parts(row.suite)
    row.changed = [part for part in new if new[part] != old[part]]
    session.add(row)
    session.flush()


def _parts(suite: Json) -> Json:
    agent = dict(suite.get("agent", {}))
    named = {part: agent.pop(part, None) for part in ("instructions", "arguments", "tools")}
    lists = {part: suite.get(part) for part in ("rules", "simulations")}
    models = {key: value for key, value in suite.items() if key not in ("agent", *lists)}
    return {**named, "connection": agent, **lists, "models": models}
