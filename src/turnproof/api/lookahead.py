"""Replaying the next tests' dialogs together with the current one, so that a suite runs concurrently."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from turnproof.dialog import Dialog
from turnproof.errors import InputError

T = TypeVar("T")

#: Set by the pytest plugin while a test runs: its dialog, and those of the same test's next cases.
upcoming: list[Dialog] = []


class Lookahead(Generic[T]):
    """Each result is handed out once, so asking for a dialog again asks the agent again."""

    def __init__(self) -> None:
        self._ready: dict[int, tuple[Dialog, T]] = {}
        _all.append(self)

    def get(self, dialog: Dialog, run: Callable[[Sequence[Dialog]], Sequence[T]]) -> T:
        if not upcoming or upcoming[0] is not dialog:
            return run([dialog])[0]
        if id(dialog) not in self._ready:
            by_id = {other.id: other for other in reversed(upcoming) if id(other) not in self._ready}
            batch = list(reversed(by_id.values()))
            try:
                self._ready |= {id(d): (d, result) for d, result in zip(batch, run(batch), strict=True)}
            except InputError:
                return run([dialog])[0]  # the fault may be another test's
        return self._ready.pop(id(dialog))[1]

    def forget(self) -> None:
        self._ready.clear()


_all: list[Lookahead[Any]] = []


def forget_all() -> None:
    for lookahead in _all:
        lookahead.forget()
