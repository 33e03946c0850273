"""The addresses that no process of a server connects to, whoever asks."""

import errno
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Any

from yarl import URL

from turnproof.errors import InputError
from turnproof.messages import msg

Network = IPv4Network | IPv6Network

#: Where clouds hand out a machine's credentials: the link-local ranges, and AWS's address for IPv6.
_ALWAYS_REFUSED = tuple(map(ip_network, ("169.254.0.0/16", "fe80::/10", "fd00:ec2::254")))
#: IPv6 addresses that end in the IPv4 address which they lead to: mapped ones, and those of NAT64.
_HOLDS_IPV4 = tuple(map(ip_network, ("::ffff:0:0/96", "64:ff9b::/96")))


@dataclass(frozen=True)
class AddressRule:
    refused: Sequence[Network] = ()
    #: Exceptions, also to what is always refused.
    allowed: Sequence[Network] = ()

    @classmethod
    def of(cls, refused: Sequence[str], allowed: Sequence[str]) -> "AddressRule":
        try:
            return cls([*map(ip_network, refused)], [*map(ip_network, allowed)])
        except ValueError as error:
            raise InputError("Give an IP address, or a range such as 10.0.0.0/8: {error}.", error) from None

    def refusal(self, host: str) -> str | None:
        """Why `host` is refused, if it is an IP address. A name is not looked up."""
        address = _numeric(host)
        if not address or any(address in network for network in self.allowed):
            return None
        if not any(address in network for network in (*_ALWAYS_REFUSED, *self.refused)):
            return None
        return msg(
            "This server does not connect to {address}. Its operator can allow it with --allow-address.",
            str(address),
        )

    def refusal_in(self, url: str) -> str | None:
        """The same for the host of a URL, which may follow a protocol's name."""
        with suppress(ValueError):
            return self.refusal(URL("http://" + url.strip().partition("://")[2]).host or "")
        return None

    def enforce(self) -> None:
        """For every socket of this process from now on, whichever library opens it.

        A name is resolved by then, so it cannot give one address to the check and another to the socket.
        """

        def check(event: str, arguments: tuple[Any, ...]) -> None:
            connects = event == "socket.connect" and isinstance(arguments[1], tuple)
            if connects and (refusal := self.refusal(arguments[1][0])):
                raise PermissionError(errno.EACCES, refusal)

        sys.addaudithook(check)


def _numeric(host: str) -> IPv4Address | IPv6Address | None:
    """In any spelling that the system takes, such as one number in place of four."""
    try:
        found = socket.getaddrinfo(host.partition("%")[0], None, flags=socket.AI_NUMERICHOST)
    except (OSError, ValueError):
        return None
    address = ip_address(found[0][4][0])
    return ip_address(address.packed[-4:]) if any(address in each for each in _HOLDS_IPV4) else address
