"""How an agent's simulations stand, as the API shows it."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from statistics import fmean
from typing import Any

from sqlalchemy.orm import Session

from turnproof.errors import InputError
from turnproof.server.api.common import Shape
from turnproof.server.permissions import ROLES
from turnproof.server.refusals import Problem
from turnproof.server.site import Setup, Site, load_setup, require_models
from turnproof.server.store import agents, repeats
from turnproof.server.store.repeats import Shown, Status, Tally
from turnproof.server.store.tables import VersionRow
from turnproof.simulate.cast import require_runnable
from turnproof.simulate.results import Outcome
from turnproof.stats import wilson_interval

# Whose reason speaks for a simulation: what went wrong matters more than what went right.
_TELLING_FIRST = ("failed", "error", "undecided", "void", "passed", None)


class Standing(Shape):
    status: Status
    passed: int
    repeats: int
    finished: int


class Repeat(Shape):
    number: int
    outcome: Outcome | None
    """None while it is running, and after a cancel."""
    dialog: int | None


class SimulationStanding(Standing):
    name: str
    goal: str
    failed: int
    cancelled: int
    interval: list[float]
    """The 95% interval of the pass rate, over the repeats that passed or failed."""
    score: float | None
    reason: str | None
    runs: list[Repeat]


class Agent(Standing):
    name: str
    version: int
    updated: datetime
    author: str
    tokens: int
    suite: dict[str, Any]
    keys: dict[str, bool]
    """Whether a key is stored for the suite's agent, simulator and arbiter."""
    warnings: list[Problem]
    """What keeps the suite from running on this server."""
    simulations: list[SimulationStanding]


def standing(tallies: Mapping[str, Tally]) -> dict[str, Any]:
    """The fields of `Standing`, over these simulations."""
    return {
        "status": repeats.overall([tally.status for tally in tallies.values()]),
        "passed": sum(tally.counts["passed"] for tally in tallies.values()),
        "repeats": sum(tally.repeats for tally in tallies.values()),
        "finished": sum(tally.finished for tally in tallies.values()),
    }


def simulation_standings(
    session: Session, version: VersionRow, tallies: Mapping[str, Tally]
) -> list[SimulationStanding]:
    rows: dict[str, list[Shown]] = defaultdict(list)
    for row in repeats.of_version(session, version):
        rows[row.simulation].append(row)
    return [
        _simulation(each["name"], each["goal"], tallies[each["name"]], rows[each["name"]])
        for each in version.suite.get("simulations", [])
    ]


def _simulation(name: str, goal: str, tally: Tally, rows: list[Shown]) -> SimulationStanding:
    passed, failed = tally.counts["passed"], tally.counts["failed"]
    scores = [row.score for row in rows if row.score is not None]
    return SimulationStanding(
        **standing({name: tally}),
        name=name,
        goal=goal,
        failed=failed,
        cancelled=tally.counts["cancelled"],
        interval=list(wilson_interval(passed, passed + failed)),
        score=round(fmean(scores), 1) if scores else None,
        reason=min(rows, key=lambda row: _TELLING_FIRST.index(row.outcome)).reason,
        runs=[Repeat(number=row.number, outcome=row.outcome, dialog=row.dialog_id) for row in rows],
    )


def describe(site: Site, name: str, number: int | None = None) -> Agent:
    with site.database.read() as session:
        agent = agents.get(session, name)
        version = agents.version(session, agent, number)
        tallies = repeats.tallies(session, [version.id])[version.id]
        return Agent(
            **standing(tallies),
            name=agent.name,
            version=version.number,
            updated=version.created,
            author=version.author,
            tokens=repeats.tokens_spent(session, version),
            suite=version.suite,
            keys={role: role in agent.keys for role in ROLES},
            warnings=_warnings(site, load_setup(session, version)),
            simulations=simulation_standings(session, version, tallies),
        )


def _warnings(site: Site, setup: Setup) -> list[Problem]:
    warnings = site.permissions.missing_variables(setup.suite, set(setup.keys))
    try:
        require_models(setup.suite, setup.suite.simulations)
        if setup.suite.simulations:
            require_runnable(setup.suite)
    except InputError as error:
        warnings.append(Problem(path=[], message=str(error)))
    return warnings
