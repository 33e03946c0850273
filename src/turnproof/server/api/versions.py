"""Version history: what each save changed, and which simulations it broke or fixed."""

from datetime import datetime
from typing import Any, Literal

from fastapi import APIRouter
from rapidfuzz.distance import Indel
from sqlalchemy.orm import Session

from turnproof.server.api.common import AgentName, Id, Page, Paging, Shape, TheSite
from turnproof.server.api.standing import SimulationStanding, simulation_standings
from turnproof.server.api.status import VersionStanding, results_of
from turnproof.server.store import agents, repeats
from turnproof.server.store.tables import AgentRow, Json
from turnproof.suite import dump_suite, suite_from_json

router = APIRouter(prefix="/agents/{name}/versions", tags=["Agents"])

#: A quick series of saves cancels runs, so a verdict is compared with the last one within this many versions.
_LOOK_BACK = 20
#: Matching lines is quadratic. Longer texts are shown as removed and added whole.
_LONGEST_MATCH = 20_000


class Version(VersionStanding):
    version: int
    created: datetime
    author: str
    restored_from: int | None
    changed: list[
        Literal["instructions", "arguments", "tools", "connection", "keys", "rules", "simulations", "models"]
    ]
    broke: list[str]
    """Simulations that passed before, and now fail or end without a verdict, as on errors."""
    fixed: list[str]


class DiffLine(Shape):
    op: Literal["same", "added", "removed"]
    text: str


class VersionDetail(Version):
    suite: dict[str, Any]
    simulations: list[SimulationStanding]
    diff: list[DiffLine]
    """The instructions against the version before."""
    suite_diff: list[DiffLine]
    """The rest of the suite, as YAML."""


@router.get("")
def list_versions(name: AgentName, site: TheSite, paging: Paging) -> Page[Version]:
    """Newest first."""
    with site.database.read() as session:
        agent = agents.get(session, name)
        last = max(agent.version - paging.offset, 0)
        return Page(total=agent.version, items=_history(session, agent, last - paging.limit + 1, last)[::-1])


@router.get("/{number}")
def get_version(name: AgentName, number: Id, site: TheSite) -> VersionDetail:
    """One version, with its differences from the one before."""
    with site.database.read() as session:
        agent = agents.get(session, name)
        row = agents.version(session, agent, number)
        before = agents.version(session, agent, number - 1).suite if number > 1 else None
        [version] = _history(session, agent, number, number)
        simulations = simulation_standings(session, row, repeats.tallies(session, [row.id])[row.id])
    old, new = _texts(before) if before else ("", ""), _texts(row.suite)
    return VersionDetail(
        **dict(version),
        suite=row.suite,
        simulations=simulations,
        diff=_diff(old[0], new[0]),
        suite_diff=_diff(old[1], new[1]),
    )


def _history(session: Session, agent: AgentRow, first: int, last: int) -> list[Version]:
    rows = agents.versions(session, agent, first - _LOOK_BACK, last)
    results = results_of(session, [row.id for row in rows])
    decided: dict[str, tuple[int, bool]] = {}
    history = []
    for row in rows:
        tallies = results[row.id].simulations
        now = {name: tally.status == "passed" for name, tally in tallies.items() if tally.is_telling}
        before = {
            name: passed for name, (number, passed) in decided.items() if number >= row.number - _LOOK_BACK
        }
        decided |= {name: (row.number, passed) for name, passed in now.items()}
        if row.number >= first:
            version = Version(
                **results[row.id].standing(),
                version=row.number,
                created=row.created,
                author=row.author,
                restored_from=row.restored_from,
                changed=row.changed,
                broke=[name for name in now if (before.get(name), now[name]) == (True, False)],
                fixed=[name for name in now if (before.get(name), now[name]) == (False, True)],
            )
            history.append(version)
    return history


def _texts(suite: Json) -> tuple[str, str]:
    rest = suite_from_json({**suite, "agent": {**suite["agent"], "instructions": ""}}, stored=True)
    return suite["agent"].get("instructions", ""), dump_suite(rest)


def _diff(before: str, after: str) -> list[DiffLine]:
    old, new = before.splitlines(), after.splitlines()
    if len(old) * len(new) > _LONGEST_MATCH**2:
        kept = [(len(old), len(new), 0)]
    else:
        kept = [(block.a, block.b, block.size) for block in Indel.editops(old, new).as_matching_blocks()]
    lines: list[DiffLine] = []
    old_end = new_end = 0
    for old_start, new_start, size in kept:
        lines += [DiffLine(op="removed", text=text) for text in old[old_end:old_start]]
        lines += [DiffLine(op="added", text=text) for text in new[new_end:new_start]]
        old_end, new_end = old_start + size, new_start + size
        lines += [DiffLine(op="same", text=text) for text in new[new_start:new_end]]
    return lines
