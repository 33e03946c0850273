"""Saving an earlier version again, without losing the tests that were added since."""

from fastapi import APIRouter, Response

from turnproof.messages import joined
from turnproof.server.api.agents import SavedAgent, saved
from turnproof.server.api.common import AgentName, Caller, Conditional, Id, Shape, TheSite
from turnproof.server.refusals import Conflict
from turnproof.server.saving import Edit, Precondition, tag_of
from turnproof.server.store import agents
from turnproof.server.store.tables import Json, VersionRow
from turnproof.suite import Suite, SuiteError, suite_from_json, suite_to_json

router = APIRouter(prefix="/agents/{name}/versions/{number}/restore", tags=["Agents"])


class AddedLater(Shape):
    simulations: list[str]
    rules: list[str]


class Restoring(Shape):
    keep_later: bool = True
    """Keep the simulations and rules that were added after this version."""


@router.get("")
def added_later(name: AgentName, number: Id, site: TheSite) -> AddedLater:
    """What the newest version has and this one lacks."""
    with site.database.read() as session:
        agent = agents.get(session, name)
        later = _later(agents.version(session, agent, number), agents.version(session, agent))
    return AddedLater(**{part: list(named) for part, named in later.items()})


@router.post("")
def restore_version(
    name: AgentName,
    number: Id,
    site: TheSite,
    caller: Caller,
    condition: Conditional,
    response: Response,
    choice: Restoring | None = None,
) -> SavedAgent:
    """Save this version again as the newest, with the keys that were given for its addresses."""
    with site.database.read() as session:
        agent = agents.get(session, name)
        row, newest = agents.version(session, agent, number), agents.version(session, agent)
        suite, source, later = suite_from_json(row.suite), row.source, _later(row, newest)
        condition.check(name, agent)
        unchanged = Precondition(if_match=tag_of(agent.id, newest.number))
        if (choice or Restoring()).keep_later and any(later.values()):
            suite, source = _extended(row, later), None
    edit = Edit(suite, caller.name, source=source, restored_from=number)
    return saved(site, name, edit, unchanged, response)


def _later(old: VersionRow, newest: VersionRow) -> dict[str, Json]:
    before, now = _tests(old), _tests(newest)
    return {part: {name: now[part][name] for name in now[part] if name not in before[part]} for part in now}


def _tests(version: VersionRow) -> dict[str, Json]:
    suite = suite_from_json(version.suite, stored=True)
    return {
        "simulations": {each.name: suite_to_json(each) for each in suite.simulations},
        "rules": {rule.title: suite_to_json(rule) for rule in suite.rules},
    }


def _extended(old: VersionRow, later: dict[str, Json]) -> Suite:
    lists = {part: [*old.suite.get(part, []), *named.values()] for part, named in later.items()}
    try:
        return suite_from_json(old.suite | lists)
    except SuiteError as error:
        # Such as a simulation that mocks a tool which the old version lacks.
        names: dict[object, str] = {
            ("simulations", index): each["name"] for index, each in enumerate(lists["simulations"])
        }
        causes = [
            joined(": ", filter(None, [names.get(tuple(each.place[:2])), each.cause]))
            for each in error.problems
        ]
        raise Conflict(
            "What was added later does not fit version {number} ({causes}). Change it first, or restore "
            "without it.",
            old.number,
            joined("; ", causes),
        ) from None
