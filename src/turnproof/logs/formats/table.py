"""Tables as support teams export them: CSV, TSV, xlsx, and JSON records that are flat or hold messages."""

from turnproof.logs.guard import is_payload
from turnproof.logs.source import Format, Source
from turnproof.logs.tables.dialogs import read_table
from turnproof.logs.tables.headers import KNOWN_HEADERS, given_columns, header_name
from turnproof.logs.tables.paths import nest_of
from turnproof.wire.values import as_text


def names_payloads(source: Source) -> bool:
    """Whether `--columns` gives whole requests and responses as the question and the answer."""
    cells = (source.first_row.get(column) for column in given_columns(source.columns).values())
    return any(is_payload(as_text(cell)) for cell in cells) and "answer" in given_columns(source.columns)


def _recognises(source: Source) -> bool:
    if not source.is_json:
        return True
    is_flat = not any(isinstance(value, dict | list) for value in source.head.values())
    has_known_fields = len({header_name(name) for name in source.head} & KNOWN_HEADERS) > 1
    return (
        has_known_fields
        or (is_flat and len(source.head) > 1)
        or bool(source.head and nest_of(source.grid, source))
    )


FORMAT = Format(_recognises, read_table)
