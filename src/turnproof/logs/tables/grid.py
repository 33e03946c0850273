"""A table's header and rows, from CSV, TSV, xlsx or flat JSON records."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from turnproof.decoding import read_bytes
from turnproof.limits import MAX_MESSAGE_CHARACTERS
from turnproof.logs.source import Source
from turnproof.logs.tables.headers import header_name
from turnproof.logs.tables.workbook import sheets
from turnproof.messages import msg
from turnproof.wire.values import Malformed, as_object, as_text, shown

Line = tuple[int, list[Any]]

_ROWS_TO_SEARCH = 50
_DELIMITERS = (",", ";", "\t", "|")
#: How exports keep a spreadsheet from dropping leading zeros.
_GUARDED_TEXT = re.compile(r'="([^"]*)"')


@dataclass
class Grid:
    header: list[str]
    header_line: int
    rows: list[Line]


class TableRow(NamedTuple):
    line: int
    cells: dict[str, str]


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _width(cells: list[Any]) -> int:
    return sum(not is_blank(cell) for cell in cells)


def _find_header(rows: list[Line], expected: Collection[str]) -> tuple[tuple[int, int], int]:
    """How well the best row does as a header, and its index. Titles above it are narrower than the table."""
    top = rows[:_ROWS_TO_SEARCH]
    if not top:
        return (0, 0), 0
    widths = Counter(_width(cells) for _, cells in top if _width(cells) > 1)
    usual, count = max(widths.items(), key=lambda item: (item[1], item[0]), default=(1, 0))
    scores = [len({header_name(cell) for cell in cells} & set(expected)) for _, cells in top]
    if max(scores) >= min(2, len(expected)) > 0:
        return (max(scores), count), scores.index(max(scores))
    return (0, count), next((i for i, (_, cells) in enumerate(top) if _width(cells) >= usual), 0)


def _filled(rows: Iterable[Line]) -> Iterator[Line]:
    return (row for row in rows if any(cell.strip() for cell in row[1]))


def _delimited(text: str, **dialect: Any) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(text, newline=None), **dialect)
    line = 1
    try:
        for cells in reader:
            yield line, [m[1] if c[:2] == '="' and (m := _GUARDED_TEXT.fullmatch(c)) else c for c in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise Malformed(
                "a cell is longer than the limit of {limit:,} characters", MAX_MESSAGE_CHARACTERS, line=line
            ) from None
        cause = msg("a quotation mark is not closed. Inside a quoted cell, write each quotation mark twice")
        raise Malformed(cause, line=line) from None


def _csv_rows(text: str, expected: Collection[str]) -> list[Line]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_MESSAGE_CHARACTERS))
    start = text[:200_000]
    tops = {d: list(islice(_filled(_delimited(start, delimiter=d)), _ROWS_TO_SEARCH)) for d in _DELIMITERS}
    delimiter = max(tops, key=lambda d: _find_header(tops[d], expected)[0])
    top = tops[delimiter]
    header = top[_find_header(top, expected)[1]][1] if top else []
    is_padded = all(name.startswith(" ") for name in header[1:] if name)
    dialect = {"delimiter": delimiter, "skipinitialspace": is_padded}
    try:
        return list(_filled(_delimited(text, strict=True, **dialect)))
    except Malformed:
        if delimiter != "\t":
            raise
        return list(_filled(_delimited(text, quoting=csv.QUOTE_NONE, **dialect)))  # TSV need not quote


def _sheet_rows(source: Source, expected: Collection[str]) -> list[Line]:
    found = {name: list(_filled(enumerate(rows, start=1))) for name, rows in sheets(source)}
    if not found:
        return []
    best = max(found, key=lambda name: _find_header(found[name], expected)[0][0])
    if others := [shown(name) for name, rows in found.items() if rows and name != best]:
        source.remarks.append(
            msg("Read the sheet {sheet}; left out {names}.", shown(best), ", ".join(others))
        )
    return found[best]


def _json_grid(source: Source) -> Grid:
    records = [(source.line or 1, as_object(value, msg("each line"))) for value in source.records()]
    header = list({name: None for _, record in records[:1000] for name in record})
    known = set(header)
    source.leave_out(msg("fields that no early record has"), sum(len(r.keys() - known) for _, r in records))
    rows = [(line, [record.get(name) for name in header]) for line, record in records]
    return Grid(header, rows[0][0] if rows else 1, rows)


def read_grid(source: Source, expected: Collection[str]) -> Grid:
    """`expected` holds the headers, spelled as by `header_name`, that tell the header from a title."""
    if source.is_json:
        return _json_grid(source)
    rows = _sheet_rows(source, expected) if source.is_workbook else _csv_rows(source.text, expected)
    if not rows:
        raise Malformed("the file is empty")
    index = _find_header(rows, expected)[1]
    header_line, header = rows[index]
    source.leave_out(msg("rows above the header"), index)
    body = []
    for line, cells in rows[index + 1 :]:
        if _width(cells[len(header) :]):
            cause = msg(
                "{cells} cells under {headers} headers. Put text with a separator in quotes",
                len(cells),
                len(header),
            )
            raise Malformed(cause, line=line)
        if cells == header:
            source.leave_out(msg("repeated header rows"))
        else:
            body.append((line, cells[: len(header)] + [""] * (len(header) - len(cells))))
    return Grid([name.strip() for name in header], header_line, body)


def read_rows(path: str | Path, expected: Collection[str] = ()) -> list[TableRow]:
    """Rows by header, where "Dialog ID" becomes `dialog_id`. `expected` names some of the headers."""
    source = Source(read_bytes(path), str(path))
    with source.reading():
        grid = read_grid(source, {header_name(name) for name in expected})
        names = [header_name(name).replace(" ", "_") for name in grid.header]
        if doubled := [name for name, count in Counter(names).items() if name and count > 1]:
            raise Malformed("two columns are called {name}", shown(doubled[0]), line=grid.header_line)
    return [
        TableRow(line, {name: as_text(cell) for name, cell in zip(names, cells, strict=True) if name})
        for line, cells in grid.rows
    ]
