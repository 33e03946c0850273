"""What the API and the jobs of one process share."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, replace

from sqlalchemy.orm import Session

from turnproof.agents import Client, connect
from turnproof.agents.protocol import Limits
from turnproof.connection import Connection
from turnproof.errors import InputError
from turnproof.server.concealing import Concealer
from turnproof.server.endpoints import by_administrator, endpoints_in, require_set_up, set_up
from turnproof.server.jobs.queue import Queue
from turnproof.server.keys import SealedKey, Vault, fitting
from turnproof.server.permissions import ROLES, Permissions, key_variable
from turnproof.server.store import agents
from turnproof.server.store import settings as stored_settings
from turnproof.server.store.database import Database
from turnproof.server.store.settings import Settings
from turnproof.server.store.tables import AgentRow, Json, VersionRow
from turnproof.simulate.cast import Cast, assemble
from turnproof.simulate.tools.mcp import with_mcp_tools
from turnproof.suite import AgentDefinition, Simulation, Suite, suite_from_json, suite_to_json


@dataclass(frozen=True)
class Setup:
    """A version with all that a run needs: where its suite names no model, Settings supply theirs."""

    name: str
    version: int
    agent: AgentDefinition
    suite: Suite
    #: By role; only those that were given for the addresses in this version.
    keys: Mapping[str, SealedKey]
    #: The encrypted values of the suite's stand-ins.
    secrets: dict[str, str]
    settings: Settings

    @property
    def identity(self) -> str:
        """What may change during a run, and then calls for new connections."""
        return f"{self.settings!r} {self.keys!r}"


def load_setup(session: Session, version: VersionRow, *, to_show: bool = False) -> Setup:
    """Refuses a suite that an earlier release stored past today's limits, unless it is only to be shown."""
    row = session.get_one(AgentRow, version.agent_id)
    settings, shared_keys = stored_settings.load(session)
    own = suite_from_json(version.suite, stored=to_show)
    assert own.agent
    borrowed = {role: getattr(settings, role) for role in ("simulator", "arbiter") if not getattr(own, role)}
    suite = own.model_copy(update=borrowed)
    keys = {
        role: key
        for role in ROLES
        if (key := fitting(shared_keys if role in borrowed else row.keys, role, getattr(suite, role)))
    }
    secrets = stored_settings.secrets(session) | row.secrets
    return Setup(row.name, version.number, own.agent, suite, keys, secrets, settings)


def require_models(suite: Suite, simulations: Sequence[Simulation]) -> None:
    """The core's own message would name options of the command line."""
    no_simulator = not suite.simulator and any(simulation.needs_simulator for simulation in simulations)
    no_arbiter = not suite.arbiter and suite.model_copy(update={"simulations": simulations}).needs_arbiter
    if no_simulator and no_arbiter:
        raise InputError("No simulator and no arbiter model is set. Choose one in Settings, then run again.")
    if no_simulator:
        raise InputError("No simulator model is set. Choose one in Settings, then run again.")
    if no_arbiter:
        raise InputError("No arbiter model is set. Choose one in Settings, then run again.")


@contextmanager
def _advice_on_keys() -> Iterator[None]:
    """The core says to set the variable, which on a server is not enough and not up to the reader."""
    try:
        yield
    except InputError as error:
        if variable := error.args[0].params.get("variable"):
            raise InputError(
                "There is no key for {variable}. Enter it in the connection, or have the server's operator "
                "set that variable and add --allow-env {variable}.",
                variable,
            ) from None
        raise


@dataclass(frozen=True)
class Site:
    database: Database
    queue: Queue
    vault: Vault
    permissions: Permissions

    def newest(self, agent: str) -> Setup:
        with self.database.read() as session:
            return load_setup(session, agents.version(session, agents.get(session, agent)))

    def revealed(self, suite: Suite, secrets: dict[str, str]) -> Suite:
        return (
            suite_from_json(Concealer(self.vault, secrets).revealed(suite_to_json(suite)))
            if secrets
            else suite
        )

    def ready(self, setup: Setup) -> Setup:
        """With its secrets, so never to be shown. Blocks while its MCP servers, if any, list their tools."""
        suite = with_mcp_tools(self.allowed(setup), self.permissions.environ())
        return replace(setup, suite=suite, agent=suite.agent or setup.agent)

    def allowed(self, setup: Setup) -> Suite:
        """Its suite with the secrets, if all that it names may still be reached."""
        self._require_allowed(suite := self.revealed(setup.suite, setup.secrets))
        return suite

    def admit(self, session: Session, document: Json) -> None:
        """For a suite or Settings about to be stored, with their secrets revealed.

        An administrator thereby sets their endpoints up. Anyone else may name only those that are.
        """
        if by_administrator.get():
            set_up(session, endpoints_in(document, self.vault))
        else:
            # A variable that is not given out carries nothing.
            require_set_up(session, endpoints_in(document, self.vault, self.permissions.env.__contains__))

    def _require_allowed(self, suite: Suite) -> None:
        """Checked at the save too, but since then a permission or an endpoint may have been withdrawn."""
        self.permissions.check(suite)
        if not by_administrator.get():
            with self.database.read() as session:
                self.admit(session, suite_to_json(suite))

    @asynccontextmanager
    async def connect(
        self, connection: Connection, key: SealedKey | None, limits: Limits
    ) -> AsyncIterator[Client]:
        # The role does not matter to one connection alone.
        keys = {"simulator": key} if key else {}
        suite, environ = await asyncio.to_thread(self._unlock, Suite(simulator=connection), keys)
        assert suite.simulator
        with _advice_on_keys():
            async with connect(suite.simulator, limits, environ=environ) as client:
                yield client

    @asynccontextmanager
    async def assemble(
        self, suite: Suite, keys: Mapping[str, SealedKey], limits: Limits
    ) -> AsyncIterator[Cast]:
        suite, environ = await asyncio.to_thread(self._unlock, suite, keys)
        with _advice_on_keys():
            async with assemble(suite, limits, environ=environ) as cast:
                yield cast

    def _unlock(self, suite: Suite, keys: Mapping[str, SealedKey]) -> tuple[Suite, dict[str, str]]:
        """Every way from the server to an agent or a model leads through here."""
        self._require_allowed(suite)
        environ = self.permissions.environ()
        for role, key in keys.items():
            connection: Connection = getattr(suite, role)
            # A name that no other connection, and no tool's handler, can have asked for.
            own_name, secret_name = key_variable(connection), f"KEY_{os.urandom(16).hex()}"
            environ[secret_name] = self.vault.decrypt(key["key"])
            headers = {
                header: value.replace(f"${{{own_name}}}", f"${{{secret_name}}}")
                for header, value in connection.headers.items()
            }
            unlocked = connection.model_copy(update={"api_key_env": secret_name, "headers": headers})
            suite = suite.model_copy(update={role: unlocked})
        return suite, environ
