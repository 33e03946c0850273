"""Ending a long run on Ctrl-C."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from turnproof.messages import tr

INTERRUPTED = 130


@contextmanager
def resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print(tr("\nInterrupted. What was finished is kept: add --resume to go on."), file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
