"""What every kind of user does, and the simplest one."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from turnproof.dialog import Message
from turnproof.simulate.results import Ending


class Line(NamedTuple):
    """What a customer sees of a chat: no system prompt and no tool traffic."""

    by_user: bool
    text: str


class Interrupted(Exception):
    """The conversation cannot be judged."""

    def __init__(self, ending: Ending, reason: str = "") -> None:
        super().__init__(reason)
        self.ending: Ending = ending


class User(Protocol):
    async def speak(self, chat: Sequence[Line]) -> str | None:
        """The next message, or None to leave. The agent answers every message."""

    #: Why the user left, or will leave before saying anything more.
    ending: Ending | None


def visible(messages: Sequence[Message]) -> list[Line]:
    """The agent's messages in a row are one line."""
    chat: list[Line] = []
    for message in messages:
        if message.role == "user":
            chat.append(Line(True, message.content))
        elif message.role == "assistant":
            before = chat.pop().text if chat and not chat[-1].by_user else ""
            chat.append(Line(False, f"{before}\n{message.content}".strip()))
    return chat


class ScriptUser:
    def __init__(self, script: Sequence[str]) -> None:
        self._rest = list(reversed(script))
        self.ending: Ending | None = None

    async def speak(self, chat: Sequence[Line]) -> str | None:
        if len(self._rest) <= 1:
            self.ending = "script_end"
        return self._rest.pop() if self._rest else None
