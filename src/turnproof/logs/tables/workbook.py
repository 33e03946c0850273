"""The cells of an xlsx file, as text."""

import io
import posixpath
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, time
from functools import lru_cache, partial
from typing import Any
from xml.etree import ElementTree

from turnproof.decoding import too_large
from turnproof.errors import InputError
from turnproof.limits import MAX_WORKBOOK_CELLS
from turnproof.logs.source import Source
from turnproof.wire.values import Malformed

_REFERENCE = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{0,7})(\d{1,10})""")
_FILLED_REFERENCE = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{1,7})(\d{1,10})["'](?![^<>]{0,200}(?:/>|></))""")
_UNPLACED_CELL = re.compile(rb"<(?:\w+:)?c(?![^<>]{0,200}?\sr\s*=)[\s>]")
_SHARED_TEXT = re.compile(rb"<(?:\w+:)?si[ >/]")
_USE_OF_SHARED_TEXT = re.compile(rb"""t=["']s["'][^<>]{0,200}>\s*<(?:\w+:)?v>(\d{1,10})""")
_STYLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})" s="(\d{1,5})"(?: t="n")?>')


def column_index(letters: str) -> int:
    index = 0
    for letter in letters.upper():
        index = index * 26 + ord(letter) - ord("A") + 1
    return index - 1


def _check_size(source: Source) -> None:
    """The reader fills a sheet's whole rectangle, and copies a shared text into each cell that uses it."""
    with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > source.max_bytes:
            raise too_large(source.name, source.max_bytes)
        if "xl/workbook.xml" not in archive.namelist():
            raise Malformed("is a zip archive but not an xlsx workbook. Unpack it, or save it as xlsx or CSV")
        shared = next(
            (name for name in archive.namelist() if name.lower().endswith("sharedstrings.xml")), None
        )
        lengths = [len(text) for text in _SHARED_TEXT.split(archive.read(shared))[1:]] if shared else []
        text_size = area = 0
        for member in archive.infolist():
            xml = archive.read(member)
            if b"sheetData" in xml:
                area += _area(xml)
                uses = (int(use[1]) for use in _USE_OF_SHARED_TEXT.finditer(xml))
                text_size += sum(lengths[index] for index in uses if index < len(lengths))
        if area > MAX_WORKBOOK_CELLS:
            raise Malformed(
                "its sheets span {area:,} cells, past the limit of {limit:,}", area, MAX_WORKBOOK_CELLS
            )
        if text_size > source.max_bytes:
            raise too_large(source.name, source.max_bytes)


def _area(xml: bytes) -> int:
    """Of the rectangle from A1 that holds a sheet's values. A cell with no place of its own is in its row."""
    columns, height, count = set(), 0, 0
    for reference in (_REFERENCE if _UNPLACED_CELL.search(xml) else _FILLED_REFERENCE).finditer(xml):
        columns.add(reference[1])
        height, count = max(height, int(reference[2])), count + 1
    width = max((column_index(letters.decode()) + 1 for letters in columns), default=0)
    if MAX_WORKBOOK_CELLS >= width * height > max(MAX_WORKBOOK_CELLS // 100, 100 * count):
        raise Malformed(
            "a sheet of {height:,} rows and {width:,} columns is nearly empty. "
            "Delete the cells far from its table",
            height,
            width,
        )
    return width * height


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.isoformat() if isinstance(value, date | time) else str(value)


def _zero_padded(data: bytes) -> dict[str, dict[int, dict[int, int]]]:
    """By sheet, row and column, the width of each number in a format such as 000, which calamine ignores."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/styles.xml" not in archive.namelist():
            return {}
        styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
        codes = {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind(".//{*}numFmt")}
        in_use = [codes.get(each.get("numFmtId"), "") for each in styles.iterfind("{*}cellXfs/{*}xf")]
        widths = {style: len(code) for style, code in enumerate(in_use) if re.fullmatch("0{2,30}", code)}
        if not widths:
            return {}
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): link.get("Target", "") for link in links}
        padded: dict[str, dict[int, dict[int, int]]] = defaultdict(lambda: defaultdict(dict))
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
            target = next(targets[value] for name, value in sheet.items() if name.endswith("}id"))
            xml = archive.read(posixpath.join("/xl", target)[1:])
            for cell in _STYLED_CELL.finditer(xml):
                if width := widths.get(int(cell[3])):
                    padded[sheet.get("name", "")][int(cell[2]) - 1][column_index(cell[1].decode())] = width
        return padded


@contextmanager
def _refusing_damage() -> Iterator[None]:
    from python_calamine import CalamineError

    try:
        yield
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,
        ValueError,
        SyntaxError,
        KeyError,
    ) as error:
        if isinstance(error, InputError):
            raise
        raise Malformed("the workbook is damaged: {error}", error) from None


def sheets(source: Source) -> dict[str, Callable[[], Iterator[tuple[int, list[str]]]]]:
    """What reads each sheet's numbered rows. A merged cell gives its value to each row that it spans."""
    from python_calamine import CalamineWorkbook

    if not source.data.startswith(b"PK"):
        raise Malformed("is an old or password-protected Excel file. Save it as xlsx or CSV")
    with _refusing_damage():
        _check_size(source)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
        padded = _zero_padded(source.data)

    @lru_cache(maxsize=1)
    def load(name: str) -> Any:
        with _refusing_damage():
            return workbook.get_sheet_by_name(name, load_merged_cells=True)

    def lines(name: str) -> Iterator[tuple[int, list[str]]]:
        sheet = load(name)
        height = sheet.height
        for line in _rows(sheet, padded.get(name, {})):
            yield line
            if (
                height > 1000
            ):  # or a short sheet of notes, read to choose among the sheets, would fill the bar
                source.reached(line[0], height)

    return {name: partial(lines, name) for name in workbook.sheet_names}


def _rows(sheet: Any, padded: dict[int, dict[int, int]]) -> Iterator[tuple[int, list[str]]]:
    merged = defaultdict(list)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        merged[top].append((left, bottom))
    spanning: dict[int, tuple[int, str]] = {}
    for index, values in enumerate(sheet.iter_rows() if sheet.height else ()):
        cells = [""] * sheet.start[1] + [_cell_text(value) for value in values]
        for left, width in padded.get(index, {}).items():
            if left < len(cells) and cells[left].isdecimal():
                cells[left] = cells[left].zfill(width)
        for left, (bottom, text) in spanning.items():
            cells[left] = text if index <= bottom else cells[left]
        spanning |= {left: (end, cells[left]) for left, end in merged.get(index, ()) if left < len(cells)}
        yield index + 1, cells
