"""Tables as support teams export them: CSV, TSV and xlsx."""

from turnproof.logs.source import Format, Source
from turnproof.logs.tables.dialogs import read_table
from turnproof.logs.tables.headers import KNOWN_HEADERS, header_name


def _recognises(source: Source) -> bool:
    if not source.is_json:
        return True
    is_flat = not any(isinstance(value, dict | list) for value in source.head.values())
    return len({header_name(name) for name in source.head} & KNOWN_HEADERS) > 1 or (
        is_flat and len(source.head) > 1
    )


FORMAT = Format(_recognises, read_table)
