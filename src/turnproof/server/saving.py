"""Saving an agent: a new version, its keys, and the runs that start and stop with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import sqlalchemy as sa
from pydantic import BaseModel, Field
from pydantic_core import PydanticSerializationError, from_json, to_json

from turnproof.messages import msg
from turnproof.server import limits
from turnproof.server.concealing import Concealer, concealed_source
from turnproof.server.jobs.queue import Change
from turnproof.server.permissions import ROLES
from turnproof.server.refusals import Conflict, Invalid, Stale, TooLarge
from turnproof.server.site import Site
from turnproof.server.store import agents, references
from turnproof.server.store.replays import ReplayOptions
from turnproof.server.store.tables import AgentRow, DialogRow, ReplayRow, VersionRow
from turnproof.suite import Suite, suite_from_json, suite_to_json


@dataclass(frozen=True)
class Edit:
    suite: Suite
    author: str
    #: New keys by role; None drops one. A role that is absent keeps its key.
    keys: Mapping[str, str | None] = field(default_factory=dict)
    source: str | None = None
    restored_from: int | None = None


class Precondition(BaseModel):
    """The headers that make a save conditional."""

    if_match: str | None = Field(
        default=None, description="The ETag, or the number, of the version that you edited; 412 if it is old."
    )
    if_none_match: str | None = Field(default=None, description="`*` refuses to replace an agent.")

    def check(self, name: str, agent: AgentRow | None) -> None:
        if self.if_none_match and agent and _names(self.if_none_match, agent):
            raise Stale("There is already an agent {name!r}.", name)
        if self.if_match and not agent:
            raise Stale("{name} has been deleted since you opened it.", name)
        if self.if_match and agent and not _names(self.if_match, agent):
            if any("-" in tag and not tag.endswith(f"-{agent.id}") for tag in _tags(self.if_match)):
                raise Stale("{name} is another agent than the one that you opened.", name)
            raise Stale(
                "Someone has saved version {version} of {name} since you opened it.", agent.version, name
            )


def tag_of(agent_id: int, version: int) -> str:
    """With the id, since an agent that is deleted and made again counts its versions anew."""
    return f"{version}-{agent_id}"


def _tags(header: str) -> set[str]:
    return {tag.strip().removeprefix("W/").strip('"') for tag in header.split(",")}


def _names(header: str, agent: AgentRow) -> bool:
    return not _tags(header).isdisjoint(("*", str(agent.version), tag_of(agent.id, agent.version)))


def save(site: Site, name: str, edit: Edit, precondition: Precondition) -> tuple[int, list[str]]:
    """Gives the new version's number, and the roles whose keys do not fit it."""
    suite = _acceptable(site, edit.suite)
    with site.queue.change() as change:
        session = change.session
        agents.reserve(session, name)
        references.reserve(session)
        agent = agents.find(session, name)
        precondition.check(name, agent)
        before = Suite()
        if agent:
            stop_runs(change, previous := agents.version(session, agent))
            before = suite_from_json(previous.suite, stored=True)
        else:
            agent = agents.create(session, name)
        concealer, given = Concealer(site.vault, dict(agent.secrets)), suite_to_json(suite)
        concealed = concealer.concealed(given)
        site.admit(session, concealer.revealed(concealed))
        suite, agent.secrets = suite_from_json(concealed), concealer.sealed
        source = edit.source and concealed_source(edit.source, given, concealed)
        rekeyed = any(key or role in agent.keys for role, key in edit.keys.items())
        changes = {role: (getattr(before, role), getattr(suite, role)) for role in ROLES}
        agent.keys, dropped = site.vault.updated(agent.keys, changes, edit.keys, concealer.key_route)
        version = VersionRow(author=edit.author, source=source, restored_from=edit.restored_from)
        agents.add_version(session, agent, version, suite)
        if rekeyed:
            version.changed = [*version.changed, "keys"]
        change.start_repeats(version, suite.simulations)
        for reference in references.every(session):
            if name in reference.on_save:
                change.start_replay(reference, version, ReplayOptions(), on_save=True)
    return version.number, dropped


def rename(site: Site, name: str, new_name: str) -> None:
    """Versions, keys, replays and published runs link to the agent's id. Dialogs and references name it."""
    with site.database.write() as session:
        for each in sorted({name, new_name}):
            agents.reserve(session, each)
        references.reserve(session)
        agent = agents.get(session, name)
        if agents.find(session, new_name) not in (None, agent):
            raise Conflict("There is already an agent {name!r}.", new_name)
        # A job stores its dialogs under the name that it started with.
        if agents.is_running(session, agent):
            raise Conflict("{name} is running. Rename it once its runs have ended, or cancel them.", name)
        agent.name = new_name
        session.execute(sa.update(DialogRow).where(DialogRow.agent == name).values(agent=new_name))
        for reference in references.every(session):
            reference.on_save = [new_name if other == name else other for other in reference.on_save]


def stop_runs(change: Change, version: VersionRow) -> None:
    """All that the version's save started. A replay that a person asked for goes on."""
    change.stop_repeats(version)
    change.stop_replays(ReplayRow.version_id == version.id, ReplayRow.on_save.is_(True))


def _acceptable(site: Site, suite: Suite) -> Suite:
    try:
        stored = to_json(suite_to_json(suite), inf_nan_mode="null")
    except PydanticSerializationError:
        raise Invalid("The suite holds text that is not valid Unicode.") from None
    if len(stored) > limits.SUITE_BYTES:
        raise TooLarge(
            "With its aliases written out, the suite is larger than {limit} MB.", limits.SUITE_BYTES >> 20
        )
    # As it will come back from the database: YAML has values that JSON lacks.
    suite = suite_from_json(from_json(stored))
    if not suite.agent:
        raise Invalid.at("agent", message=msg("is required"))
    site.permissions.check(suite)
    for index, simulation in enumerate(suite.simulations):
        if "\0" in simulation.name:
            raise Invalid.at("simulations", index, "name", message=msg("must not hold a NUL character"))
    if sum(simulation.repeats for simulation in suite.simulations) > limits.CONVERSATIONS:
        largest = max(range(len(suite.simulations)), key=lambda index: suite.simulations[index].repeats)
        message = msg(
            "an agent's simulations may have at most {limit:,} repeats in all", limits.CONVERSATIONS
        )
        raise Invalid.at("simulations", largest, "repeats", message=message)
    return suite
