"""What the verdict is shown of a turn. All of it is the reference's own: a new prompt vouches for nothing."""

from turnproof.compare.finding import Context, Pair
from turnproof.dialog import Dialog, Sample, Turn, final_text


def accepted_texts(turn: Turn) -> list[str]:
    """The text of a recorded error is no answer to hold the agent to."""
    also = (text for message in turn.reply for text in message.also)
    return [text for text in dict.fromkeys(("" if turn.error else turn.answer, *also)) if text.strip()]


def answered_samples(turn: Turn) -> list[Sample]:
    """One that stopped at a call has said nothing yet, so it cannot show what an answer may lack."""
    return [sample for sample in turn.samples if final_text(sample).strip() and not sample[-1].tool_calls]


def pairs_for(dialog: Dialog, turn: Turn, answer: str, varies: tuple[str, ...] = ()) -> list[Pair]:
    """One for each accepted text. The samples belong to the recorded answer alone."""
    context, samples = _context(dialog, turn), tuple(map(final_text, answered_samples(turn)))
    return [
        Pair(text, answer, turn.user, varies, samples if text == turn.answer else (), context)
        for text in accepted_texts(turn) or [""]
    ]


def _context(dialog: Dialog, turn: Turn) -> Context:
    earlier = dialog.messages[: turn.start]
    seen = (*earlier, *turn.prompt, *turn.reply)
    return Context(
        prompt="\n\n".join(message.content for message in seen if message.role == "system"),
        history=tuple(message.content for message in earlier if message.role in ("user", "assistant")),
        results=tuple(message.content for message in seen if message.role == "tool"),
    )
