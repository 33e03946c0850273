"""Tells half a stream from a whole one, for a service with no end mark that we know."""

import re

from turnproof.agents.protocol import Failure
from turnproof.messages import msg

_HABIT = 3
_UNFINISHED = re.compile(
    r"(?:[,(«—]| (?:the|an?|and|or|but|your|our|if|to|of|on|at|in|with|from|by|is|are|will|be"
    r"|и|или|но|а|если|чтобы|в|на|с|к|по|о|от|до|из|у|за|для|через|ваш|не)"
    # A paragraph that ends its first sentence, and not its last.
    r"|[a-zа-яё]{3}[.!?] [A-ZА-ЯЁ][^.!?\n]* [a-zа-яё]+)\Z"
)


class UnmarkedEnds:
    def __init__(self) -> None:
        self._closed = 0
        self._ever_unclosed = False

    def check(self, text: str, *, is_closed: bool) -> None:
        """`is_closed` if the stream's last event was no piece of the answer."""
        if is_closed:
            self._closed += 1
            return
        breaks_a_habit = self._closed >= _HABIT and not self._ever_unclosed
        text = text.strip()
        if breaks_a_habit or _UNFINISHED.search(text[-500:]) or (text[:2] == '{"' and text[-1] != "}"):
            raise Failure(
                msg(
                    "the stream has no end mark, and seems to stop halfway. Name its last event in the "
                    "option done, or set may_end to @ to take every stream as whole"
                )
            )
        self._ever_unclosed = True
