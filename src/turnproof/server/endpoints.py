"""The endpoints that administrators have set up. Authors and jobs reach no other.

The rule stands where a suite is saved and where a connection is made, so no route has to remember it.
"""

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from turnproof.confidential import VARIABLE, Place, with_replaced
from turnproof.connection import public_url
from turnproof.messages import msg
from turnproof.server.concealing import leaves, may_divert
from turnproof.server.keys import Vault
from turnproof.server.refusals import Forbidden, Problem
from turnproof.server.store.database import lock
from turnproof.server.store.tables import EndpointRow, Json
from turnproof.suite import targets

#: Set by the guard for each request, and so false in jobs and wherever else nobody is known to ask.
by_administrator = ContextVar("by_administrator", default=False)

_IN_THIS_PROCESS = ("demo:", "python:")


@dataclass(frozen=True)
class Endpoint:
    place: Place
    #: Without its secrets.
    url: str
    #: As it was given; `handler` or `mcp` for a tool.
    protocol: str | None
    digest: str
    #: A digest of each setting that only an administrator gives, by its place in the connection.
    settings: dict[Place, str]


def endpoints_in(document: Json, vault: Vault, counts: Callable[[str], bool] = bool) -> list[Endpoint]:
    """Those of a suite or of Settings, with secrets revealed. `counts` picks the variables that matter."""
    found = []
    for place, target in targets(document):
        url = target.get("endpoint", "").strip()
        protocol = str(place[-1]) if place[-1] in ("handler", "mcp") else target.get("protocol")
        if not url or url.startswith(_IN_THIS_PROCESS) or protocol == "python":
            continue
        # A plain digest of a short password could be undone by guessing.
        signed = with_replaced(target | {"endpoint": url}, lambda each: vault.signature(str(each.value)))
        values = dict(leaves((), signed))
        settings = {at: _digest(at, values.get(at)) for at in _guarded(target, counts)}
        digest = _digest(protocol, signed["endpoint"])
        found.append(Endpoint(place, public_url(url), protocol, digest, settings))
    return found


def _guarded(target: Json, counts: Callable[[str], bool]) -> Iterator[Place]:
    """All that decides where a request goes, and which of the server's own keys it carries."""
    # Also where there is none: without its proxy, the same URL may be another machine.
    yield "options", "proxy"
    # A gateway may take a URL from the model's name.
    if re.search("https?:", target.get("model") or "", re.IGNORECASE):
        yield ("model",)
    if (name := target.get("api_key_env")) and counts(name):
        yield ("api_key_env",)
    for place, value in leaves((), {group: target.get(group, {}) for group in ("headers", "options")}):
        if may_divert(place, value) or any(map(counts, VARIABLE.findall(str(value)))):
            yield place


def _digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def set_up(session: Session, endpoints: list[Endpoint]) -> None:
    lock(session, "endpoints")
    for each in endpoints:
        row = session.scalar(sa.select(EndpointRow).where(EndpointRow.digest == each.digest))
        row = row or EndpointRow(digest=each.digest, url=each.url, protocol=each.protocol, settings=[])
        row.settings = sorted({*row.settings, *each.settings.values()})
        session.add(row)


def require_set_up(session: Session, endpoints: list[Endpoint]) -> None:
    wanted = EndpointRow.digest.in_({each.digest for each in endpoints})
    known = {row.digest: row.settings for row in session.scalars(sa.select(EndpointRow).where(wanted))}
    problems = []
    for each in endpoints:
        if each.digest not in known:
            message = msg(
                "No administrator has set up {url}. Choose an endpoint and a protocol that Settings lists, "
                "or ask an administrator to save this one.",
                each.url,
            )
            problems.append(Problem(path=[*each.place, "endpoint"], message=message))
            continue
        for place, digest in each.settings.items():
            if digest not in known[each.digest]:
                message = msg(
                    "Only an administrator can change {field}: it may lead a request or a key elsewhere.",
                    ".".join(map(str, place)),
                )
                problems.append(Problem(path=[*each.place, *place], message=message))
    if problems:
        raise Forbidden.listing(problems)
