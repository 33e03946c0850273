"""Finished work, written down as it ends, so that `--resume` asks only for the rest.

SQLite gives what a journal needs: a write that a kill cuts short is undone, and a second run is locked out.
"""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import orjson

from turnproof.errors import InputError, ServiceError, TurnproofError

FILE_NAME = ".journal.sqlite"

# With no index on `key`, an entry writes one page and not two. Of equal keys the last one counts.
# Small pages put off the checkpoints, which wait for the disk. An empty journal is not worth that wait.
_SETUP = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA synchronous = OFF;
PRAGMA page_size = 1024;
PRAGMA journal_mode = WAL;
PRAGMA wal_autocheckpoint = 4000;
CREATE TABLE IF NOT EXISTS entries (key TEXT, value BLOB, run TEXT);
PRAGMA synchronous = NORMAL;
"""

_closed_together: ContextVar[dict[Path, bool]] = ContextVar("closed_together")


class Journal:
    def __init__(self, database: sqlite3.Connection, run: str) -> None:
        self._database, self._run = database, run
        #: What the interrupted run had finished, by key.
        self.earlier: dict[str, Any] = {}
        self.finished = False
        self.reread()

    def reread(self) -> None:
        """Count this run's own entries as earlier ones too."""
        rows = self._database.execute("SELECT key, value FROM entries ORDER BY rowid")
        self.earlier = {key: orjson.loads(value) for key, value in rows}

    def add(self, key: str, value: Any) -> None:
        self._database.execute("REPLACE INTO entries VALUES (?, ?, ?)", (key, orjson.dumps(value), self._run))

    def finish(self) -> None:
        """Nothing is left to ask, so the journal goes: a later `--resume` must not serve old answers."""
        self.finished = True
        self._database.execute("PRAGMA synchronous = OFF")


def _connect(path: Path | str) -> sqlite3.Connection:
    # Where a loop is already running, as in a notebook, the work is done on another thread.
    return sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)


@contextmanager
def journal_in_memory() -> Iterator[Journal]:
    with closing(_connect(":memory:")) as database:
        database.executescript(_SETUP)
        yield Journal(database, "")


def journal_beside(path: Path) -> Path:
    """For a run that writes one file, not a folder."""
    return path.with_name(f".{path.name}{FILE_NAME}")


@contextmanager
def open_journal(path: Path, identity: Any, *, resume: bool) -> Iterator[Journal]:
    """`identity` is JSON of all that shapes the answers; a run resumes only with the same."""
    run = hashlib.sha256(orjson.dumps(identity, option=orjson.OPT_SORT_KEYS)).hexdigest()[:16]
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(_connect(path)) as database:
            database.executescript(_SETUP)
            if not resume:
                database.execute("DELETE FROM entries")
            elif database.execute("SELECT 1 FROM entries WHERE run != ?", (run,)).fetchone():
                raise InputError(
                    "The interrupted run in {folder} had other inputs or settings. "
                    "Repeat its command with --resume, or start again without --resume.",
                    path.parent,
                )
            journal = Journal(database, run)
            try:
                yield journal
            except ServiceError as error:
                if not database.execute("SELECT 1 FROM entries").fetchone():
                    raise
                raise ServiceError(
                    "{error} What was finished is kept: add --resume to go on.", error
                ) from None
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", None) == "SQLITE_BUSY":
            raise InputError(
                "Another run is writing to {folder}. Give this one its own --out.", path.parent
            ) from None
        raise TurnproofError(
            "Cannot write {path}: {error}. If the disk is full, free some space and add --resume.",
            path,
            error,
        ) from None
    if (others := _closed_together.get(None)) is not None:
        others[path] = journal.finished
    elif journal.finished:
        path.unlink()


@contextmanager
def finishing_together() -> Iterator[None]:
    """Journals stay until all are finished, or resuming one part would pay for the others again."""
    closed: dict[Path, bool] = {}
    token = _closed_together.set(closed)
    try:
        yield
    finally:
        _closed_together.reset(token)
    if all(closed.values()):
        for path in closed:
            path.unlink()
