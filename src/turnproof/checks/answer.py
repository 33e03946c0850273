"""One answer of the agent's, as a rule sees it."""

from dataclasses import dataclass
from functools import cached_property

from turnproof.checks.calls import Call, calls_of
from turnproof.dialog import Dialog, Message, Turn


@dataclass(frozen=True)
class Answer:
    #: The conversation before it, up to the user's message.
    history: tuple[Message, ...]
    #: All that the agent said and called in this turn, with the results.
    reply: tuple[Message, ...]
    #: In a replay or a comparison, the reference's text for this turn.
    reference: str | None = None

    @cached_property
    def dialog(self) -> Dialog:
        return Dialog("", (*self.history, *self.reply))

    @property
    def text(self) -> str:
        """With any "let me check", since the customer reads that too."""
        said = (m.content for m in self.reply if m.role == "assistant" and m.scored and m.content.strip())
        return "\n\n".join(said)

    @cached_property
    def calls(self) -> list[Call]:
        return [call for call in calls_of(self.dialog) if call.message >= len(self.history)]


def answer_to(dialog: Dialog, turn: Turn, reference: str | None = None) -> Answer:
    return Answer(dialog.messages[: turn.start] + turn.prompt, turn.reply, reference)
