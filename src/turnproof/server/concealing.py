"""Secrets in connections and handlers. What is stored and shown has stand-ins; the values are sealed apart.

A stand-in is a signature of its value, its setting and its route. Anywhere else it gives nothing.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from turnproof.agents.secrets import Secrets
from turnproof.confidential import (
    STAND_IN_PREFIX,
    Place,
    Secret,
    is_stand_in,
    not_stored,
    secrets_in,
    with_replaced,
)
from turnproof.connection import Connection
from turnproof.errors import InputError
from turnproof.messages import msg
from turnproof.server.keys import Vault
from turnproof.server.refusals import Invalid, Problem
from turnproof.suite import parse_suite, suite_to_json, targets
from turnproof.suite.source import Source

Json = dict[str, Any]

_SIGNATURE_LENGTH = 16
#: Gateways take a request's destination from a header or a field, such as `Host` or `api_base`.
_REROUTES = re.compile(r"host|proxy|forward|upstream|target|provider|url|uri\b|base|ca_file", re.IGNORECASE)
_NAMES_THE_CALLER = re.compile(r"(http-)?referer|origin|user-agent", re.IGNORECASE)


@dataclass
class Concealer:
    """Works on a suite or on Settings, as JSON."""

    vault: Vault
    #: Encrypted values by stand-in. `concealed` adds to them.
    sealed: dict[str, str] = field(default_factory=dict)

    def concealed(self, document: Json) -> Json:
        """With stand-ins for its secrets. Refuses a stand-in that was given for another place."""
        document, moved = deepcopy(document), []
        for place, target in targets(document):
            route = _route(self._opened(target))
            moved += [(*place, *secret.place) for secret in self._misplaced(target, route)]
            target.update(self._sealing(target, route))
        if moved:
            raise Invalid.listing([_moved(place) for place in dict.fromkeys(moved)])
        return document

    def revealed(self, document: Json) -> Json:
        """A target that cannot have its secrets keeps its stand-ins, with which no client connects."""
        document = deepcopy(document)
        for _, target in targets(document):
            opened = self._opened(target)
            if not self._misplaced(target, _route(opened)):
                target.update(opened)
        return document

    def key_route(self, connection: Connection) -> str:
        """Changes with all that could take a key elsewhere, and with no other header or field of the body."""
        return self.vault.signature(json.dumps(_route(self._opened(connection.model_dump()), may_divert)))

    def _opened(self, target: Json) -> Json:
        return with_replaced(target, self._value)

    def _is_known(self, secret: Secret) -> bool:
        return secret.value in self.sealed

    def _value(self, secret: Secret) -> Any:
        return (
            json.loads(self.vault.decrypt(self.sealed[secret.value]))
            if self._is_known(secret)
            else secret.value
        )

    def _stand_in(self, secret: Secret, route: Any) -> str:
        signed = json.dumps([route, secret.place, self._value(secret)])
        return STAND_IN_PREFIX + self.vault.signature(signed)[:_SIGNATURE_LENGTH]

    def _misplaced(self, target: Json, route: Any) -> list[Secret]:
        known = filter(self._is_known, secrets_in(target))
        return [secret for secret in known if self._stand_in(secret, route) != secret.value]

    def _sealing(self, target: Json, route: Any) -> Json:
        def seal(secret: Secret) -> Any:
            if is_stand_in(secret.value):
                return secret.value
            stand_in = self._stand_in(secret, route)
            self.sealed.setdefault(stand_in, self.vault.encrypt(json.dumps(secret.value)))
            return stand_in

        return with_replaced(target, seal)


def _moved(place: Place) -> Problem:
    advice = msg(
        "A stored secret in {field} goes only to the address that it was given for. Enter it again.",
        place[-1],
    )
    return Problem(path=list(place), message=advice)


def stand_ins(document: Json) -> Iterator[tuple[Place, str]]:
    for place, target in targets(document):
        yield from (
            ((*place, *each.place), each.value) for each in secrets_in(target) if is_stand_in(each.value)
        )


def missing_secrets(document: Json, sealed: Mapping[str, str]) -> list[Problem]:
    """As after an import of another agent's export."""
    return [
        Problem(path=list(place), message=not_stored(place, name))
        for place, name in stand_ins(document)
        if name not in sealed
    ]


def concealed_source(text: str, given: Json, concealed: Json) -> str | None:
    """The file that held `given`, changed to hold `concealed`; None where aliases are in the way."""
    before = dict(leaves((), given))
    if not (changes := {place: new for place, new in leaves((), concealed) if new != before[place]}):
        return text
    # A comment may repeat a key.
    keys = Secrets({})
    for _, target in targets(given):
        for secret in secrets_in(target):
            if secret.credential and not is_stand_in(secret.value):
                keys.add(str(secret.value))
    with suppress(InputError):
        text = keys.scrub_unrelated(Source(text, "").replaced(changes))
        if suite_to_json(parse_suite(text, stored=True)) == concealed:
            return text
    return None


def _reroutes(place: Place, value: Any) -> bool:
    name = str(place[-1])
    return bool(_REROUTES.search(name)) or ("://" in str(value) and not _NAMES_THE_CALLER.fullmatch(name))


def may_divert(place: Place, value: Any) -> bool:
    """Whether a header or an option could take a request, or its key, elsewhere."""
    # A protocol may read an address from any option, and a model could repeat a key that is in the body.
    by_option = place[0] == "options" and (place[1] != "body" or "api_key" in str(value))
    return by_option or _reroutes(place, value)


def _route(target: Json, counts: Callable[[Place, Any], bool] = _reroutes) -> Any:
    """All that decides where a request goes."""
    settings = leaves((), {group: target.get(group, {}) for group in ("headers", "options")})
    rerouting = [json.dumps([place, value]) for place, value in settings if counts(place, value)]
    return [target.get("endpoint"), target.get("protocol"), sorted(rerouting)]


def leaves(place: Place, value: Any) -> Iterator[tuple[Place, Any]]:
    if not isinstance(value, dict | list):
        yield place, value
        return
    for step, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield from leaves((*place, step), item)
