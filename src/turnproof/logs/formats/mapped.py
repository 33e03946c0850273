"""Exports that are a mapping of columns, as `--columns` takes it, after at most a small step of their own."""

from collections.abc import Callable, Iterable, Iterator

from turnproof.dialog import Dialog
from turnproof.logs.source import Format, Source
from turnproof.logs.tables.dialogs import read_table
from turnproof.logs.tables.grid import Row, grid_of
from turnproof.wire.values import Json

Prepare = Callable[[Iterator[Row], Source], Iterator[Row]]


def has(*signs: str) -> Callable[[Json], bool]:
    """A record has all the fields of one of the signs."""
    return lambda record: any(record.keys() >= set(sign.split()) for sign in signs)


def mapped(fits: Callable[[Json], bool], columns: str, prepare: Prepare | None = None) -> Format:
    """`prepare` may run more than once, and must leave its rows unchanged."""

    def read(source: Source) -> Iterable[Dialog]:
        if source.columns:
            return read_table(source)
        grid = grid_of(lambda: prepare(source.grid.rows(), source), source) if prepare else source.grid
        return read_table(source, grid, columns)

    return Format(lambda source: fits(source.first_row), read)
