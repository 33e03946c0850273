"""Agents: saving, running, export and import."""

from datetime import datetime
from itertools import groupby
from typing import Annotated, Any

import sqlalchemy as sa
from fastapi import APIRouter, Body, Query, Response
from pydantic import PlainValidator, ValidationError

from turnproof.decoding import decode
from turnproof.errors import fault_text
from turnproof.messages import msg
from turnproof.server import limits, saving
from turnproof.server.api.common import (
    FILE_BODY,
    AgentName,
    Caller,
    Conditional,
    FileBody,
    Items,
    KeyedConnection,
    KeyField,
    Number,
    Shape,
    TheSite,
    download,
    downloads,
)
from turnproof.server.api.standing import Agent, describe
from turnproof.server.api.status import Standing, VersionStanding, results_of, standing
from turnproof.server.jobs.queue import Change
from turnproof.server.permissions import ROLES
from turnproof.server.refusals import Invalid
from turnproof.server.saving import Edit, Precondition
from turnproof.server.site import Site
from turnproof.server.store import agents, references
from turnproof.server.store.tables import AgentRow, ReplayRow, VersionRow
from turnproof.suite import AgentDefinition, Simulation, Suite, dump_suite, parse_suite, suite_from_json

router = APIRouter(prefix="/agents", tags=["Agents"])

_TREND_LENGTH = 12


class KeyedAgent(KeyField, AgentDefinition):
    pass


class SuiteBody(Suite):
    """A suite file as JSON, in which each connection may also bring its key."""

    agent: KeyedAgent
    simulator: KeyedConnection | None = None
    arbiter: KeyedConnection | None = None


# Described by the model above, but read by the suite's own reader, which forgives more and explains better.
RawSuite = Annotated[Any, PlainValidator(lambda body: body, json_schema_input_type=SuiteBody), Body()]


class SimulationSummary(Standing):
    name: str


class VersionSummary(VersionStanding):
    version: int


class AgentSummary(VersionSummary):
    id: int
    name: str
    updated: datetime
    simulations: list[SimulationSummary]
    trend: list[VersionSummary]
    """The latest versions, oldest first."""


class SavedAgent(Agent):
    dropped_keys: list[str]
    """Roles that are now without their key, because their address changed."""


class NewName(Shape):
    name: AgentName


class Choice(Shape):
    simulations: list[str] | None = None
    """Names; all by default."""


def saved(site: Site, name: str, edit: Edit, precondition: Precondition, response: Response) -> SavedAgent:
    # By number: if someone else has saved since, their version must not pass for the caller's own.
    number, dropped = saving.save(site, name, edit, precondition)
    return SavedAgent(**vars(_tagged(describe(site, name, number), response)), dropped_keys=dropped)


def _tagged(agent: Agent, response: Response) -> Agent:
    response.headers["ETag"] = f'"{saving.tag_of(agent.id, agent.version)}"'
    return agent


@router.get("")
def list_agents(site: TheSite) -> Items[AgentSummary]:
    """Every agent, with the status of its newest version and of those before it."""
    recent = (
        sa.select(AgentRow.name, VersionRow.agent_id, VersionRow.id, VersionRow.number, VersionRow.created)
        .join(VersionRow)
        .where(VersionRow.number > AgentRow.version - _TREND_LENGTH)
        .order_by(AgentRow.name, VersionRow.number)
    )
    with site.database.read() as session:
        rows = session.execute(recent).all()
        results = results_of(session, [row.id for row in rows])
    items = []
    for name, group in groupby(rows, lambda row: row.name):
        *_, newest = versions = list(group)
        trend = [VersionSummary(**results[row.id].standing(), version=row.number) for row in versions]
        own = [
            SimulationSummary(**standing({n: t}), name=n) for n, t in results[newest.id].simulations.items()
        ]
        items.append(
            AgentSummary(
                **dict(trend[-1]),
                id=newest.agent_id,
                name=name,
                updated=newest.created,
                simulations=own,
                trend=trend,
            )
        )
    return Items(items=items)


