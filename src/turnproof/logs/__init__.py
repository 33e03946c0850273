"""Files to dialogs and back."""

from turnproof.logs.formats.native import dialog_lines, write_dialogs
from turnproof.logs.reading import Log, format_names, parse_log, read_dialogs, read_log
from turnproof.logs.source import Format, Source
from turnproof.wire.building import build_dialog, dialog_field, numbered
from turnproof.wire.dialogs import dialog_from_json, dialog_from_messages, dialog_to_json, message_from_json
from turnproof.wire.messages import message_to_json, read_samples, sample_to_json
from turnproof.wire.values import Malformed

__all__ = [
    "Format",
    "Log",
    "Malformed",
    "Source",
    "build_dialog",
    "dialog_field",
    "dialog_from_json",
    "dialog_from_messages",
    "dialog_lines",
    "dialog_to_json",
    "format_names",
    "message_from_json",
    "message_to_json",
    "numbered",
    "parse_log",
    "read_dialogs",
    "read_log",
    "read_samples",
    "sample_to_json",
    "write_dialogs",
]
