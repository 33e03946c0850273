"""The dialogs that a run starts from."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from turnproof.dialog import Dialog
from turnproof.errors import InputError
from turnproof.files import file_digest
from turnproof.logs import dialog_lines, read_log
from turnproof.messages import msg
from turnproof.options.common import Log, Progress
from turnproof.wire.dialogs import dialog_from_messages

T = TypeVar("T")
AnyDialog = Dialog | list[dict[str, Any]]
#: A log's path, or dialogs that are already in memory.
Dialogs = str | Path | Sequence[Dialog]


def tracked(items: Sequence[T], label: str, progress: Progress) -> Iterator[T]:
    with progress(len(items), label) as advance:
        for item in items:
            yield item
            advance()


def as_dialog(dialog: AnyDialog) -> Dialog:
    return dialog if isinstance(dialog, Dialog) else dialog_from_messages(dialog)


@dataclass(frozen=True)
class Input:
    dialogs: Sequence[Dialog]
    notes: list[str]
    path: Path | None = None
    #: What messages call dialogs that come from no file.
    title: str = msg("the given dialogs")

    @property
    def name(self) -> str:
        return str(self.path or self.title)

    def paths(self) -> list[Path]:
        return [self.path] if self.path else []

    def digest(self) -> str:
        if self.path and self.path.is_file():
            return file_digest(self.path)
        return hashlib.sha256(b"".join(map(dialog_lines, self.dialogs))).hexdigest()


def read_input(source: Dialogs, options: Log) -> Input:
    if isinstance(source, str | Path):
        log = read_log(source, **options.reading)
        return Input(log.dialogs, list(log.notes), Path(source))
    for dialog_id, count in Counter(dialog.id for dialog in source).most_common(1):
        if count > 1:
            raise InputError("{count} dialogs have the id {dialog}.", count, dialog_id)
    return Input(source, [])
