"""The cells of an xlsx file, as text."""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import date, time
from xml.etree import ElementTree

from turnproof.decoding import too_large
from turnproof.errors import InputError
from turnproof.limits import MAX_SHEET_CELLS
from turnproof.logs.source import Source
from turnproof.wire.values import Malformed

_REFERENCE = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{0,7})(\d{1,10})""")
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
        text_size = 0
        for member in archive.infolist():
            xml = archive.read(member)
            if b"sheetData" in xml:
                _check_area(xml)
                uses = (int(use[1]) for use in _USE_OF_SHARED_TEXT.finditer(xml))
                text_size += sum(lengths[index] for index in uses if index < len(lengths))
        if text_size > source.max_bytes:
            raise too_large(source.name, source.max_bytes)


def _check_area(xml: bytes) -> None:
    columns, height = set(), 0
    for reference in _REFERENCE.finditer(xml):
        columns.add(reference[1])
        height = max(height, int(reference[2]))
    width = max((column_index(letters.decode()) + 1 for letters in columns), default=0)
    if width * height > MAX_SHEET_CELLS:
        raise Malformed(
            "a sheet of {height:,} rows and {width:,} columns is past the limit of {limit:,} cells",
            height,
            width,
            MAX_SHEET_CELLS,
        )


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.isoformat() if isinstance(value, date | time) else str(value)


def _zero_padded(data: bytes) -> dict[str, list[tuple[int, int, int]]]:
    """By sheet, the row, column and width of each number in a format such as 000, which calamine ignores."""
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
        padded = {}
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
            target = next(targets[value] for name, value in sheet.items() if name.endswith("}id"))
            xml = archive.read(posixpath.join("/xl", target)[1:])
            padded[sheet.get("name", "")] = [
                (int(row) - 1, column_index(column.decode()), widths[int(style)])
                for column, row, style in _STYLED_CELL.findall(xml)
                if int(style) in widths
            ]
        return padded


def sheets(source: Source) -> Iterator[tuple[str, list[list[str]]]]:
    """Each sheet's name and rows. A merged cell gives its value to each row that it spans."""
    from python_calamine import CalamineError, CalamineWorkbook

    if not source.data.startswith(b"PK"):
        raise Malformed("is an old or password-protected Excel file. Save it as xlsx or CSV")
    try:
        _check_size(source)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
        padded = _zero_padded(source.data)
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
            if not sheet.height:
                continue
            rows = [[_cell_text(value) for value in row] for row in sheet.to_python(skip_empty_area=False)]
            for top, left, width in padded.get(name, ()):
                if top < len(rows) and left < len(rows[top]) and rows[top][left].isdecimal():
                    rows[top][left] = rows[top][left].zfill(width)
            for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
                for row in rows[top + 1 : bottom + 1] if left < len(rows[0]) else ():
                    row[left] = rows[top][left]
            yield name, rows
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
