"""Tells one bad turn from an agent that no further request will reach."""

import time

from turnproof.agents.protocol import Cause, Failure

#: Seconds without a connection before the run ends: at the start, and once the agent has been reached.
PATIENCE_AT_START = 1.0
PATIENCE_IN_RUN = 10.0
#: A gateway answers for a dead agent with errors. That is taken for an outage after so many lost turns
#: in a row and so many seconds.
OUTAGE_TURNS = 20
OUTAGE_SECONDS = 60.0


class Health:
    def __init__(self) -> None:
        self.answered = False
        self._reached = False
        self._unreachable_since: float | None = None
        self._last_answer = time.monotonic()
        self._lost_turns = 0

    def note_answer(self) -> None:
        self.answered = self._reached = True
        self._unreachable_since = None
        self._last_answer = time.monotonic()
        self._lost_turns = 0

    def is_hopeless(self, failure: Failure, *, started: float, last_attempt: bool) -> bool:
        """Notes a failed attempt at a turn first tried at `started`, and says whether the run should end."""
        now = time.monotonic()
        if failure.cause is Cause.UNREACHABLE:
            if self._unreachable_since is None:
                self._unreachable_since = now if self._reached else started
            if self._reached:
                return now - self._unreachable_since > PATIENCE_IN_RUN
            return last_attempt or now - self._unreachable_since > PATIENCE_AT_START
        self._reached = True
        self._unreachable_since = None
        if failure.cause is Cause.FATAL or (failure.cause is Cause.MISDIRECTED and not self.answered):
            return True
        if not last_attempt or failure.cause in (Cause.REJECTED, Cause.EMPTY):
            return False
        # Turns that always stall pile up at the end of a run, but others were answered while they waited.
        if started < self._last_answer:
            return False
        self._lost_turns += 1
        wrong_service = failure.cause is Cause.GARBLED and not self.answered
        return self._lost_turns >= OUTAGE_TURNS and (
            wrong_service or now - self._last_answer > OUTAGE_SECONDS
        )
