"""Reading a log in any format."""

import gc
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from turnproof.decoding import read_bytes
from turnproof.dialog import Dialog
from turnproof.errors import InputError
from turnproof.limits import MAX_FILE_BYTES
from turnproof.logs.source import Format, Source
from turnproof.messages import joined, msg
from turnproof.wire.values import Malformed, shown

# Native goes first, so that it loads nothing else. These would also claim other formats' files, so go last.
_LOOSE = ("responses", "anthropic", "openai", "table")
_ALIASES = {"csv": "table", "tsv": "table", "xlsx": "table", "opentelemetry": "otel", "otlp": "otel"}


@dataclass(frozen=True)
class Log:
    dialogs: list[Dialog]
    format: str
    #: What could not be carried over, as sentences for the user.
    notes: list[str]


@cache
def _formats() -> dict[str, EntryPoint]:
    def rank(point: EntryPoint) -> tuple[int, str]:
        return {"native": -2, **{name: i for i, name in enumerate(_LOOSE)}}.get(point.name, -1), point.name

    return {point.name: point for point in sorted(entry_points(group="turnproof.formats"), key=rank)}


def format_names() -> list[str]:
    return list(_formats())


def _choose_format(source: Source, wanted: str | None = None) -> str:
    known = ", ".join(format_names())
    if wanted:
        name = _ALIASES.get(wanted.lower(), wanted.lower())
        if name not in _formats():
            raise InputError("--format: unknown format {wanted}. Choose from {known}.", shown(wanted), known)
        return name
    if source.columns:
        # `compare` reads a table and a native log with the same options.
        if not _formats()["native"].load().recognises(source):
            return "table"
        source.remarks.append(msg("A native log has no columns, so --columns was not applied."))
    for name, point in _formats().items():
        if point.load().recognises(source):
            return name
    raise InputError(
        "{name}, line 1: the log's format is not recognised. Known formats: {known}.", source.name, known
    )


def with_unique_ids(dialogs: list[Dialog]) -> list[Dialog]:
    """Data sets merged from several sources repeat their ids."""
    taken: Counter[str] = Counter()
    unique = []
    for dialog in dialogs:
        name = dialog.id
        while taken[name]:
            taken[dialog.id] += 1
            name = f"{dialog.id}#{taken[dialog.id]}"
        taken[name] = 1
        unique.append(dialog if name == dialog.id else replace(dialog, id=name))
    return unique


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A log makes no garbage cycles, and the collector would scan its messages again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def parse_log(
    data: bytes,
    name: str,
    *,
    format: str | None = None,
    columns: str | None = None,
    roles: str | None = None,
    max_bytes: int = MAX_FILE_BYTES,
) -> Log:
    """Read a log from memory. `name` is only for messages; `max_bytes` also limits the unpacked size."""
    source = Source(data, name, columns, roles, max_bytes)
    with source.reading(), _collector_paused():
        if not source.is_workbook and (not source.text or source.text.isspace()):
            raise Malformed("the file is empty")
        if source.is_json and not format and not source.sample:
            raise Malformed("the file is empty")
        chosen = _choose_format(source, format)
        reader: Format = _formats()[chosen].load()
        try:
            dialogs = list(reader.read(source))
        except (AttributeError, LookupError, TypeError) as error:
            # Other tools' files nest deeply, and any level may be of another shape than documented.
            raise Malformed(
                "not laid out as the {chosen} format expects ({error!r})", chosen, error
            ) from error
    if not dialogs:
        raise InputError(
            joined(" ", [msg("{name}: no dialogs found, read as {chosen}.", name, chosen), *source.notes])
        )
    return Log(source.roles.score_stand_ins(with_unique_ids(dialogs)), chosen, source.notes)


def read_log(
    path: str | Path, *, format: str | None = None, columns: str | None = None, roles: str | None = None
) -> Log:
    return parse_log(read_bytes(path), str(path), format=format, columns=columns, roles=roles)


def read_dialogs(path: str | Path, **options: str | None) -> list[Dialog]:
    return read_log(path, **options).dialogs
