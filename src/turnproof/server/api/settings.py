"""The server's settings and endpoints, and the button that tests a connection."""

import asyncio
from typing import Annotated, Literal
from uuid import uuid4

import sqlalchemy as sa
from fastapi import APIRouter, Header, Response

from turnproof.agents.protocol import Limits, Request
from turnproof.connection import Connection
from turnproof.dialog import Message
from turnproof.errors import TurnproofError
from turnproof.server.api.aside import aside
from turnproof.server.api.common import AgentName, Id, Items, KeyedConnection, Shape, TheSite
from turnproof.server.concealing import Concealer, missing_secrets, stand_ins
from turnproof.server.keys import SealedKey
from turnproof.server.refusals import Forbidden, Invalid, NotFound, Problem, Stale
from turnproof.server.site import Site
from turnproof.server.store import agents, settings, workers
from turnproof.server.store.database import lock
from turnproof.server.store.settings import Settings
from turnproof.server.store.tables import EndpointRow
from turnproof.suite import Suite, suite_from_json, suite_to_json

router = APIRouter(tags=["Settings"])

_MODELS = ("simulator", "arbiter")
_TEST_SECONDS = 60


class SettingsChange(Settings):
    simulator: KeyedConnection | None = None
    arbiter: KeyedConnection | None = None


class Allowed(Shape):
    env: list[str]
    python: list[str]
    files: list[str]


class ServerSettings(Settings):
    keys: dict[str, bool]
    """Whether a key is stored for the simulator and the arbiter."""
    warnings: list[Problem]
    workers: int
    """Processes that run jobs, this one included."""
    allowed: Allowed
    """What the operator allowed at start."""


class SavedSettings(ServerSettings):
    dropped_keys: list[str]


class Endpoint(Shape):
    id: int
    url: str
    """Without its secrets."""
    protocol: str | None
    """As it was given; `handler` or `mcp` for a tool."""


class Probe(Shape):
    connection: KeyedConnection
    role: Literal["agent", "simulator", "arbiter"] = "agent"
    agent: AgentName | None = None
    """Whose stored key to use; without it, that of Settings. It is used only if the address is unchanged."""


class ProbeResult(Shape):
    ok: bool
    answer: str = ""
    error: str | None = None
    latency_ms: float | None = None


@router.get("/settings")
def get_settings(site: TheSite, response: Response) -> ServerSettings:
    """The shared models and limits. The ETag changes with them."""
    with site.database.read() as session:
        response.headers["ETag"] = f'"{settings.revision(session)}"'
        current, keys = settings.load(session)
        alive, secrets = workers.alive(session), settings.secrets(session)
    models = Suite(simulator=current.simulator, arbiter=current.arbiter)
    return ServerSettings(
        **dict(current),
        keys={role: role in keys for role in _MODELS},
        warnings=site.permissions.missing_variables(models, set(keys))
        + missing_secrets(suite_to_json(models), secrets),
        workers=len(alive),
        allowed=Allowed.model_validate(site.permissions),
    )


@router.put("/settings")
def save_settings(
    change: SettingsChange,
    site: TheSite,
    response: Response,
    if_match: Annotated[str, Header(description="The ETag of what you edited; 412 if it is old.")] = "*",
) -> SavedSettings:
    """Replace the settings. They apply to conversations that start from now on."""
    given: dict[str, KeyedConnection | None] = {role: getattr(change, role) for role in _MODELS}
    models = Suite.model_validate({role: model and model.without_key() for role, model in given.items()})
    site.permissions.check(models)
    new_keys = {role: model.api_key for role, model in given.items() if model and model.key_for(role)}
    with site.database.write() as session:
        lock(session, "settings")
        if if_match != "*" and settings.revision(session) not in if_match:
            raise Stale("Someone has changed the settings since you opened them.")
        concealer = Concealer(site.vault, settings.secrets(session))
        concealed = concealer.concealed(suite_to_json(models))
        site.admit(session, concealer.revealed(concealed))
        new = Settings.model_validate(dict(change) | {role: concealed.get(role) for role in _MODELS})
        old, keys = settings.load(session)
        changes = {role: (getattr(old, role), getattr(new, role)) for role in _MODELS}
        keys, dropped = site.vault.updated(keys, changes, new_keys, concealer.key_route)
        # Settings have no earlier versions to keep a key for.
        keys = {role: keys[role] for role in _MODELS if role in keys}
        used = {name for _, name in stand_ins(concealed)}
        settings.save(
            session, new, keys, {name: concealer.sealed[name] for name in used & {*concealer.sealed}}
        )
    site.queue.apply(new)
    return SavedSettings(**vars(get_settings(site, response)), dropped_keys=dropped)


@router.get("/endpoints")
def list_endpoints(site: TheSite) -> Items[Endpoint]:
    """Those that administrators have saved in an agent or in Settings. Authors reach no other."""
    with site.database.read() as session:
        rows = session.scalars(sa.select(EndpointRow).order_by(EndpointRow.url, EndpointRow.id))
        return Items(items=[Endpoint.model_validate(row) for row in rows])


@router.delete("/endpoints/{id}", status_code=204)
def withdraw_endpoint(id: Id, site: TheSite) -> None:
    """No run and no author reaches it, until an administrator saves it again."""
    with site.database.write() as session:
        lock(session, "endpoints")
        if not (row := session.get(EndpointRow, id)):
            raise NotFound("There is no endpoint {id}.", id)
        session.delete(row)


@router.post("/connection-test")
@aside
async def test_connection(probe: Probe, site: TheSite) -> ProbeResult:
    """Send one short message over a connection, which need not be saved."""
    try:
        return await _try(probe, site)
    except (Invalid, Forbidden) as refusal:
        moved = [
            Problem(path=["connection", *each.path[1:]], message=each.message) for each in refusal.problems
        ]
        raise refusal.listing(moved) from None


async def _try(probe: Probe, site: Site) -> ProbeResult:
    current, saved, stored, concealer = await asyncio.to_thread(_stored, site, probe)
    given = Suite(simulator=probe.connection.without_key())
    site.permissions.check(given)
    concealed = suite_from_json(concealer.concealed(suite_to_json(given)))
    # A key is tied to its connection as that is stored.
    change = {str(probe.role): (saved, concealed.simulator)}
    keys, _ = site.vault.updated(stored, change, probe.connection.key_for(probe.role), concealer.key_route)
    connection = site.revealed(concealed, concealer.sealed).simulator
    assert connection
    limits = Limits(concurrency=1, timeout=min(current.timeout, _TEST_SECONDS), retries=0)
    try:
        async with site.connect(connection, keys.get(probe.role), limits) as client:
            reply = await client.reply(Request([Message("user", "Hello")], uuid4().hex))
    except TurnproofError as error:
        return ProbeResult(ok=False, error=str(error))
    return ProbeResult(ok=not reply.error, answer=reply.text, error=reply.error, latency_ms=reply.latency_ms)


def _stored(site: Site, probe: Probe) -> tuple[Settings, Connection | None, dict[str, SealedKey], Concealer]:
    """Settings, and the saved connection that the probe edits, with its keys and secrets."""
    with site.database.read() as session:
        (current, keys), secrets = settings.load(session), settings.secrets(session)
        suite = Suite(simulator=current.simulator, arbiter=current.arbiter)
        if probe.agent and (row := agents.find(session, probe.agent)):
            suite = suite_from_json(agents.version(session, row).suite, stored=True)
            keys, secrets = row.keys, dict(row.secrets)
        elif probe.agent:
            keys, secrets = {}, {}
    return current, getattr(suite, probe.role), keys, Concealer(site.vault, secrets)
