"""A user's file as bytes and as text, however it was packed or encoded."""

import gzip
import io
import re
import zlib
from pathlib import Path

from charset_normalizer import from_bytes

from turnproof.errors import InputError
from turnproof.logs.limits import MAX_FILE_BYTES

_UNICODE = ("utf_8", "utf_16", "utf_32", "utf_16_le", "utf_16_be")
# A small file has too few letters for statistics, but Western words seldom start with two accented ones.
_RUSSIAN_WORD = re.compile(rb"[\xc0-\xff](?<![A-Za-z].)[\xa8\xb8\xc0-\xff]")


def too_large(name: str, max_bytes: int = MAX_FILE_BYTES) -> InputError:
    return InputError(f"{name}: holds more than the limit of {max_bytes / 2**20:g} MB. Split it in parts.")


def read_bytes(path: str | Path) -> bytes:
    try:
        if Path(path).stat().st_size > MAX_FILE_BYTES:
            raise too_large(str(path))
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def is_gzip(data: bytes) -> bool:
    return data.startswith(b"\x1f\x8b")


def unpack(data: bytes, name: str, max_bytes: int = MAX_FILE_BYTES) -> bytes:
    if len(data) > max_bytes:
        raise too_large(name, max_bytes)
    if not is_gzip(data):
        return data
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            # Seeking keeps nothing in memory, so a small file that unpacks to a huge one costs little.
            if file.seek(max_bytes + 1) > max_bytes:
                raise too_large(name, max_bytes)
            file.seek(0)
            return file.read()
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name}: the gzip file is damaged: {error}") from None


def text_and_encoding(data: bytes, name: str) -> tuple[str, str]:
    encodings = [*_UNICODE, "cp1251" if _RUSSIAN_WORD.search(data) else "cp1252"]
    # The library's own first choice can be a code page for valid UTF-8 that is rich in emoji or symbols.
    match = min(
        from_bytes(data, cp_isolation=encodings, threshold=2.0, preemptive_behaviour=False),
        key=lambda each: (each.encoding != "utf_8", each.chaos, not each.encoding.startswith("cp")),
        default=None,
    )
    if match is None or match.encoding != "utf_8":
        _refuse_damaged_utf8(data, name)
    if match is None:
        raise InputError(f"{name}: is not text in a known encoding. Save it as UTF-8.")
    return str(match), match.encoding


def _refuse_damaged_utf8(data: bytes, name: str) -> None:
    """Any bytes are valid in a code page, so one bad byte would otherwise garble the whole file."""
    text = data.decode(errors="replace")
    damaged, non_ascii = text.count("\ufffd"), len(text) - len(text.encode("ascii", "ignore"))
    if 0 < damaged < non_ascii / 2:
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        raise InputError(f"{name}, line {line}: a character is damaged, in a file that is otherwise UTF-8.")


def decode(data: bytes, name: str, max_bytes: int = MAX_FILE_BYTES) -> str:
    return text_and_encoding(unpack(data, name, max_bytes), name)[0]


def read_text(path: str | Path) -> str:
    return decode(read_bytes(path), str(path))
