"""Crossing between blocking code and the async core."""

import asyncio
import inspect
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextvars import copy_context
from typing import Any, TypeVar

T = TypeVar("T")


def in_background(work: Callable[[], T]) -> Future[T]:
    """Start `work` on a thread that, unlike an executor's, never holds up Ctrl-C or the exit."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=[run], daemon=True).start()
    return future


async def call_aside(function: Callable[[], Any]) -> Any:
    """A user's function, which may block, hang or be `async`."""

    def call() -> Any:
        try:
            return function()
        except StopIteration as error:  # a future cannot carry it, and would never end
            raise RuntimeError(repr(error)) from None

    result = await asyncio.wrap_future(in_background(call))
    return await result if inspect.isawaitable(result) else result


def run_blocking(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine to its end, also where a loop is already running, as in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _run_beside_the_loop(coroutine)
    results: list[T] = []

    # Returned from the task, a whole run's result would be turned into text when asyncio restores SIGINT.
    async def run() -> None:
        results.append(await coroutine)

    asyncio.run(run())
    return results[0]


def _run_beside_the_loop(coroutine: Coroutine[Any, Any, T]) -> T:
    runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    loop = runner.get_loop()
    task = loop.create_task(coroutine)

    def run() -> T:
        with runner:
            return loop.run_until_complete(task)

    try:
        return in_background(run).result()
    except KeyboardInterrupt:
        loop.call_soon_threadsafe(task.cancel)
        raise


async def together(*coroutines: Coroutine[Any, Any, Any]) -> None:
    """Run all; the first failure cancels the rest and is raised as itself, not in a group."""
    tasks = [asyncio.ensure_future(coroutine) for coroutine in coroutines]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
