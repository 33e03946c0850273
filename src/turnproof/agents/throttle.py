"""A limit on requests in flight that falls when the server says "too many" and then recovers."""

import asyncio
from collections import deque

# While refusals are recent, one more slot is tried per ten answers; after a calm stretch, one per answer.
_CAUTIOUS_STEP = 0.1
_CALM_ANSWERS = 20


class Throttle:
    def __init__(self, concurrency: int) -> None:
        self._ceiling = concurrency
        self._limit = float(concurrency)
        self._held = 0
        self._calm = 0
        self._waiting: deque[asyncio.Future[None]] = deque()

    async def acquire(self, *, first: bool = False) -> None:
        if self._held < int(self._limit):
            self._held += 1
            return
        turn = asyncio.get_running_loop().create_future()
        (self._waiting.appendleft if first else self._waiting.append)(turn)
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.release()
            raise

    def release(self) -> None:
        self._held -= 1
        while self._waiting and self._held < int(self._limit):
            turn = self._waiting.popleft()
            if not turn.done():
                self._held += 1
                turn.set_result(None)

    def slow_down(self) -> None:
        """Each refusal costs a slot, so a burst leaves as many as the server did take."""
        self._calm = 0
        self._limit = max(1, min(int(self._limit), self._held) - 1)

    def speed_up(self) -> None:
        self._calm += 1
        step = 1 if self._calm > _CALM_ANSWERS else _CAUTIOUS_STEP
        self._limit = min(self._ceiling, self._limit + step)
