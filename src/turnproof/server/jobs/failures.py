"""What becomes of an exception inside a job."""

import logging

from turnproof.errors import ServiceError, TurnproofError
from turnproof.messages import msg
from turnproof.server.refusals import Refusal

#: A job that kills its worker every time must not do so for ever.
_MOST_ATTEMPTS = 25


class Superseded(Exception):
    """The job was cancelled, or another worker has taken it over."""


def require_attempts_left(attempt: int) -> None:
    if attempt > _MOST_ATTEMPTS:
        raise ServiceError("The conversation was interrupted {limit} times.", _MOST_ATTEMPTS)


def explain(error: Exception) -> str:
    """The reason to store. An unforeseen error may quote anything, so it goes to the log only."""
    if isinstance(error, TurnproofError | Refusal):
        return str(error)
    logging.getLogger("turnproof.server").error("A job failed", exc_info=error)
    return msg("Internal error ({kind}). The server's log has the details.", type(error).__name__)
