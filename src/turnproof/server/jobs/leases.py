"""Connections that outlive one job or request, and close after a while without use."""

import asyncio
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass
class _Lease(Generic[T]):
    value: T
    resources: AsyncExitStack
    holders: int = 0
    expiry: asyncio.Task[None] | None = field(default=None)


class Leases(Generic[T]):
    """For one event loop."""

    def __init__(self, idle_seconds: float) -> None:
        self._idle_seconds = idle_seconds
        self._leases: dict[Hashable, _Lease[T]] = {}
        self._opening = asyncio.Lock()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._leases

    @asynccontextmanager
    async def hold(
        self, key: Hashable, opener: Callable[[], AbstractAsyncContextManager[T]]
    ) -> AsyncIterator[T]:
        async with self._opening:
            if key not in self._leases:
                resources = AsyncExitStack()
                self._leases[key] = _Lease(await resources.enter_async_context(opener()), resources)
            lease = self._leases[key]
            lease.holders += 1
            if lease.expiry:
                lease.expiry.cancel()
        try:
            yield lease.value
        finally:
            lease.holders -= 1
            if not lease.holders:
                lease.expiry = asyncio.create_task(self._expire(key, lease))

    async def _expire(self, key: Hashable, lease: _Lease[T]) -> None:
        """Cancelled by a new holder, which keeps the lease, or by the loop's end, which closes it."""
        try:
            await asyncio.sleep(self._idle_seconds)
        finally:
            if lease.expiry is asyncio.current_task() and not lease.holders:
                del self._leases[key]
                await lease.resources.aclose()