@router.get("/{name}")
def get_agent(name: AgentName, site: TheSite, response: Response) -> Agent:
    """The newest version and how its simulations, rules and replays stand. The ETag is `"VERSION-ID"`."""
    return _tagged(describe(site, name), response)


@router.put("/{name}")
def save_agent(
    name: AgentName, body: RawSuite, site: TheSite, caller: Caller, condition: Conditional, response: Response
) -> SavedAgent:
    """Save a new version, cancel the older one's run, and start all simulations."""
    keys: dict[str, str | None] = {}
    for role in ROLES:
        if isinstance(body, dict) and isinstance(body.get(role), dict) and "api_key" in body[role]:
            try:
                keys |= KeyField(api_key=body[role].pop("api_key")).key_for(role)
            except ValidationError as error:
                raise Invalid.at(role, "api_key", message=fault_text(error.errors()[0])) from None
    return saved(site, name, Edit(suite_from_json(body), caller.name, keys), condition, response)


@router.post("/{name}/rename")
def rename_agent(name: AgentName, wanted: NewName, site: TheSite) -> Agent:
    """Its versions, keys, dialogs, replays and published runs follow. 409 while any of its runs goes on."""
    saving.rename(site, name, wanted.name)
    return describe(site, wanted.name)


@router.delete("/{name}", status_code=204)
def delete_agent(name: AgentName, site: TheSite) -> None:
    """Delete the agent with its versions, keys, replays and published runs. Its dialogs stay in Audit."""
    with site.queue.change() as change:
        session = change.session
        agents.reserve(session, name)
        references.reserve(session)
        agent = agents.get(session, name)
        saving.stop_runs(change, agents.version(session, agent))
        own_versions = sa.select(VersionRow.id).where(VersionRow.agent_id == agent.id)
        change.stop_replays(ReplayRow.version_id.in_(own_versions))
        for reference in references.every(session):
            reference.on_save = [other for other in reference.on_save if other != name]
        session.delete(agent)


@router.get("/{name}/export", **downloads("application/yaml"))
def export_agent(
    name: AgentName, site: TheSite, version: Annotated[Number | None, Query()] = None
) -> Response:
    """A suite file, without keys. A version that was imported comes back as its file, comments included."""
    with site.database.read() as session:
        row = agents.version(session, agents.get(session, name), version)
        text = row.source or dump_suite(suite_from_json(row.suite, stored=True))
    return download(text, f"{name}.suite.yaml", "application/yaml")


@router.post("/{name}/import", openapi_extra=FILE_BODY)
def import_agent(
    name: AgentName, file: FileBody, site: TheSite, caller: Caller, condition: Conditional, response: Response
) -> SavedAgent:
    """Save a suite file, YAML or JSON, as a new version."""
    text = decode(file, msg("The file"), limits.BODY_BYTES)
    edit = Edit(parse_suite(text, msg("The file")), caller.name, source=text)
    return saved(site, name, edit, condition, response)


@router.post("/{name}/run")
def run_simulations(name: AgentName, site: TheSite, choice: Choice | None = None) -> Agent:
    """Run simulations of the newest version again. Their finished repeats are kept as `earlier`."""
    with site.queue.change() as change:
        change.start_repeats(*_stop(change, name, choice))
    return describe(site, name)


@router.post("/{name}/cancel")
def cancel_simulations(name: AgentName, site: TheSite, choice: Choice | None = None) -> Agent:
    """Cancel the repeats that have not finished."""
    with site.queue.change() as change:
        _stop(change, name, choice)
    return describe(site, name)


def _stop(change: Change, agent: str, choice: Choice | None) -> tuple[VersionRow, list[Simulation]]:
    """Cancel the chosen simulations of the newest version, and give both."""
    agents.reserve(change.session, agent)
    version = agents.version(change.session, agents.get(change.session, agent))
    known = {each.name: each for each in suite_from_json(version.suite, stored=True).simulations}
    names = list(known) if not choice or choice.simulations is None else choice.simulations
    for index, name in enumerate(names):
        if name not in known:
            raise Invalid.at("simulations", index, message=msg("the agent has no simulation {name!r}", name))
    chosen = {name: known[name] for name in names}
    change.stop_repeats(version, list(chosen))
    return version, list(chosen.values())
