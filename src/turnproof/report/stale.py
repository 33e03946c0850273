"""What the last run left in a folder of reports."""

from contextlib import suppress
from pathlib import Path

#: The files that CI publishes, and what shows that they are ours.
_VERDICTS = {"summary.md": b"## Turnproof: ", "junit.xml": b'<testsuites name="turnproof.'}


def withdraw_verdict(out: Path) -> None:
    """Before anything can fail, or the last run's verdict would be published as this one's.

    The other reports stay until the run has started, so that a mistyped option costs nothing.
    """
    for name, mark in _VERDICTS.items():
        with suppress(FileNotFoundError, NotADirectoryError, IsADirectoryError):
            with (out / name).open("rb") as file:
                is_ours = mark in file.read(100)
            if is_ours:
                (out / name).unlink()
