"""Agents that do their worst to the process that runs them. The message names a file of the test's."""

import ctypes
import os
import time
from pathlib import Path


def freeze(messages):
    """Holds the interpreter, as native code may, for as long as the file `frozen` is absent."""
    folder = Path(messages[-1]["content"])
    if not (folder / "frozen").exists():
        (folder / "frozen").write_text(str(os.getpid()))
        ctypes.PyDLL(None).sleep(600)
    return "I said so"


def crash(messages):
    (Path(messages[-1]["content"]) / str(os.getpid())).touch()
    os._exit(9)


async def block(messages):
    """Holds its event loop until the file is gone."""
    (flag := Path(messages[-1]["content"])).touch()
    while flag.exists():  # noqa: ASYNC240
        time.sleep(0.02)  # noqa: ASYNC251
    return "Done"
