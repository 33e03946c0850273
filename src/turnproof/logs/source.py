"""What a format is given to read, and what it must provide."""

import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

from turnproof.decoding import text_and_encoding, unpack
from turnproof.dialog import Dialog
from turnproof.limits import MAX_FILE_BYTES
from turnproof.logs.records import Record, is_json, read_records
from turnproof.messages import msg
from turnproof.wire.origin import Origin
from turnproof.wire.values import Json, Malformed, first

if TYPE_CHECKING:
    from turnproof.logs.tables.grid import Grid

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ENVELOPES = ("data", "dialogs", "records", "rows", "runs", "tickets", "goldens")
_OWN_RECORD = frozenset({"role", "messages", "name", "dialog_id", "session_id", "conversation_id"})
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
        on_percent: Callable[[], object] | None = None,
    ) -> None:
        self.data = unpack(data, name, max_bytes)
        super().__init__(name, roles)
        self.max_bytes = max_bytes
        self.columns = columns
        self.remarks: list[str] = []
        self._pages: set[str] = set()
        self._has_more_pages = False
        self._on_percent, self._percent = on_percent, 0
        #: The part of the progress bar, in percent, that one pass over the file fills.
        self.stretch = 0, 100

    def reached(self, position: int, end: int) -> None:
        """For a progress bar. A format may read the file several times, so only the furthest counts."""
        if self._on_percent:
            low, high = self.stretch
            while self._percent < min(high, low + (high - low) * position // end):
                self._percent += 1
                self._on_percent()

    @property
    def is_workbook(self) -> bool:
        return self.data.startswith(_WORKBOOK_SIGNATURES)

    @cached_property
    def _encoding(self) -> str:
        encoding = text_and_encoding(self.data, self.name)[1]
        if encoding.startswith("Windows"):
            self.remarks.append(
                msg("Read as {encoding}. If letters look wrong, save the file as UTF-8.", encoding)
            )
        return encoding

    @cached_property
    def text(self) -> str:
        return self.data.decode(self._encoding)

    def stream(self) -> io.TextIOWrapper:
        """The text a line at a time, with any line ending as a line feed."""
        return io.TextIOWrapper(io.BytesIO(self.data), self._encoding)

    @cached_property
    def start(self) -> str:
        return self.stream().read(200_000)

    @cached_property
    def is_json(self) -> bool:
        return not self.is_workbook and is_json(self.start)

    @cached_property
    def _first_records(self) -> list[Record]:
        return list(islice(read_records(self.text), _SAMPLE_SIZE))

    def records(self) -> Iterator[Any]:
        """Each line of JSONL or item of a JSON array, which may be wrapped as in {"data": [...]}."""
        # A trace export is often one huge value, which should be parsed only once.
        is_short, size = len(self._first_records) < _SAMPLE_SIZE, len(self.text)
        for record in self._first_records if is_short else read_records(self.text):
            self.line = record.line
            if items := _enveloped(record.value):
                self._note_page(record.value)
                for count, item in enumerate(items, start=1):
                    yield item
                    self.reached(record.start + (record.end - record.start) * count // len(items), size)
            else:
                yield record.value
                self.reached(record.end, size)

    def _note_page(self, page: Json) -> None:
        """Pages may be joined in one file: then the last one tells, or their numbers do."""
        about = page | page["meta"] if isinstance(page.get("meta"), dict) else page
        self._pages.add(str(about.get("page")))
        total = first(about, "totalPages", "total_pages")
        self._has_more_pages = bool(first(about, "has_more", "cursor", "next_page")) or (
            isinstance(total, int) and len(self._pages) < total
        )

    @cached_property
    def grid(self) -> "Grid":
        """The file as rows, whether it is a table or JSON."""
        from turnproof.logs.tables.grid import log_grid

        return log_grid(self)

    @cached_property
    def first_row(self) -> Json:
        """As `head`, but of a table too, where an empty cell is None."""
        with suppress(Malformed), self.counting_apart():  # another package's format may be neither
            if not self.is_json:
                return dict.fromkeys(self.grid.header) | next(self.grid.rows(), (0, {}))[1]
        return self.head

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
        notes = [msg("Left out {what}: {count}", what, count) for what, count in self.left_out.items()]
        if self._has_more_pages:
            notes.append(
                msg(
                    "The export has more pages than this file, so dialogs may lack turns. Join all its pages."
                )
            )
        return list(dict.fromkeys([*notes, *self.remarks]))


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
