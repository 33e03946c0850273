"""Loading that needs no GIL, which a second core can do while a run starts."""

import asyncio  # noqa: F401 - two threads that import one package by different modules can deadlock
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any


@contextmanager
def preloading(options: Mapping[str, Any]) -> Iterator[ThreadPoolExecutor]:
    """Half of aiohttp's import is reading the system's certificates. No user's code may run meanwhile."""
    endpoint = options.get("agent_endpoint", "")
    with ThreadPoolExecutor() as aside:
        if endpoint is None or "://" in str(endpoint):  # with None, a suite names it
            aside.submit(__import__, "aiohttp")
        yield aside
