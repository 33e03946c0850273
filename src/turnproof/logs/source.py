"""What a format is given to read, and what it must provide."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from turnproof.dialog import Dialog
from turnproof.errors import InputError
from turnproof.logs.records import is_json, read_records
from turnproof.logs.roles import Roles
from turnproof.logs.text import decode, unpack
from turnproof.logs.values import Json, Malformed

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ENVELOPES = ("data", "dialogs", "records", "rows")


class Source:
    """One file while it is being read."""

    def __init__(self, data: bytes, name: str, columns: str | None = None, roles: str | None = None) -> None:
        self.data = unpack(data, name)
        self.name = name
        self.columns = columns
        self.roles = Roles(roles)
        #: The line that an error is blamed on; `records` keeps it up to date.
        self.line: int | None = None
        self.left_out: Counter[str] = Counter()
        self.remarks: list[str] = []

    @property
    def is_workbook(self) -> bool:
        return self.data.startswith(_WORKBOOK_SIGNATURES)

    @cached_property
    def text(self) -> str:
        return decode(self.data, self.name)

    @cached_property
    def is_json(self) -> bool:
        return not self.is_workbook and is_json(self.text)

    def records(self) -> Iterator[Any]:
        """Each line of JSONL, or each item of a JSON array, bare or in an envelope such as {"data": [...]}."""
        for record in read_records(self.text):
            self.line = record.line
            if items := enveloped(record.value):
                yield from items
            else:
                yield record.value

    @cached_property
    def sample(self) -> list[Any]:
        """The first records, to recognise a format by. Empty when the file is not JSON."""
        return list(islice(self.records(), 20)) if self.is_json else []

    @property
    def head(self) -> Json:
        """The first record, if that is an object."""
        return self.sample[0] if self.sample and isinstance(self.sample[0], dict) else {}

    def leave_out(self, what: str, count: int = 1) -> None:
        """Count something, named in the plural, that a dialog cannot hold."""
        if count:
            self.left_out[what] += count

    @property
    def notes(self) -> list[str]:
        return [*(f"Left out {what}: {count}" for what, count in self.left_out.items()), *self.remarks]

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Turn a `Malformed` into an error that names the file and line."""
        try:
            yield
        except Malformed as error:
            line = error.line or self.line
            raise InputError(
                f"{self.name}, line {line}: {error}" if line else f"{self.name}: {error}"
            ) from None


def enveloped(value: Any) -> list[Any] | None:
    if isinstance(value, dict) and "role" not in value and "messages" not in value:
        for name in _ENVELOPES:
            if isinstance(items := value.get(name), list) and items and isinstance(items[0], dict):
                return items
    return None


@dataclass(frozen=True)
class Format:
    """The value of an entry point in the group `turnproof.formats`."""

    recognises: Callable[[Source], bool]
    read: Callable[[Source], Iterable[Dialog]]
