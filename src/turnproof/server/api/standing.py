"""How an agent and its simulations stand, as the API shows it."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any

from sqlalchemy.orm import Session

from turnproof.checks.results import RuleRate
from turnproof.errors import InputError
from turnproof.patterns import PatternError
from turnproof.server import limits
from turnproof.server.api.common import Shape
from turnproof.server.api.status import Standing, VersionStanding, results_of, standing
from turnproof.server.concealing import missing_secrets
from turnproof.server.permissions import ROLES
from turnproof.server.refusals import Problem
from turnproof.server.site import Setup, Site, load_setup, require_models
from turnproof.server.store import agents, repeats
from turnproof.server.store.repeats import Tally
from turnproof.server.store.tables import EarlierRepeatRow, RepeatRow, VersionRow
from turnproof.simulate.cast import require_runnable
from turnproof.simulate.drafting.goals import split_goal
from turnproof.simulate.results import Outcome
from turnproof.stats import wilson_interval
from turnproof.suite import suite_to_json

_LISTED_REPEATS = 100


class Repeat(Shape):
    number: int
    outcome: Outcome | None
    """None while it is running, and after a cancel."""
    dialog: int | None
    overruled: bool


class EarlierRuns(Shape):
    """The finished repeats from before a simulation was run again. They do not count in its status."""

    passed: int
    repeats: int
    runs: list[Repeat]
    """The latest 100, oldest first."""


class SimulationStanding(Standing):
    name: str
    goal: str
    split: list[str]
    """The parts of a compound goal; empty for a single one."""
    failed: int
    cancelled: int
    interval: list[float]
    """The 95% interval of the pass rate, over the repeats that passed or failed."""
    score: float | None
    """The mean of the machine's scores, without those that a person overruled."""
    reason: str | None
    runs: list[Repeat]
    """The first 100; Audit lists them all."""
    earlier: EarlierRuns | None


class Agent(VersionStanding):
    id: int
    """Outlives a renaming, and is never used again."""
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
    rules: list[RuleRate]
    """Each rule's pass rate over this version's simulated answers so far."""


def simulation_standings(
    session: Session, version: VersionRow, tallies: Mapping[str, Tally]
) -> list[SimulationStanding]:
    runs: dict[str, list[Repeat]] = defaultdict(list)
    for row in repeats.first_of_each(session, version, _LISTED_REPEATS):
        runs[row.simulation].append(_repeat(row))
    earlier: dict[str, EarlierRuns] = {}
    for old, passed, total in repeats.earlier(session, version, _LISTED_REPEATS):
        own = earlier.setdefault(old.simulation, EarlierRuns(passed=passed, repeats=total, runs=[]))
        own.runs.append(_repeat(old))
    assessments = repeats.assessments(session, version)

    def shown(name: str, goal: str) -> SimulationStanding:
        counts, (score, reason) = tallies[name].counts, assessments[name]
        return SimulationStanding(
            **standing({name: tallies[name]}),
            name=name,
            goal=goal,
            split=_parts(goal),
            failed=counts["failed"],
            cancelled=counts["cancelled"],
            interval=list(wilson_interval(counts["passed"], counts["passed"] + counts["failed"])),
            score=score,
            reason=reason,
            runs=runs[name],
            earlier=earlier.get(name),
        )

    return [shown(each["name"], each["goal"]) for each in version.suite.get("simulations", [])]


def _repeat(row: RepeatRow | EarlierRepeatRow) -> Repeat:
    return Repeat(number=row.number, outcome=row.outcome, dialog=row.dialog_id, overruled=row.overruled)


@lru_cache(maxsize=limits.CONVERSATIONS)  # pages ask again every second
def _parts(goal: str) -> list[str]:
    return parts if len(parts := split_goal(goal)) > 1 else []


def describe(site: Site, name: str, number: int | None = None) -> Agent:
    with site.database.read() as session:
        agent = agents.get(session, name)
        version = agents.version(session, agent, number)
        results = results_of(session, [version.id])[version.id]
        setup = load_setup(session, version, to_show=True)
        return Agent(
            **results.standing(),
            id=agent.id,
            name=agent.name,
            version=version.number,
            updated=version.created,
            author=version.author,
            tokens=repeats.tokens_spent(session, version),
            suite=version.suite,
            keys={role: role in agent.keys for role in ROLES},
            warnings=_warnings(site, setup),
            simulations=simulation_standings(session, version, results.simulations),
            rules=repeats.rule_rates(session, version, setup.suite.rules),
        )


def _warnings(site: Site, setup: Setup) -> list[Problem]:
    warnings = site.permissions.missing_variables(setup.suite, set(setup.keys))
    warnings += missing_secrets(suite_to_json(setup.suite), setup.secrets)
    try:
        require_models(setup.suite, setup.suite.simulations)
        if setup.suite.simulations:
            require_runnable(setup.suite)
    except (InputError, PatternError) as error:
        warnings.append(Problem(path=[], message=str(error)))
    return warnings
