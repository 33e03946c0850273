"""Which dialogs can be replayed together with the running test's."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile

import pytest

from turnproof.api import lookahead
from turnproof.dialog import Dialog

# Bounds what is wasted when the run stops at a failure.
_MOST = 200
_PLACES = pytest.StashKey[dict[pytest.Item, int]]()


@contextmanager
def looking_ahead(item: pytest.Item) -> Iterator[None]:
    # An xdist worker does not know which tests it will be given.
    if _dialog_of(item) is None or hasattr(item.config, "workerinput"):
        yield
        return
    cases = _this_and_next_cases(item)
    lookahead.upcoming[:] = [dialog for case in cases if (dialog := _dialog_of(case))]
    try:
        yield
    finally:
        lookahead.upcoming.clear()
        if len(cases) == 1:
            lookahead.ready.clear()


def _this_and_next_cases(item: pytest.Item) -> list[pytest.Item]:
    session = item.session
    if _PLACES not in session.stash:
        session.stash[_PLACES] = {each: place for place, each in enumerate(session.items)}
    start = session.stash[_PLACES][item] + 1
    function = getattr(item, "function", None)

    def is_same_test(other: pytest.Item) -> bool:
        return other.parent is item.parent and getattr(other, "function", None) is function

    following = takewhile(is_same_test, session.items[start : start + _MOST])
    return [item, *(case for case in following if not _may_be_skipped(case))]


def _may_be_skipped(item: pytest.Item) -> bool:
    return any(mark.name in ("skip", "skipif", "xfail") for mark in item.iter_markers())


def dialogs_of(item: pytest.Item) -> list[Dialog]:
    return [value for value in _parameters(item) if isinstance(value, Dialog)]


def _dialog_of(item: pytest.Item) -> Dialog | None:
    """The dialog that is the test's only parameter."""
    values = _parameters(item)
    return values[0] if len(values) == 1 and isinstance(values[0], Dialog) else None


def _parameters(item: pytest.Item) -> list[object]:
    if isinstance(item, pytest.Function):
        return list(item.callspec.params.values()) if hasattr(item, "callspec") else []
    return [getattr(item, "dialog", None)]
