"""Files to dialogs and back."""

from turnproof.logs.formats.native import dialog_lines, write_dialogs
from turnproof.logs.reading import Log, format_names, parse_log, read_dialogs, read_log
from turnproof.logs.source import Format, Source
from turnproof.wire.building import build_dialog
from turnproof.wire.values import Malformed

__all__ = [
    "Format",
    "Log",
    "Malformed",
    "Source",
    "build_dialog",
    "dialog_lines",
    "format_names",
    "parse_log",
    "read_dialogs",
    "read_log",
    "write_dialogs",
]
