"""A suite on disk, whose examples may be logs in any format."""

from pathlib import Path

from turnproof.logs import read_dialogs
from turnproof.suite import Suite, read_suite


def load_suite(path: Path | str) -> Suite:
    """The files that it names are relative to it."""
    return read_suite(Path(path), lambda name: read_dialogs(Path(path).parent / name))
