"""The failures that end a run. Each message says what went wrong and what to fix."""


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
