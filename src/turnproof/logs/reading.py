"""Reading a log in any format."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import EntryPoint
from pathlib import Path
from typing import Any, Literal

from turnproof.decoding import read_bytes
from turnproof.dialog import Dialog
from turnproof.errors import InputError
from turnproof.limits import MAX_FILE_BYTES
from turnproof.logs.guard import flaw
from turnproof.logs.joined import REUSED_IDS, unique_names
from turnproof.logs.source import Format, Source
from turnproof.messages import joined, msg
from turnproof.plugins import plugins
from turnproof.wire.values import Malformed, shown

# Native goes first, so that it loads nothing else. These would also claim other formats' files, so go last.
_LOOSE = ("sharegpt", "responses", "anthropic", "openai", "table")
_ALIASES = {"csv": "table", "tsv": "table", "xlsx": "table", "opentelemetry": "otel", "otlp": "otel"}

#: Usually a native log is trusted, and questions need no answers. `import` is strict, or else off.
Guard = Literal["usual", "strict", "off"]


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

    return {point.name: point for point in sorted(plugins("formats").values(), key=rank)}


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
        from turnproof.logs.formats.table import names_payloads

        # `compare` reads a table and a native log with the same options.
        if _formats()["native"].load().recognises(source):
            source.remarks.append(msg("A native log has no columns, so --columns was not applied."))
        elif not names_payloads(source):
            return "table"
        else:  # a format that knows the file also knows which calls belong together
            own = (name for name in _formats() if name not in _LOOSE)
            return next((name for name in own if _formats()[name].load().recognises(source)), "table")
    for name, point in _formats().items():
        if point.load().recognises(source):
            return name
    raise InputError(
        "{name}, line 1: the log's format is not recognised. Known formats: {known}.", source.name, known
    )


def with_unique_ids(dialogs: list[Dialog]) -> list[Dialog]:
    """Data sets merged from several sources repeat their ids."""
    names = unique_names(dialog.id for dialog in dialogs)
    return [d if name == d.id else replace(d, id=name) for d, name in zip(dialogs, names, strict=True)]


def _check(log: Log, name: str, guard: Guard) -> Log:
    is_native = log.format == "native"
    is_trusted = guard == "off" or (guard == "usual" and is_native)
    if not is_trusted and (cause := flaw(log.dialogs, needs_answers=guard == "strict", is_native=is_native)):
        refusal = msg(
            "{name}, read as {format}, does not look like dialogs: {cause}. "
            "Check --columns and --roles. If the file is right, convert it with `turnproof import --as-is`.",
            name,
            log.format,
            cause,
        )
        raise InputError(joined(" ", [refusal, *log.notes]))
    return log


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
    guard: Guard = "usual",
    on_percent: Callable[[], object] | None = None,
) -> Log:
    """Read a log from memory. `name` is only for messages; `max_bytes` also limits the unpacked size."""
    source = Source(data, name, columns, roles, max_bytes, on_percent)
    with source.reading(), _collector_paused():
        is_blank = not source.is_workbook and not source.start.strip()
        if is_blank or (source.is_json and not format and not source.sample):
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
    source.reached(1, 1)
    if not dialogs:
        raise InputError(
            joined(" ", [msg("{name}: no dialogs found, read as {chosen}.", name, chosen), *source.notes])
        )
    if len({dialog.id for dialog in dialogs}) < len(dialogs):
        source.remarks.append(REUSED_IDS)
    dialogs = source.roles.score_stand_ins(with_unique_ids(dialogs))
    return _check(Log(dialogs, chosen, source.notes), name, guard)


def read_log(path: str | Path, **options: Any) -> Log:
    """Takes the options of `parse_log`."""
    return parse_log(read_bytes(path), str(path), **options)


def read_dialogs(path: str | Path, **options: Any) -> list[Dialog]:
    return read_log(path, **options).dialogs
