"""Routes that talk to an agent or a model have an event loop and threads apart from the API's."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")
Route = Callable[P, Coroutine[Any, Any, T]]


def aside(route: Route[P, T]) -> Route[P, T]:
    """A slow pattern, a stalled MCP server or a handler that blocks then holds up no other kind of call."""

    @wraps(route)
    async def moved(*args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(route(*args, **kwargs), _loop()))

    return moved


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
