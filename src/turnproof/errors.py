"""The failures that end a run. Each message says what went wrong and what to fix."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class TurnproofError(Exception):
    """Shown to the user as one message, with no traceback."""

    exit_code = 3


class InputError(TurnproofError, ValueError):
    """A bad option or file, or nothing to test."""

    exit_code = 2


class ServiceError(TurnproofError):
    """No further request can succeed: a wrong key, a spent quota, an unreachable server."""


class ModelError(TurnproofError):
    """A local model could not be downloaded or loaded."""


def first_fault(error: "ValidationError") -> str:
    """Where the first refused value stands, and what is wrong with it."""
    fault = error.errors()[0]
    return ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]]))
