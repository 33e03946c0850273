"""A rule-based order-support agent, so that Turnproof can be tried with no key and no server."""

from functools import partial

from turnproof.agents.protocol import Context, Reply, Request
from turnproof.connection import Connection, public_url
from turnproof.errors import InputError


class DemoAgent:
    """Calls the tools that a request defines. With none defined, it runs its own on a built-in order book."""

    keeps_history = False

    def __init__(self, connection: Connection, context: Context) -> None:
        # Every protocol is loaded to recognise a URL, so the rest of the demo waits until it is asked for.
        from turnproof.demo.releases import RELEASES, answer

        if context.address not in RELEASES:
            raise InputError(
                "There is no agent {endpoint}. Use demo:v1 or demo:v2.", public_url(connection.endpoint)
            )
        self._answer = partial(answer, release=RELEASES[context.address])

    async def reply(self, request: Request) -> Reply:
        return Reply(self._answer(request))
