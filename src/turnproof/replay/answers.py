"""An agent's replies as messages of a log, and back."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from turnproof.agents.protocol import Reply, Usage
from turnproof.dialog import Dialog, Message, Sample
from turnproof.read_only import changed
from turnproof.replay.player import Replies, opening, tools_defined
from turnproof.replay.settings import Playback
from turnproof.replay.toolbox import UNAVAILABLE


def logged_messages(reply: Reply, turn_id: int | None = None) -> list[Message]:
    """The reply's messages; the last one carries the latency and the tokens of the whole turn."""
    messages = [
        changed(message, turn_id=turn_id) for message in reply.messages[: None if reply.error else -1]
    ]
    if reply.error or not reply.messages:
        return [*messages, Message("assistant", turn_id=turn_id, error=reply.error)]
    measured: dict[str, Any] = {"latency_ms": round(reply.latency_ms, 1)}
    measured |= reply.usage.counts()
    if reply.cut_off:
        measured["finish_reason"] = "length"
    last = reply.messages[-1]
    return [*messages, changed(last, turn_id=turn_id, metadata={**last.metadata, **measured})]


def logged_reply(messages: Sequence[Message]) -> Reply:
    measured = messages[-1].metadata
    latency = measured.get("latency_ms")
    return Reply(
        tuple(messages),
        Usage.counted(measured),
        latency if isinstance(latency, int | float) else 0,
        cut_off=measured.get("finish_reason") == "length",
        error=next((m.error for m in messages if m.role == "assistant" and m.error), None),
    )


def as_sample(reply: Reply) -> Sample | None:
    """What the agent said and did, without what the run measured. A failed or cut-off answer is none."""
    if reply.error or reply.cut_off or not (reply.text.strip() or any(m.tool_calls for m in reply.messages)):
        return None
    # What it said for want of a result is not how it answers.
    informed = takewhile(lambda message: message.content != UNAVAILABLE, reply.messages)
    return tuple(changed(message, turn_id=None, timestamp=None, metadata={}) for message in informed)


def answered(dialog: Dialog, replies: Replies, playback: Playback) -> Dialog:
    """The dialog with the new answers in place of the recorded ones."""
    messages = opening(dialog, playback)
    for turn in dialog.turns:
        reply, turn_id = replies.get(turn.number), (turn.reply or turn.prompt)[0].turn_id
        messages += turn.prompt
        messages += turn.reply if reply is None else logged_messages(reply, turn_id)
    return Dialog(dialog.id, tuple(messages), tools_defined(dialog, playback), dialog.metadata)
