"""Which protocol speaks to an endpoint. Built-in protocols and other packages' use the same entry points."""

import re
from collections.abc import Callable
from contextlib import suppress

from turnproof.agents.protocol import Agent, Context
from turnproof.connection import Connection, public_url
from turnproof.errors import InputError
from turnproof.plugins import plugins

_URL = re.compile(r"https?://", re.IGNORECASE)


def protocol_names() -> list[str]:
    return sorted(plugins("protocols"))


def protocol_name(connection: Connection) -> str:
    """The protocol that `connect` would use."""
    return resolve(connection)[0]


def resolve(connection: Connection) -> tuple[str, str]:
    """The protocol's name, and the endpoint without that name in front."""
    endpoint, chosen = connection.endpoint.strip(), connection.protocol
    if chosen and chosen not in plugins("protocols"):
        raise InputError(
            "Unknown protocol {chosen!r}. Choose from: {names}.", chosen, ", ".join(protocol_names())
        )
    if _URL.match(endpoint):
        return chosen or _recognised(place_of(endpoint)), endpoint
    name, colon, address = endpoint.partition(":")
    if colon and name in plugins("protocols"):
        if chosen not in (None, name):
            raise InputError(
                "The endpoint names the protocol {name!r}, but {chosen!r} was asked for.", name, chosen
            )
        return name, address
    if chosen and endpoint:
        return chosen, endpoint
    raise InputError(
        "{address!r} is not an endpoint. "
        "Give a URL that starts with http:// or https://, python:module:callable, demo:v1 or demo:v2.",
        public_url("//" + endpoint)[2:],
    )


def place_of(url: str) -> str:
    """The form of a URL in which `addresses` are searched."""
    return _URL.sub("", url, count=1).partition("?")[0].rstrip("/").lower()


def _recognised(place: str) -> str:
    """The protocol whose `addresses` match earliest, so that a vendor's host outranks another's path."""
    matches = []
    for name in plugins("protocols"):
        # Another package's broken protocol is reported to those who ask for it.
        with suppress(InputError):
            # Not inherited: a protocol built on Anthropic's has no claim to Anthropic's host.
            pattern = vars(load(name)).get("addresses")
            if pattern and (match := re.search(pattern, place)):
                matches.append((match.start(), name))
    return min(matches)[1] if matches else "openai"


def load(name: str) -> Callable[[Connection, Context], Agent]:
    try:
        protocol: Callable[[Connection, Context], Agent] = plugins("protocols")[name].load()
    except Exception as error:
        raise InputError("The protocol {name!r} could not be loaded: {error}", name, error) from error
    return protocol
