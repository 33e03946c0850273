"""Exports that are a mapping of columns, as `--columns` takes it, after at most a small step of their own."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from turnproof.dialog import Dialog
from turnproof.logs.source import Format, Source
from turnproof.logs.tables.dialogs import read_table
from turnproof.logs.tables.grid import Row, grid_of
from turnproof.logs.tables.headers import header_name
from turnproof.wire.values import Json

Prepare = Callable[[Iterator[Row], Source], Iterator[Row]]


def has(*signs: str) -> Callable[[Json], bool]:
    """A record has all the fields of one of the signs."""
    return lambda record: any(record.keys() >= set(sign.split()) for sign in signs)


@lru_cache(maxsize=1000)
def _field(header: str) -> str:
    return header_name(header).replace(" ", "_")


def _respelled(record: Json) -> Json:
    return {_field(header): value for header, value in record.items()}


def mapped(
    fits: Callable[[Json], bool], columns: str, prepare: Prepare = lambda rows, source: rows
) -> Format:
    """A record's fields are spelled as `session_id` for all three. `prepare` may run more than once."""

    def read(source: Source) -> Iterable[Dialog]:
        def rows() -> Iterator[Row]:
            # Only `first_row` names the columns that are empty throughout.
            whole = (
                (line, row if n else source.first_row) for n, (line, row) in enumerate(source.grid.rows())
            )
            return prepare(((line, _respelled(row)) for line, row in whole), source)

        return read_table(source) if source.columns else read_table(source, grid_of(rows, source), columns)

    return Format(lambda source: fits(_respelled(source.first_row)), read)
