"""One child process that loads the models and does the scoring.

On a thread, scoring would hold the GIL against the event loop, delay requests and inflate the latency
that we report. `multiprocessing` is no use to a library: it would run the user's script a second time.
"""

import asyncio
import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from functools import cache
from queue import SimpleQueue
from typing import Any, TypeVar, cast

from turnproof.blocking import in_background
from turnproof.errors import ModelError, TurnproofError
from turnproof.messages import reader

T = TypeVar("T")

_one_at_a_time = threading.Lock()


async def call(function: Callable[..., T], *arguments: Any) -> T:
    """The result of a module-level function, run in the child, which starts with the first call."""
    return await asyncio.wrap_future(in_background(lambda: call_blocking(function, *arguments)))


def call_blocking(function: Callable[..., T], *arguments: Any) -> T:
    # Twice, so that the thread that listens in the child has nothing to import.
    request = pickle.dumps(pickle.dumps((function, arguments, reader.get())))
    with _one_at_a_time:
        child = _child(os.getpid())
        assert child.stdin
        assert child.stdout
        try:
            child.stdin.write(request)
            child.stdin.flush()
            result = pickle.load(child.stdout)
        except BaseException as error:
            # A reply left half read would be taken for the next call's.
            child.kill()
            _child.cache_clear()
            if not isinstance(error, EOFError | OSError | pickle.UnpicklingError):
                raise
            raise ModelError(
                "The scoring process ended with code {code}. It needs about 2 GB of memory.", child.wait()
            ) from None
    if isinstance(result, Exception):
        raise result
    return cast(T, result)


@cache
def _child(_parent: int) -> "subprocess.Popen[bytes]":
    """Kept by the parent's id, so that a forked process starts a child of its own."""
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
    )
    atexit.register(child.wait)
    atexit.register(child.kill)
    return child


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when to stop
    if hasattr(os, "nice"):
        os.nice(5)  # requests, whose latency is measured, go first
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what libraries print must not mix with the replies
    requests: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=[requests], daemon=True).start()
    while True:
        try:
            function, arguments, parents_reader = pickle.loads(requests.get())
            reader.set(parents_reader)  # a model's download is announced from here
            result = function(*arguments)
        except (TurnproofError, OSError) as error:
            result = error
        except Exception:
            result = ModelError("Scoring failed:\n{details}", traceback.format_exc())
        try:
            pickle.dump(result, replies)
            replies.flush()
        except BrokenPipeError:
            os._exit(0)


def _listen(requests: SimpleQueue[bytes]) -> None:
    """The pipe closes however the parent ends, a kill included, and then so does any work for it."""
    pipe = os.fdopen(0, "rb")
    try:
        while True:
            requests.put(pickle.load(pipe))
    finally:
        os._exit(0)


if __name__ == "__main__":
    _serve()
