"""Runs that take turns at one limit on requests, so that a slow minute or a busy server slows each alike."""

import asyncio
import heapq
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from contextvars import ContextVar
from itertools import count

#: What a request of the current task waits for. A run on its own waits for nothing.
its_turn: ContextVar[Callable[[], AbstractAsyncContextManager[None]]] = ContextVar(
    "its_turn", default=nullcontext
)


class Interleaving:
    """A free place goes to the run that has sent the fewest requests, so a fast one cannot get far ahead."""

    def __init__(self, places: int) -> None:
        self._free = places
        self._arrivals = count()
        self._waiting: list[tuple[int, int, asyncio.Future[None]]] = []

    def join(self) -> None:
        """From now on the requests of this task, and of those that it starts, are one run's."""
        sent = count()
        its_turn.set(lambda: self._place(next(sent)))

    @asynccontextmanager
    async def _place(self, number: int) -> AsyncIterator[None]:
        loop = asyncio.get_running_loop()
        granted = loop.create_future()
        heapq.heappush(self._waiting, (number, next(self._arrivals), granted))
        # Not at once: the first run would take every place before the others have asked.
        loop.call_soon(self._hand_out)
        try:
            await granted
            yield
        finally:
            if not granted.cancelled():
                self._free += 1
                loop.call_soon(self._hand_out)

    def _hand_out(self) -> None:
        while self._free and self._waiting:
            *_, granted = heapq.heappop(self._waiting)
            if not granted.cancelled():
                self._free -= 1
                granted.set_result(None)
