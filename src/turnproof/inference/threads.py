"""How many cores the process may really use, and the one pool that keeps them busy."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

from turnproof.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count(root: Path = Path("/")) -> int:
    """TURNPROOF_THREADS, or else the lower of the CPU affinity and the container's CPU quota."""
    if chosen := os.environ.get("TURNPROOF_THREADS", "").strip():
        if not chosen.isdecimal() or int(chosen) < 1:
            raise InputError("TURNPROOF_THREADS must be a whole number from 1 up, not {chosen!r}.", chosen)
        return int(chosen)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *_quotas(root)])


def _quotas(root: Path) -> Iterator[int]:
    """The CPU limits of this process's control group and of each group above it."""
    try:
        memberships = (root / "proc/self/cgroup").read_text().splitlines()
    except OSError:
        return
    for membership in memberships:
        _, controllers, group = membership.split(":", 2)
        if not controllers:
            mount, names = "sys/fs/cgroup", ["cpu.max"]
        elif "cpu" in controllers.split(","):  # cgroup v1
            mount, names = "sys/fs/cgroup/cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        own = Path(group.lstrip("/"))
        for level in (own, *own.parents):
            with suppress(OSError):
                quota, period = " ".join((root / mount / level / name).read_text() for name in names).split()
                if quota.isdecimal():  # no limit is written as "max" or -1
                    yield math.ceil(int(quota) / int(period))


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    # Keyed by process, since a forked child inherits the pool but none of its threads.
    return ThreadPoolExecutor(thread_count(), thread_name_prefix="turnproof-model")


def in_parallel(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Map over the shared pool. `function` must not call this in turn."""
    return list(_pool(os.getpid()).map(function, items))


def side_by_side(first: Callable[[], Item], second: Callable[[], Result]) -> tuple[Item, Result]:
    """Run `first` in the pool while this thread runs `second`, which may use the pool too."""
    started = _pool(os.getpid()).submit(first)
    result = second()
    return started.result(), result
