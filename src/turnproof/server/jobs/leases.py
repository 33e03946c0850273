"""Connections that outlive one job or request, and close after a while without use."""

import asyncio
import contextvars
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass
class _Lease(Generic[T]):
    value: asyncio.Future[T]
    keeper: asyncio.Task[None]
    holders: int = 0
    used: bool = False


class Leases(Generic[T]):
    """For one event loop, whose end closes them all."""

    def __init__(self, idle_seconds: float) -> None:
        self._idle_seconds = idle_seconds
        self._leases: dict[Hashable, _Lease[T]] = {}

    @asynccontextmanager
    async def hold(
        self, key: Hashable, opener: Callable[[], AbstractAsyncContextManager[T]]
    ) -> AsyncIterator[T]:
        if key not in self._leases:
            # A context of its own, or DBOS would count the keeper as part of the job that came first.
            keeper = asyncio.create_task(self._keep(key, opener), context=contextvars.Context())
            self._leases[key] = _Lease(asyncio.Future(), keeper)
        lease = self._leases[key]
        lease.holders += 1
        try:
            yield await asyncio.shield(lease.value)
        finally:
            lease.holders -= 1
            lease.used = True

    async def _keep(self, key: Hashable, opener: Callable[[], AbstractAsyncContextManager[T]]) -> None:
        lease = self._leases[key]
        async with AsyncExitStack() as resources:
            try:
                lease.value.set_result(await resources.enter_async_context(opener()))
                while lease.holders or lease.used:
                    lease.used = False
                    await asyncio.sleep(self._idle_seconds)
            except Exception as error:
                lease.value.set_exception(error)
            finally:
                del self._leases[key]
