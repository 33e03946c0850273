"""A table's rows as dialogs: a message a row, a question and its answer a row, or a call to a model a row."""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from turnproof.dialog import Dialog
from turnproof.logs.formats.chats import read_records
from turnproof.logs.formats.native import read_lines
from turnproof.logs.guard import is_payload
from turnproof.logs.source import Source
from turnproof.logs.tables.columns import Columns
from turnproof.logs.tables.grid import Grid, Row, is_blank
from turnproof.logs.tables.headers import given_columns, header_name
from turnproof.logs.tables.paths import column_named, decoded, unfolded
from turnproof.logs.tables.tidying import survey, tidied, without_totals
from turnproof.logs.times import Clock
from turnproof.messages import msg
from turnproof.wire.messages import OWN_FIELDS, RARE_FIELDS
from turnproof.wire.parts import is_text_in_parts
from turnproof.wire.values import Json, Malformed, as_text, unquoted

_ANSWER_FIELDS = ("also", "samples", "varies", "scored", "error", "is_error", "tool_calls")
_TIMES = ("timestamp", "date", "time")
#: For a channel or a status that every row repeats.
_held_once = lru_cache(maxsize=1000)(str)
_ROWS_IN_A_PACK = 200
_SUBSTANCE = ("tool_calls", "function_call", "error")


def read_table(source: Source, grid: Grid | None = None, usual: str = "") -> Iterable[Dialog]:
    """`usual` is a format's own mapping in place of `--columns`. A file may lack any part of it."""
    grid, named = unfolded(grid or source.grid, given_columns(source.columns or usual), source)
    if not grid.header:
        deque(grid.rows(), maxlen=0)  # to count why there are none
        return []
    if not source.columns:
        named = {field: key for field, key in named.items() if column_named(key, grid.header)}
    columns = Columns(grid, named, source)
    found = columns.found
    if (
        "role" in found
        and source.roles.lookup(header_name(found["role"]))
        and source.columns
        and grid.first_cells
    ):
        grid = _with_header_as_row(grid, found)
    source.stretch = 0, 40
    packs: deque[bytes] = deque()
    surveyed = survey(_packing(_records(grid, found, source), packs), source)
    source.stretch = 40, 100
    records = tidied(_unpacked(packs, source), surveyed, found, source)
    messages = _with_times(records, Clock(surveyed.days), source)
    if "question" not in found:
        return read_lines(_messages(messages, source), source)
    if any(_are_payloads(columns.values(found[side])) for side in ("question", "answer") if side in found):
        return read_records(map(_call, messages), source)
    if "dialog_id" not in found:
        source.remarks.append(
            msg("No column names the dialog, so each row is one (see --columns dialog_id=COLUMN).")
        )
    return read_lines(_pairs(messages, "dialog_id" in found, source), source)


def _packing(records: Iterator[Row], packs: deque[bytes]) -> Iterator[Row]:
    """Packed, records take little more memory than their file, and far less time than reading it again."""
    while pack := list(islice(records, _ROWS_IN_A_PACK)):
        yield from pack
        packs.append(pickle.dumps(pack))


def _unpacked(packs: deque[bytes], source: Source) -> Iterator[Row]:
    count = len(packs)
    while packs:
        yield from pickle.loads(packs.popleft())
        source.reached(count - len(packs), count)


def _with_header_as_row(grid: Grid, found: Mapping[str, str]) -> Grid:
    """Columns named by letter need no header, and this first row is a message."""
    first = (grid.header_line, dict(zip(grid.header, grid.first_cells, strict=True)))

    def rows() -> Iterator[Row]:
        for line, row in chain([first], grid.rows()):
            yield line, {key: row.get(key) for key in found.values()}

    return replace(grid, rows=rows)


