"""Scores kept between runs in one SQLite file. A cache that fails costs time, never a result."""

import hashlib
import json
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from platformdirs import user_cache_path

from turnproof.version import __version__

Item = TypeVar("Item", str, tuple[str, str])

MAX_BYTES = 512 * 2**20
_ITEMS_A_STEP = 1000  # an interrupted run keeps its finished steps, and memory stays flat
_LOCK_WAIT_SECONDS = 5
# After any other fault the file counts as damaged and is begun afresh.
_PASSING_FAULTS = ("SQLITE_BUSY", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN")


def cached(
    signature: str,
    items: Sequence[Item],
    compute: Callable[[list[Item]], Sequence[bytes]],
    *,
    enabled: bool,
) -> list[bytes]:
    """Return a value for each item, computing each distinct one that is not stored.

    `signature` names everything besides the item that the value depends on.
    """
    distinct = list(dict.fromkeys(items))
    values: dict[Item, bytes] = {}
    for start in range(0, len(distinct), _ITEMS_A_STEP):
        keys = {item: _key(signature, item) for item in distinct[start : start + _ITEMS_A_STEP]}
        stored = _read(list(keys.values())) if enabled else {}
        if missing := [item for item, key in keys.items() if key not in stored]:
            fresh = {keys[item]: value for item, value in zip(missing, compute(missing), strict=True)}
            if enabled:
                _write(fresh)
            stored |= fresh
        values |= {item: stored[key] for item, key in keys.items()}
    return [values[item] for item in items]


def cache_file() -> Path:
    folder = os.environ.get("TURNPROOF_SCORE_CACHE") or user_cache_path("turnproof")
    return Path(folder).expanduser() / "scores.sqlite"


def _key(signature: str, item: object) -> bytes:
    return hashlib.blake2b(json.dumps([__version__, signature, item]).encode(), digest_size=16).digest()


def _read(keys: list[bytes]) -> dict[bytes, bytes]:
    query = (
        f"SELECT key, CAST(value AS BLOB), checksum FROM scores WHERE key IN ({','.join('?' * len(keys))})"
    )
    rows = []
    with _surviving_faults(), _opened() as database:
        rows = database.execute(query, keys).fetchall()
    # SQLite notices damage to its own structure, but not to the values.
    return {key: value for key, value, checksum in rows if value and zlib.crc32(key + value) == checksum}


def _write(values: dict[bytes, bytes]) -> None:
    rows = [(key, value, zlib.crc32(key + value)) for key, value in values.items()]
    with _surviving_faults(), _opened() as database, database:
        database.executemany("INSERT OR REPLACE INTO scores VALUES (?, ?, ?)", rows)
        while _bytes_used(database) > MAX_BYTES and _drop_oldest(database):
            pass


def _bytes_used(database: sqlite3.Connection) -> int:
    pages, free, size = (
        int(database.execute(f"PRAGMA {name}").fetchone()[0])
        for name in ("page_count", "freelist_count", "page_size")
    )
    return (pages - free) * size


def _drop_oldest(database: sqlite3.Connection) -> int:
    oldest = "SELECT rowid FROM scores ORDER BY rowid LIMIT ?"
    return database.execute(f"DELETE FROM scores WHERE rowid IN ({oldest})", [_ITEMS_A_STEP]).rowcount


@contextmanager
def _opened() -> Iterator[sqlite3.Connection]:
    path = cache_file()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # embeddings give away much of their text
    with closing(sqlite3.connect(path, timeout=_LOCK_WAIT_SECONDS)) as database:
        database.executescript(
            """PRAGMA page_size = 16384;
            PRAGMA synchronous = OFF;
            CREATE TABLE IF NOT EXISTS scores (key BLOB PRIMARY KEY, value BLOB, checksum INTEGER);"""
        )
        yield database


@contextmanager
def _surviving_faults() -> Iterator[None]:
    try:
        yield
    except OSError:
        pass
    except (sqlite3.Error, UnicodeDecodeError) as error:  # SQLite may quote damaged bytes in its message
        if not getattr(error, "sqlite_errorname", "").startswith(_PASSING_FAULTS):
            with suppress(OSError):
                cache_file().unlink()
