"""What a suite from the web may reach on this machine: only the names that the operator gave at start."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from turnproof.agents import protocol_name
from turnproof.connection import Connection
from turnproof.errors import InputError
from turnproof.messages import msg
from turnproof.server.network import AddressRule
from turnproof.server.refusals import Invalid, Problem
from turnproof.suite import Privilege, Suite, privileges, suite_to_json, targets

#: The name under which a connection finds its stored key, unless its `api_key_env` gives another.
KEY_VARIABLE = "TURNPROOF_KEY"
ROLES = ("agent", "simulator", "arbiter")

_FLAGS = {"python": "--allow-python", "file": "--allow-file", "environment": "--allow-env"}


@dataclass(frozen=True)
class Permissions:
    env: Sequence[str] = ()
    python: Sequence[str] = ()
    files: Sequence[str] = ()
    addresses: AddressRule = field(default_factory=AddressRule)

    def environ(self) -> dict[str, str]:
        """All of the environment that the core is ever given."""
        return {name: os.environ[name] for name in self.env if name in os.environ}

    def check(self, suite: Suite) -> None:
        """Refuse Python, files and addresses. A variable that is not allowed is simply not there."""
        refused = [
            need for need in privileges(suite) if need.kind != "environment" and not self._allows(need)
        ]
        problems = [_problem(need, msg("is not allowed on this server")) for need in refused]
        if problems := [*problems, *self._refused_addresses(suite), *_faults(suite)]:
            raise Invalid.listing(problems)

    def missing_variables(self, suite: Suite, roles_with_keys: set[str]) -> list[Problem]:
        provided = {(role, key_variable(getattr(suite, role))) for role in roles_with_keys}
        return [
            _problem(
                need, msg("is a variable that this server does not give out. Enter the key itself instead")
            )
            for need in privileges(suite)
            if need.kind == "environment" and not self._allows(need)
            if (need.place[0], need.name) not in provided or need.place[:2] == ("agent", "tools")
        ]

    def _refused_addresses(self, suite: Suite) -> Iterator[Problem]:
        """Those that are written out. Where a proxy is asked for one, no socket of ours would show it."""
        for place, target in targets(suite_to_json(suite)):
            urls: dict[tuple[str, ...], object] = {("endpoint",): target.get("endpoint")}
            urls |= {("options", name): value for name, value in target.get("options", {}).items()}
            for at, url in urls.items():
                if refusal := self.addresses.refusal_in(str(url)):
                    yield Problem(path=[*place, *at], message=refusal)

    def _allows(self, need: Privilege) -> bool:
        if need.kind == "python":
            return need.name.removeprefix("python:") in {name.removeprefix("python:") for name in self.python}
        return need.name in (self.files if need.kind == "file" else self.env)


def key_variable(connection: Connection) -> str:
    return connection.api_key_env or KEY_VARIABLE


def _problem(need: Privilege, verdict: str) -> Problem:
    remedy = msg("Its operator can allow it with {flag}.", _FLAGS[need.kind])
    return Problem(
        path=list(need.place), message=msg("{name} {verdict}. {remedy}", need.name, verdict, remedy)
    )


def _faults(suite: Suite) -> Iterator[Problem]:
    connections: dict[tuple[str | int, ...], Connection | None] = {
        **{(role,): getattr(suite, role) for role in ROLES},
        **{("more_arbiters", index): arbiter for index, arbiter in enumerate(suite.more_arbiters)},
    }
    for place, connection in connections.items():
        try:
            if connection:
                protocol_name(connection)
        except InputError as error:
            field = "protocol" if connection and connection.protocol else "endpoint"
            yield Problem(path=[*place, field], message=str(error))
