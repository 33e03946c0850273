"""A user's file as bytes and as text, however it was packed or encoded."""

import gzip
import io
import re
import zlib
from itertools import islice
from pathlib import Path

import chardet

from turnproof.errors import InputError
from turnproof.limits import MAX_FILE_BYTES

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1251", "cp1252")
_WORD_OUTSIDE_ASCII = re.compile(rb"[A-Za-z]{0,20}[\x80-\xff][A-Za-z\x80-\xff]*")


def too_large(name: str, max_bytes: int = MAX_FILE_BYTES) -> InputError:
    return InputError(
        "{name}: holds more than the limit of {limit:g} MB. Split it in parts.", name, max_bytes / 2**20
    )


def read_bytes(path: str | Path) -> bytes:
    try:
        if Path(path).stat().st_size > MAX_FILE_BYTES:
            raise too_large(str(path))
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError("{path}: cannot be read: {error}", path, error.strerror) from None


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
        raise InputError("{name}: the gzip file is damaged: {error}", name, error) from None


def _code_page(data: bytes, guess: str) -> str:
    """To chardet, one damaged byte outweighs all the sound UTF-8, and English headers a few Russian words."""
    words = [word[0] for word in islice(_WORD_OUTSIDE_ASCII.finditer(data), 2000)]
    if 2 * sum(word.decode(errors="ignore").encode() == word for word in words) >= len(words):
        return "utf-8"
    return "Windows-1251" if 2 * sum(len(w) > 1 and min(w) >= 0xC0 for w in words) > len(words) else guess


def text_and_encoding(data: bytes, name: str) -> tuple[str, str]:
    found = chardet.detect(
        data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1, no_match_encoding=None
    )
    encoding = found["encoding"] or "utf-8"
    encoding = _code_page(data, encoding) if encoding.startswith("Windows") else encoding
    try:
        return data.decode(encoding), encoding
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            "{name}, line {line}: not text in a known encoding. Save it as UTF-8.", name, line
        ) from None


def decode(data: bytes, name: str, max_bytes: int = MAX_FILE_BYTES) -> str:
    return text_and_encoding(unpack(data, name, max_bytes), name)[0]


def read_text(path: str | Path) -> str:
    return decode(read_bytes(path), str(path))
