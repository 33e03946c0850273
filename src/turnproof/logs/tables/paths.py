"""Paths such as `request.messages[-1].content`, and the rows that records with nested values unfold to."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

from turnproof.logs.source import Source
from turnproof.logs.tables.grid import Grid, Row, grid_of, is_blank
from turnproof.logs.tables.headers import HEADERS, TEXTS, header_name
from turnproof.logs.tables.workbook import column_index
from turnproof.messages import msg
from turnproof.wire.items import in_native_terms
from turnproof.wire.roles import plain
from turnproof.wire.values import Json, Malformed, as_list, as_object, as_text, parse_json, unquoted

_EACH = re.compile(r"\[\*?\]\.?")
_PATH = re.compile(r"[.\[|]")
_ID_HEADERS = (*HEADERS["dialog_id"][0], *HEADERS["dialog_id"][1])
_ROLE_HEADERS = frozenset(sum(HEADERS["role"], ()))


def decoded(value: Any) -> Any:
    """What a cell holds as JSON, or as pandas prints a list or a dictionary."""
    value = unquoted(value)
    if isinstance(value, str) and value.startswith(("[{'", "{'")):
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError, Malformed):
            return parse_json(as_text(ast.literal_eval(value)))
    return value


@lru_cache
def _steps(path: str) -> list[list[str]]:
    choices = filter(None, (choice.strip().removeprefix("$") for choice in path.split("|")))
    return [re.findall(r'[^.\[\]"]+', choice) for choice in choices]


def at(record: Any, path: str) -> Any:
    """The value at the first of `a.b|c` that has one. Unlike JMESPath, it goes on into JSON that is text."""
    if isinstance(record, dict) and path in record:
        return record[path]
    for steps in _steps(path):
        value = record
        for step in steps:
            value = decoded(value)
            if isinstance(value, list) and re.fullmatch(r"-?[0-9]{1,9}", step):
                value = value[int(step)] if -len(value) <= int(step) < len(value) else None
            else:
                value = value.get(step) if isinstance(value, dict) else None
        if not is_blank(value) and value not in ({}, []):
            return value
    return None


def column_named(column: str, header: Sequence[str]) -> str | None:
    """By its header, or else by letter or number."""
    alike = [key for key in header if header_name(key) == header_name(column)]
    if column in header or alike:
        return column if column in header else alike[0]
    index = -1
    if re.fullmatch("[A-Za-z]{1,2}|[0-9]{1,4}", column):
        index = int(column) - 1 if column.isdecimal() else column_index(column)
    return header[index] if 0 <= index < len(header) else None


def _is_message(value: Any, source: Source) -> bool:
    if not isinstance(value, dict):
        return False
    with source.counting_apart():
        fields = {header_name(name): each for name, each in in_native_terms(value, source).items()}
    has_text = not fields.keys().isdisjoint(HEADERS["content"][0])
    is_pair = all(not fields.keys().isdisjoint(sum(HEADERS[side], ())) for side in ("question", "answer"))
    return is_pair or (has_text and not fields.keys().isdisjoint(_ROLE_HEADERS - {"type", "name", "source"}))


def nest_of(grid: Grid, source: Source) -> str | None:
    """The column that holds a message or a list of them, where no other holds an answer or a role."""
    names = set(map(header_name, grid.header))
    asks, answers = (not names.isdisjoint(sum(HEADERS[side], ())) for side in ("question", "answer"))
    if (asks and answers) or not names.isdisjoint(HEADERS["answer"][0] + HEADERS["operator"][0]):
        return None
    if not names.isdisjoint(_ROLE_HEADERS) and not names.isdisjoint(HEADERS["content"][0]):
        return None
    for _, row in grid.sample(source)[:20]:
        cells = {key: decoded(cell) for key, cell in row.items()}
        inner = {
            f"{k}.{name}": each for k, v in cells.items() if isinstance(v, dict) for name, each in v.items()
        }
        for path, value in (cells | inner).items():
            if any(_is_message(each, source) for each in (value[:5] if isinstance(value, list) else [value])):
                return path
    return None


def unfolded(grid: Grid, given: Mapping[str, str], source: Source) -> tuple[Grid, dict[str, str]]:
    """A row for each nested message and a column for each path; and `given` in terms of those columns."""
    columns, nest = dict(given), given.get("messages")
    for field, path in given.items():
        if each := [*_EACH.finditer(path)]:  # comments[].body is messages=comments,content=body
            nest, columns[field] = nest or path[: each[-1].start()], path[each[-1].end() :]
    columns.pop("messages", None)
    texts = (columns[field] for field in TEXTS if field in columns)
    if not nest and not any(_is_in(grid, path) for path in texts):
        nest = nest_of(grid, source)
    if nest:
        nest = _key_or_path(nest, grid)
        own_id = _key_or_path(columns.pop("dialog_id", ""), grid)
        own_id = own_id or _id_column(key for key in grid.header if key not in _roots(nest))
        grid = grid_of(partial(_message_rows, grid, nest, own_id, [*columns.values()], source), source)
        columns["dialog_id"] = "dialog_id"
    paths = {field: path for field, path in columns.items() if _is_path(path, grid)}
    return (grid_of(partial(_path_rows, grid, paths), source) if paths else grid), columns


def _is_path(text: str, grid: Grid) -> bool:
    """A header may have dots of its own, as "No." has."""
    return bool(_PATH.search(text)) and plain(text) not in map(plain, grid.header)


def _key_or_path(path: str, grid: Grid) -> str:
    return path if _is_path(path, grid) or not path else column_named(path, grid.header) or path


def _is_in(grid: Grid, path: str) -> bool:
    return any(column_named(name, grid.header) for name in (path, *_roots(path)))


def _roots(path: str) -> set[str]:
    return {steps[0] for steps in _steps(path) if steps}


def _id_column(header: Iterable[str]) -> str:
    keys = {header_name(key): key for key in header}
    return next((keys[name] for name in _ID_HEADERS if name in keys), "")


def _path_rows(grid: Grid, paths: Mapping[str, str]) -> Iterator[Row]:
    # What held a text would otherwise stay beside it as metadata, whole.
    used = {root for field, path in paths.items() if field in TEXTS for root in _roots(path)}
    for line, row in grid.rows():
        found = {path: value for path in paths.values() if (value := at(row, path)) is not None}
        yield line, {key: cell for key, cell in row.items() if key not in used} | found


def _listed(value: Any) -> list[Any]:
    """One message, a list of them, or an object that holds each under its id."""
    if isinstance(value, dict):
        return list(value.values()) if all(isinstance(each, dict) for each in value.values()) else [value]
    return as_list(value, "messages")


def _holders(record: Json, nest: str) -> Iterator[tuple[Json, str]]:
    """With `chats[].messages`, each chat is a dialog."""
    outer, *inner = _EACH.split(nest, maxsplit=1)
    if inner and inner[0]:
        for holder in _listed(decoded(at(record, outer))):
            yield from _holders(as_object(holder, outer), inner[0])
    else:
        yield record, outer


def _message_rows(grid: Grid, nest: str, own_id: str, paths: list[str], source: Source) -> Iterator[Row]:
    """A path that finds nothing in a message is tried on its record, whose other fields are the dialog's."""
    holders = ((line, *held) for line, record in grid.rows() for held in _holders(record, nest))
    for number, (line, holder, path) in enumerate(holders, start=1):
        source.line, value = line, decoded(at(holder, path))
        if not (items := _listed(value)):
            source.leave_out(msg("records with no messages"))
        used = {own_id, path, *_roots(path)}
        rest = {key: cell for key, cell in holder.items() if key not in used and not is_blank(cell)}
        extra = rest if items == [value] else {"dialog_metadata": rest}
        for item in items:
            message = as_object(decoded(item), msg("a message"))
            row = extra | (message if paths else in_native_terms(message, source))
            row |= {path: at(holder, path) for path in paths if at(row, path) is None and at(holder, path)}
            ids = (at(holder, own_id), at(message, own_id or _id_column(message.keys() - {"id"})))
            usual_id = None if own_id else number
            yield line, row | {"dialog_id": next((each for each in ids if each is not None), usual_id)}
