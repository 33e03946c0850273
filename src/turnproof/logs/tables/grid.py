"""A table's header and rows, from CSV, TSV, xlsx or JSON records. Rows are read as a stream."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from turnproof.decoding import read_bytes
from turnproof.limits import MAX_MESSAGE_CHARACTERS
from turnproof.logs.formats.native import EACH_LINE
from turnproof.logs.joined import REPEATED_HEADERS
from turnproof.logs.source import Source
from turnproof.logs.tables.headers import KNOWN_HEADERS, given_columns, header_name
from turnproof.logs.tables.workbook import sheets
from turnproof.messages import msg
from turnproof.wire.values import Json, Malformed, as_object, as_text, shown

Line = tuple[int, list[str]]
#: A line's number, and its cells by header.
Row = tuple[int, Json]

_ROWS_TO_SEARCH = 50
_DELIMITERS = (",", ";", "\t", "|")
#: How exports keep a spreadsheet from dropping leading zeros.
_GUARDED_TEXT = re.compile(r'="([^"]*)"')


@dataclass
class Grid:
    header: list[str]
    header_line: int
    #: Each call reads the rows anew.
    rows: Callable[[], Iterator[Row]]
    #: The header's cells as they are written, in case the table has none and they are a message.
    first_cells: list[str] = field(default_factory=list)

    def sample(self, source: Source) -> list[Row]:
        with source.counting_apart():
            return list(islice(self.rows(), 1000))


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _width(cells: list[Any]) -> int:
    return sum(not is_blank(cell) for cell in cells)


def _find_header(top: list[Line], expected: Collection[str]) -> tuple[tuple[int, int], int]:
    """How well the best row does as a header, and its index. Titles above it are narrower than the table."""
    if not top:
        return (0, 0), 0
    widths = Counter(_width(cells) for _, cells in top if _width(cells) > 1)
    usual, count = max(widths.items(), key=lambda item: (item[1], item[0]), default=(1, 0))
    scores = [len({header_name(cell) for cell in cells} & set(expected)) for _, cells in top]
    if max(scores) >= min(2, len(expected)) > 0:
        return (max(scores), count), scores.index(max(scores))
    return (0, count), next((i for i, (_, cells) in enumerate(top) if _width(cells) >= usual), 0)


def _filled(rows: Iterable[Line]) -> Iterator[Line]:
    return (row for row in rows if any(map(str.strip, row[1])))


def _top(rows: Iterable[Line]) -> list[Line]:
    return list(islice(_filled(rows), _ROWS_TO_SEARCH))


def _delimited(text: Iterable[str], **dialect: Any) -> Iterator[Line]:
    reader = csv.reader(text, **dialect)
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


def _csv_lines(source: Source, expected: Collection[str]) -> Callable[[], Iterator[Line]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_MESSAGE_CHARACTERS))
    tops = {d: _top(_delimited(io.StringIO(source.start), delimiter=d)) for d in _DELIMITERS}
    delimiter = max(tops, key=lambda d: _find_header(tops[d], expected)[0])
    top = tops[delimiter]
    header = top[_find_header(top, expected)[1]][1] if top else []
    is_padded = all(name.startswith(" ") for name in header[1:] if name)
    dialect = {"delimiter": delimiter, "skipinitialspace": is_padded, "strict": True}
    if delimiter == "\t":
        try:
            deque(_delimited(source.stream(), **dialect), maxlen=0)
        except Malformed:
            dialect["quoting"] = csv.QUOTE_NONE  # TSV need not quote
    height = (source.data.count(b"\n") or source.data.count(b"\r")) + 1

    def lines() -> Iterator[Line]:
        for line in _delimited(source.stream(), **dialect):
            yield line
            source.reached(line[0], height)

    return lines


def _sheet_lines(source: Source, expected: Collection[str]) -> Callable[[], Iterator[Line]]:
    found = sheets(source)
    tops = {name: top for name, lines in found.items() if (top := _top(lines()))}
    if not tops:
        raise Malformed("the file is empty")
    best = max(tops, key=lambda name: _find_header(tops[name], expected)[0][0])
    if others := [shown(name) for name in tops if name != best]:
        source.remarks.append(
            msg("Read the sheet {sheet}; left out {names}.", shown(best), ", ".join(others))
        )
    return found[best]


def _json_grid(source: Source) -> Grid:
    def rows() -> Iterator[Row]:
        for value in source.records():
            yield source.line or 1, as_object(value, EACH_LINE)

    return grid_of(rows, source)


def grid_of(rows: Callable[[], Iterator[Row]], source: Source) -> Grid:
    """For rows with no header of their own."""
    top = Grid([], 1, rows).sample(source)
    return Grid(list({name: None for _, row in top for name in row}), top[0][0] if top else 1, rows)


def _keys(header: list[str]) -> list[str]:
    """A header that is empty or stands twice gains its column's number, which `header_name` ignores."""
    names = [name.strip() for name in header]
    firsts = {name: number for number, name in reversed(list(enumerate(names, 1)))}
    return [
        name if name and firsts[name] == n else f"{name} ({n})".lstrip() for n, name in enumerate(names, 1)
    ]


def read_grid(source: Source, expected: Collection[str]) -> Grid:
    """`expected` holds the headers, spelled as by `header_name`, that tell the header from a title."""
    if source.is_json:
        return _json_grid(source)
    lines = (_sheet_lines if source.is_workbook else _csv_lines)(source, expected)
    if not (top := _top(lines())):
        raise Malformed("the file is empty")
    index = _find_header(top, expected)[1]
    header_line, header = top[index]
    keys = _keys(header)

    def rows() -> Iterator[Row]:
        source.leave_out(msg("rows above the header"), index)
        for line, cells in islice(_filled(lines()), index + 1, None):
            if len(cells) > len(header) and _width(cells[len(header) :]):
                cause = msg(
                    "{cells} cells under {headers} headers. Put text with a separator in quotes",
                    len(cells),
                    len(header),
                )
                raise Malformed(cause, line=line)
            if cells == header:
                source.leave_out(REPEATED_HEADERS)
            else:
                yield line, {key: cell for key, cell in zip(keys, cells, strict=False) if cell.strip()}

    return Grid(keys, header_line, rows, header)


def log_grid(source: Source) -> Grid:
    named = {header_name(column) for column in given_columns(source.columns).values()}
    return read_grid(source, (KNOWN_HEADERS | named) - ({"a", "b", "c"} if named else set()))


def read_rows(path: str | Path, expected: Collection[str] = ()) -> list[Row]:
    """Rows by header, where "Dialog ID" becomes `dialog_id`. `expected` names some of the headers."""
    source = Source(read_bytes(path), str(path))
    with source.reading():
        grid = read_grid(source, {header_name(name) for name in expected})
        names = {key: name for key in grid.header if (name := header_name(key).replace(" ", "_"))}
        if doubled := [name for name, count in Counter(names.values()).items() if count > 1]:
            raise Malformed("two columns are called {name}", shown(doubled[0]), line=grid.header_line)
        return [
            (line, {name: as_text(row.get(key)) for key, name in names.items()}) for line, row in grid.rows()
        ]