def _namer(found: Mapping[str, str]) -> Callable[[str], str]:
    fields = {key: field for field, key in found.items()}

    @lru_cache(maxsize=1000)
    def name_of(key: str) -> str:
        native = header_name(key).replace(" ", "_")
        if key in fields or not native or native in RARE_FIELDS:
            return fields.get(key, native)
        return f"{key} column" if key in OWN_FIELDS or key in found or key == "messages" else key

    return name_of


def _records(grid: Grid, found: Mapping[str, str], source: Source) -> Iterator[Row]:
    """Each row's filled cells under the native fields' names; other columns keep their own."""
    name_of, is_timed = _namer(found), not found.keys().isdisjoint(_TIMES)
    for line, row in without_totals(grid.rows(), len(grid.header), source):
        record = {name: cell for key, cell in row.items() if not is_blank(cell) and (name := name_of(key))}
        if is_timed and (time := _time_text(record, found)):
            record["timestamp"] = time
        yield line, record


def _time_text(record: Json, found: Mapping[str, str]) -> str:
    whole, date, time = [as_text(record.pop(name, None)).strip() if name in found else "" for name in _TIMES]
    date = whole or date
    if ":" not in time or (":" in date and not date.endswith("T00:00:00")):
        return date or time
    return time if len(time) > 15 else f"{date.removesuffix('T00:00:00')} {time}".strip()


def _with_times(records: Iterable[Row], clock: Clock, source: Source) -> Iterator[Json]:
    is_told = False
    for source.line, record in records:
        try:
            if "timestamp" in record:
                record["timestamp"] = clock.read(record["timestamp"]).isoformat()
        except Malformed as problem:
            if not is_told:
                source.remarks.append(
                    msg("Kept timestamps as written: on line {line}, {problem}.", source.line, problem)
                )
            is_told = True
        yield {name: _value(name, cell) for name, cell in record.items()}


def _value(name: str, cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    if cell.startswith('["') and name in ("also", "varies"):
        return unquoted(cell)
    if cell.startswith("[") and name in ("content", "question", "answer") and is_text_in_parts(decoded(cell)):
        return decoded(cell)
    return _held_once(cell) if len(cell) < 20 else cell


def _are_payloads(cells: list[Any]) -> bool:
    return 2 * sum(is_payload(as_text(cell)) for cell in cells) > len(cells)


def _call(record: Json) -> Json:
    request, response = (decoded(record.pop(name, None)) for name in ("question", "answer"))
    return record | {
        "request": request if isinstance(request, dict) else {"input": request},
        "response": response or {},
    }


def _messages(records: Iterator[Json], source: Source) -> Iterator[Json]:
    for record in records:
        if "content" in record:
            yield record
        elif source.roles.kind(record.get("role")) in ("user", "system"):
            source.leave_out(msg("rows with no text"))
        elif source.roles.kind(record.get("role")) != "tool" and not any(map(record.get, _SUBSTANCE)):
            yield {"content": "", "scored": False, **record}  # a picture or buttons: nothing to compare
        else:
            yield {"content": "", **record}


def _pairs(records: Iterator[Json], has_ids: bool, source: Source) -> Iterator[Json]:
    for number, record in enumerate(records, start=1):
        shared = {"dialog_id": record.pop("dialog_id", None if has_ids else number)}
        shared |= {name: record.pop(name) for name in ("turn_id", "timestamp") if name in record}
        role = record.pop("role", "assistant")
        answerer = role if source.roles.lookup(role) in ("agent", "operator", "staff") else "assistant"
        question, answer, operator = (record.pop(name, None) for name in ("question", "answer", "operator"))
        answer = "" if answer is None and record.get("error") else answer
        on_answer = {name: record.pop(name) for name in _ANSWER_FIELDS if name in record}
        said = [("user", question), (answerer, answer), ("operator", operator)]
        messages = [{**shared, "role": role, "content": text} for role, text in said if text is not None]
        if not messages:
            source.leave_out(msg("rows with no text"))
            continue
        messages[0] |= record
        if answer is not None:
            messages[question is not None] |= on_answer
        yield from messages
