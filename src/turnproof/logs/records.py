"""The records of a JSON file and where each stands: a value a line, one array, or indented values."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from turnproof.wire.values import TOO_DEEP, Malformed, parse_json

# Files joined with `cat` keep their byte order marks.
_BLANK = " \t\r\n\ufeff"
_SPACE = re.compile(f"[{_BLANK}]*")
_OPENING = re.compile(rf'[{_BLANK}]*(?:\{{|\[\s*(?:[\[\]{{"]|$))')
_SECOND_LINE = re.compile(r'[^\n]*\n(?:\{"\w|[\[{]\r?\n)')
_FIRST_LINE = re.compile(rf"[{_BLANK}]*([^\r\n]*)\s*?(?:[\r\n]([\[{{])|\Z)?")


class Record(NamedTuple):
    value: Any
    line: int
    start: int
    end: int


def is_json(text: str) -> bool:
    """Also when only the second line is JSON, so that the error is about the first."""
    return bool(_OPENING.match(text) or _SECOND_LINE.match(text))


def is_array(text: str) -> bool:
    return text.startswith("[", _skip(text, 0)) and not _is_lines(text)


def read_records(text: str) -> Iterator[Record]:
    return _lines(text) if _is_lines(text) else _values(text)


def _is_lines(text: str) -> bool:
    """Indented JSON never opens a second value at the start of its second line, but a bare array may."""
    match = _FIRST_LINE.match(text)
    assert match
    line, next_opening = match.groups()
    return next_opening is not None and (line.startswith("{") or line.rstrip().endswith("]"))


def _skip(text: str, position: int) -> int:
    match = _SPACE.match(text, position)
    assert match
    return match.end()


def _parse(piece: str, line: int) -> Any:
    try:
        return parse_json(piece)
    except json.JSONDecodeError as error:
        raise _broken(error, line) from None
    except Malformed as error:
        raise Malformed(str(error), line=line) from None


def _broken(error: json.JSONDecodeError, first_line: int) -> Malformed:
    return Malformed(
        "not valid JSON at column {column}: {error}",
        error.colno,
        error.msg,
        line=first_line + error.lineno - 1,
    )


def _lines(text: str) -> Iterator[Record]:
    newline = "\n" if "\n" in text else "\r"
    start = line = 0
    while start < len(text):
        end = text.find(newline, start)
        end = len(text) if end < 0 else end
        line += 1
        if piece := text[start:end].strip(_BLANK):
            start = text.find(piece[0], start)
            yield Record(_parse(piece, line), line, start, start + len(piece))
        start = end + 1


def _values(text: str) -> Iterator[Record]:
    """The standard decoder is used only to find where a value ends, which orjson cannot tell."""
    decoder = json.JSONDecoder(parse_int=str)
    position = _skip(text, 0)
    in_array = text.startswith("[", position)
    position = _skip(text, position + in_array)
    line, counted = 1, 0
    while position < len(text):
        line, counted = line + text.count("\n", counted, position), position
        if in_array and text[position] == "]":
            if _skip(text, position + 1) < len(text):
                raise Malformed("not valid JSON: more text follows the end of the array", line=line)
            return
        try:
            end = decoder.raw_decode(text, position)[1]
        except json.JSONDecodeError as error:
            raise _broken(error, 1) from None
        except RecursionError:
            raise Malformed(TOO_DEEP, line=line) from None
        yield Record(_parse(text[position:end], line), line, position, end)
        position = _skip(text, end)
        position = _skip(text, position + text.startswith(",", position))
    if in_array:
        raise Malformed("not valid JSON: the file ends before the array is closed", line=line)
