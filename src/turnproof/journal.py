"""Finished work, written down as it ends, so that `--resume` asks only for the rest."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO
from pathlib import Path
from typing import Any

import orjson
from filelock import FileLock, Timeout

from turnproof.errors import InputError


class Journal:
    def __init__(self, file: FileIO, earlier: dict[str, Any]) -> None:
        self._file = file
        #: What the interrupted run had finished, by key.
        self.earlier = earlier
        self.finished = False

    def add(self, key: str, value: Any) -> None:
        # Unbuffered, so that a killed process has lost nothing.
        line = memoryview(orjson.dumps([key, value], option=orjson.OPT_APPEND_NEWLINE))
        while line:
            line = line[self._file.write(line) :]

    def finish(self) -> None:
        """Nothing is left to ask, so the journal goes: a later `--resume` must not serve old answers."""
        self.finished = True


@contextmanager
def open_journal(path: Path, identity: Any, *, resume: bool) -> Iterator[Journal]:
    """`identity` is JSON of all that shapes the answers; a run resumes only with the same."""
    digest = hashlib.sha256(orjson.dumps(identity, option=orjson.OPT_SORT_KEYS)).hexdigest()
    header = f'"{digest}"\n'.encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    with _alone(path):
        earlier, size = _read(path, header) if resume and path.exists() else ({}, 0)
        with FileIO(path, "a") as file:
            file.truncate(size)
            if not size:
                file.write(header)
            journal = Journal(file, earlier)
            yield journal
        if journal.finished:
            path.unlink()


@contextmanager
def _alone(path: Path) -> Iterator[None]:
    lock = FileLock(path.with_name(f".{path.name}.lock"), blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"Another run is writing to {path.parent}. Give this one its own --out.") from None
    try:
        yield
    finally:
        lock.release()


def _read(path: Path, header: bytes) -> tuple[dict[str, Any], int]:
    """The entries, and the size of the file without a last line that a crash cut short."""
    entries: dict[str, Any] = {}
    with path.open("rb") as file:
        first = file.readline()
        if not first.endswith(b"\n"):
            return {}, 0
        if first != header:
            raise InputError(
                f"{path} is from a run with other inputs or settings. "
                "Repeat that run's command with --resume, or start again without --resume."
            )
        size = len(first)
        for line in file:
            try:
                key, value = orjson.loads(line)
            except ValueError:
                break
            if not line.endswith(b"\n"):
                break
            entries[key] = value
            size += len(line)
    return entries, size
