"""What a format is given to read, and what it must provide."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from turnproof.decoding import text_and_encoding, unpack
from turnproof.dialog import Dialog
from turnproof.limits import MAX_FILE_BYTES
from turnproof.logs.records import Record, is_json, read_records
from turnproof.messages import msg
from turnproof.wire.origin import Origin
from turnproof.wire.values import Json

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ENVELOPES = ("data", "dialogs", "records", "rows")
_OWN_RECORD = frozenset({"role", "messages", "name"})
_SAMPLE_SIZE = 20


class Source(Origin):
    """One file while it is being read."""

    def __init__(
        self,
        data: bytes,
        name: str,
        columns: str | None = None,
        roles: str | None = None,
        max_bytes: int = MAX_FILE_BYTES,
    ) -> None:
        self.data = unpack(data, name, max_bytes)
        super().__init__(name, roles)
        self.max_bytes = max_bytes
        self.columns = columns
        self.remarks: list[str] = []

    @property
    def is_workbook(self) -> bool:
        return self.data.startswith(_WORKBOOK_SIGNATURES)

    @cached_property
    def text(self) -> str:
        text, encoding = text_and_encoding(self.data, self.name)
        if encoding.startswith("Windows"):
            self.remarks.append(
                msg("Read as {encoding}. If letters look wrong, save the file as UTF-8.", encoding)
            )
        return text

    @cached_property
    def is_json(self) -> bool:
        return not self.is_workbook and is_json(self.text)

    @cached_property
    def _first_records(self) -> list[Record]:
        return list(islice(read_records(self.text), _SAMPLE_SIZE))

    def records(self) -> Iterator[Any]:
        """Each line of JSONL or item of a JSON array, which may be wrapped as in {"data": [...]}."""
        # A trace export is often one huge value, which should be parsed only once.
        is_short = len(self._first_records) < _SAMPLE_SIZE
        for record in self._first_records if is_short else read_records(self.text):
            self.line = record.line
            if items := _enveloped(record.value):
                yield from items
            else:
                yield record.value

    @cached_property
    def sample(self) -> list[Any]:
        """The first records, to recognise a format by. Empty when the file is not JSON."""
        sample = list(islice(self.records(), _SAMPLE_SIZE)) if self.is_json else []
        self.line = None
        return sample

    @property
    def head(self) -> Json:
        """The first record, if that is an object."""
        return self.sample[0] if self.sample and isinstance(self.sample[0], dict) else {}

    @contextmanager
    def counting_apart(self) -> Iterator[Counter[str]]:
        """Keep what is left out within the block off the notes, as a trace repeats it in each request."""
        whole, self.left_out = self.left_out, Counter()
        try:
            yield self.left_out
        finally:
            self.left_out = whole

    @property
    def notes(self) -> list[str]:
        return [
            *(msg("Left out {what}: {count}", what, count) for what, count in self.left_out.items()),
            *self.remarks,
        ]


def _enveloped(value: Any) -> list[Any] | None:
    if isinstance(value, dict) and _OWN_RECORD.isdisjoint(value):
        for name in _ENVELOPES:
            if isinstance(items := value.get(name), list) and items and isinstance(items[0], dict):
                return items
    return None


@dataclass(frozen=True)
class Format:
    """The value of an entry point in the group `turnproof.formats`."""

    recognises: Callable[[Source], bool]
    read: Callable[[Source], Iterable[Dialog]]
