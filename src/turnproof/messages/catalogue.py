"""Rendering a message from its language's gettext catalogue, the .po file beside this one."""

import io
import os
import zlib
from contextlib import suppress
from functools import cache
from gettext import GNUTranslations, NullTranslations
from pathlib import Path
from string import Formatter
from typing import Any

from turnproof.messages import SLOT, Language, Msg, Reader

_RUSSIAN_FIGURES = str.maketrans(",.", "\u00a0,")


class _Russian(Formatter):
    def convert_field(self, value: Any, conversion: str | None) -> Any:
        return f"«{repr(value)[1:-1]}»" if conversion and isinstance(value, str) else value

    def format_field(self, value: Any, format_spec: str) -> str:
        text = format(value, format_spec)
        return text if isinstance(value, str) else text.translate(_RUSSIAN_FIGURES)


class _NoEntry(NullTranslations):
    """Where gettext would give the code back, which cannot be told from a translation."""

    def gettext(self, *_: Any, **__: Any) -> str:
        return ""

    ngettext = pgettext = npgettext = gettext


_FORMATTERS = {"en": Formatter(), "ru": _Russian()}


def has_words(code: str) -> bool:
    """A code such as "{place}: {cause}" is the same in every language."""
    return any(map(str.isalpha, SLOT.sub("", code)))


def render(message: Msg, reader: Reader) -> str:
    template = _template(message, reader)
    if not template:
        return "".join(message)  # stored by a release that worded it otherwise
    params = {
        k: render(value, reader) if isinstance(value, Msg) else value for k, value in message.params.items()
    }
    return _FORMATTERS[reader.language].vformat(template, (), params) if params else template


def _template(message: Msg, reader: Reader) -> str:
    catalogue, code, n = _catalogue(reader.language), message.code, message.params.get("n")
    if isinstance(n, int):
        one, many = code.split("|")[0], code.split("|")[-1]
        code = one if n == 1 else many
        found = (reader.web and catalogue.npgettext("web", one, many, n)) or catalogue.ngettext(one, many, n)
    else:
        found = (reader.web and catalogue.pgettext("web", code)) or (code and catalogue.gettext(code))
    return found or (code if reader.language == "en" or not has_words(code) else "")


@cache
def _catalogue(language: Language) -> GNUTranslations:
    catalogue = GNUTranslations(io.BytesIO(_compiled(Path(__file__).with_name(f"{language}.po"))))
    catalogue.add_fallback(_NoEntry())
    return catalogue


def _compiled(path: Path) -> bytes:
    """Kept as Python keeps bytecode: report.html needs Russian in every run, and compiling would slow it."""
    source = path.read_bytes()
    kept = path.parent / "__pycache__" / f"{path.stem}.{zlib.crc32(source):x}.mo"
    with suppress(OSError):
        return kept.read_bytes()
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    write_mo(compiled := io.BytesIO(), read_po(io.BytesIO(source)))
    with suppress(OSError):
        kept.parent.mkdir(exist_ok=True)
        (unfinished := kept.with_suffix(f".{os.urandom(4).hex()}")).write_bytes(compiled.getvalue())
        unfinished.replace(kept)
    return compiled.getvalue()
