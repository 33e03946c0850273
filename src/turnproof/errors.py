"""The failures that end a run. Each message says what went wrong and what to fix."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from turnproof.messages import Msg, joined, msg, recognised

if TYPE_CHECKING:
    from pydantic import ValidationError


class Worded(Exception):
    """Takes what `msg` takes, or a message. `str(error)` gives that message."""

    def __init__(self, code: str = "", *values: object) -> None:
        super().__init__(code if isinstance(code, Msg) else msg(str(code), *values))


class TurnproofError(Worded):
    """Shown to the user as one message, with no traceback."""

    exit_code = 3


class InputError(TurnproofError, ValueError):
    """A bad option or file, or nothing to test."""

    exit_code = 2


class ServiceError(TurnproofError):
    """No further request can succeed: a wrong key, a spent quota, an unreachable server."""


class ModelError(TurnproofError):
    """A local model could not be downloaded or loaded."""


@contextmanager
def blaming(role: str) -> Iterator[None]:
    """A client names only its address, which the agent, the simulator and the arbiter often share."""
    try:
        yield
    except ServiceError as error:
        raise ServiceError("The {role} failed: {error}", role, str(error)) from None


def first_fault(error: "ValidationError") -> str:
    """Where the first refused value stands, and what is wrong with it."""
    fault = error.errors()[0]
    place = ".".join(map(str, fault["loc"]))
    return joined(": ", filter(None, [place, fault_text(fault)]))


def fault_text(fault: Any, must: str = msg("Input should")) -> str:
    """One of pydantic's errors: as a message if it is a common one, and otherwise in pydantic's words."""
    about = fault.get("ctx") or {}
    if fault["type"] == "value_error":
        return str(about["error"])
    limit = next(iter(about.values()), "")
    limit = int(limit) if isinstance(limit, float) and limit.is_integer() else limit
    common = [
        msg("Field required"),
        msg("Extra inputs are not permitted"),
        msg("String should have at most {limit} characters", limit),
        msg("String should match pattern '{pattern}'", limit),
        msg("{must} be a valid string", must),
        msg("{must} be a valid boolean", must),
        msg("{must} be a valid boolean, unable to interpret input", must),
        msg("{must} be a valid integer", must),
        msg("{must} be a valid integer, got a number with a fractional part", must),
        msg("{must} be a valid integer, unable to parse string as an integer", must),
        msg("{must} be a valid number", must),
        msg("{must} be a valid number, unable to parse string as a number", must),
        msg("{must} be a finite number", must),
        msg("{must} be greater than {limit}", must, limit),
        msg("{must} be greater than or equal to {limit}", must, limit),
        msg("{must} be less than or equal to {limit}", must, limit),
        msg("{must} be {choices}", must, joined(msg(" or "), str(about.get("expected")).rsplit(" or ", 1))),
    ]
    return recognised(fault["msg"].replace("Input should", must), common)
