"""A server's jobs run in a process of their own, so that the API outlives whatever a job does to it."""

import faulthandler
import logging
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

#: Native code that holds the interpreter for this long ends the process, and so frees its locks.
_FROZEN_SECONDS = 30
_STOP_SECONDS = 20
_CHECK_SECONDS = 0.5

#: Runs jobs for as long as it is given wake-ups, which say that one was queued.
Work = Callable[[Iterator[bytes]], None]


@contextmanager
def in_child(work: Work) -> Iterator[Callable[[], None]]:
    """Gives the function that wakes the child. A child that ends is replaced."""
    child, wanted, stopping = _start(work), threading.Event(), threading.Event()

    def supervise() -> None:
        nonlocal child
        while not stopping.is_set():
            if wanted.wait(_CHECK_SECONDS):
                wanted.clear()
                _send(child, b"\n")
            if child.poll() is not None and not stopping.is_set():
                logging.getLogger("turnproof.server").warning(
                    "The process that runs jobs ended with code %s. Starting another.", child.returncode
                )
                child = _start(work)

    supervisor = threading.Thread(target=supervise, daemon=True)
    supervisor.start()
    try:
        yield wanted.set
    finally:
        stopping.set()
        supervisor.join(_STOP_SECONDS)
        child.terminate()
        with suppress(subprocess.TimeoutExpired):
            child.wait(_STOP_SECONDS)
        child.kill()


def _start(work: Work) -> "subprocess.Popen[bytes]":
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        bufsize=0,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        # Ctrl-C reaches only the server, which stops its child in turn.
        start_new_session=True,
    )
    # Not among the arguments, where other users would see the database's password.
    _send(child, pickle.dumps(work))
    return child


def _send(child: "subprocess.Popen[bytes]", data: bytes) -> None:
    assert child.stdin
    with suppress(OSError):
        child.stdin.write(data)


def _wake_ups() -> Iterator[bytes]:
    yield from sys.stdin.buffer
    # The pipe closes when the server is killed. The next one takes these jobs over at once.
    os._exit(0)


def _end_if_frozen() -> None:
    while True:
        faulthandler.dump_traceback_later(_FROZEN_SECONDS, exit=True)
        time.sleep(1)


if __name__ == "__main__":
    threading.Thread(target=_end_if_frozen, daemon=True).start()
    pickle.load(sys.stdin.buffer)(_wake_ups())
