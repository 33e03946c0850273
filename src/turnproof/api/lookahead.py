"""Replaying the next tests' dialogs together with the current one, so that a suite runs concurrently."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

from turnproof.dialog import Dialog
from turnproof.errors import InputError

T = TypeVar("T")

#: Set by the pytest plugin while a test runs: its dialog, and those of the same test's next cases.
upcoming: list[Dialog] = []
#: Results that were asked ahead, by their kind and the dialog's identity.
ready: dict[tuple[str, int], tuple[Dialog, Any]] = {}


def looked_ahead(kind: str, dialog: Dialog, run: Callable[[Sequence[Dialog]], Sequence[T]]) -> T:
    """Each result is handed out once, so asking for a dialog again asks the agent again."""
    if not upcoming or upcoming[0] is not dialog:
        return run([dialog])[0]
    if (kind, id(dialog)) not in ready:
        by_id = {other.id: other for other in reversed(upcoming) if (kind, id(other)) not in ready}
        batch = list(reversed(by_id.values()))
        try:
            ready.update({(kind, id(d)): (d, result) for d, result in zip(batch, run(batch), strict=True)})
        except InputError:
            return run([dialog])[0]  # the fault may be another test's
    return cast(T, ready.pop((kind, id(dialog)))[1])
