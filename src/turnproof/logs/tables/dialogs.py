"""A table's rows as dialogs: a message a row, or a question and its answer a row."""

from collections.abc import Iterator
from typing import Any

from turnproof.dialog import Dialog
from turnproof.logs.formats.native import read_lines
from turnproof.logs.source import Source
from turnproof.logs.tables.columns import Columns, given_columns
from turnproof.logs.tables.grid import Grid, is_blank, read_grid
from turnproof.logs.tables.headers import KNOWN_HEADERS, header_name
from turnproof.logs.tables.tidying import check_ids, fill_ids_down, learn_roles, leave_out_totals
from turnproof.logs.times import Clock
from turnproof.messages import msg
from turnproof.wire.messages import OWN_FIELDS
from turnproof.wire.values import Json, Malformed, as_text, unquoted

_NATIVE_EXTRAS = (OWN_FIELDS | {"samples"}) - {"dialog_id", "turn_id", "role", "content", "timestamp"}
_ANSWER_FIELDS = ("also", "samples", "varies", "scored", "error", "is_error", "tool_calls")
_SUBSTANCE = ("content", "tool_calls", "function_call", "error")


def read_table(source: Source) -> list[Dialog]:
    expected = KNOWN_HEADERS | {header_name(name) for name in given_columns(source.columns).values()}
    grid = read_grid(source, expected - {"a", "b", "c"} if source.columns else expected)
    found = Columns(grid, source).found
    if "role" in found and source.roles.lookup(grid.header[found["role"]]) and source.columns:
        # Columns named by letter need no header, and this first row is a message.
        grid = Grid([""] * len(grid.header), 0, [(grid.header_line, grid.header), *grid.rows])
    leave_out_totals(grid, source)
    if "dialog_id" in found:
        check_ids(grid, found["dialog_id"])
        fill_ids_down(grid, found["dialog_id"], source)
    if "question" in found:
        if "dialog_id" not in found:
            source.remarks.append(
                msg("No column names the dialog, so each row is one (see --columns dialog_id=COLUMN).")
            )
        return read_lines(_pairs(_records(grid, found, source), "dialog_id" in found, source), source)
    learn_roles(grid, found["role"], source)
    return read_lines(_messages(_records(grid, found, source), source), source)


def _records(grid: Grid, found: dict[str, int], source: Source) -> Iterator[Json]:
    """Each row's filled cells under the native fields' names; other columns keep their own."""
    names = {index: field for field, index in found.items()}
    for index, name in enumerate(grid.header):
        native = header_name(name).replace(" ", "_")
        if index not in names and name:
            is_taken = name in OWN_FIELDS or name in found or name == "messages"
            names[index] = native if native in _NATIVE_EXTRAS else f"{name} column" if is_taken else name
    times = [_time_text(cells, found) for _, cells in grid.rows]
    clock, problems = Clock(times), []
    for (source.line, cells), time in zip(grid.rows, times, strict=True):
        record = {name: cells[i] for i, name in names.items() if not is_blank(cells[i])}
        for field in found.keys() & {"date", "time"}:
            record.pop(field, None)
        try:
            record["timestamp"] = clock.read(time).isoformat() if time else None
        except Malformed as problem:
            record["timestamp"] = time
            problems.append(
                msg("Kept timestamps as written: on line {line}, {problem}.", source.line, problem)
            )
        for field in record.keys() & {"also", "varies"}:
            record[field] = unquoted(record[field]) if str(record[field]).startswith('["') else record[field]
        yield record
    source.remarks += problems[:1]


def _time_text(cells: list[Any], found: dict[str, int]) -> str:
    whole, date, time = (
        as_text(cells[found[f]]).strip() if f in found else "" for f in ("timestamp", "date", "time")
    )
    date = whole or date
    if ":" not in time or (":" in date and not date.endswith("T00:00:00")):
        return date or time
    return time if len(time) > 15 else f"{date.removesuffix('T00:00:00')} {time}".strip()


def _messages(records: Iterator[Json], source: Source) -> Iterator[Json]:
    for record in records:
        if "content" not in record and source.roles.kind(record.get("role")) in ("user", "system"):
            source.leave_out(msg("rows with no text"))
        elif source.roles.kind(record.get("role")) == "assistant" and record.keys().isdisjoint(_SUBSTANCE):
            yield {"content": "", "scored": False, **record}  # a picture or buttons: nothing to compare
        else:
            yield {"content": "", **record}


def _pairs(records: Iterator[Json], has_ids: bool, source: Source) -> Iterator[Json]:
    for number, record in enumerate(records, start=1):
        shared = {"dialog_id": record.pop("dialog_id", None if has_ids else number)}
        shared |= {name: record.pop(name, None) for name in ("turn_id", "timestamp")}
        role = record.pop("role", "assistant")
        answerer = role if source.roles.lookup(role) in ("agent", "operator") else "assistant"
        question, answer, operator = (record.pop(name, None) for name in ("question", "answer", "operator"))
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
