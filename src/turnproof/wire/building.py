"""From messages to a checked dialog."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from turnproof.dialog import Dialog, Message, Tool, calls_with_results
from turnproof.limits import MAX_DIALOG_MESSAGES, MAX_MESSAGE_CHARACTERS
from turnproof.messages import msg
from turnproof.wire.values import Malformed, shown


def check_length(dialog_id: str, count: int) -> None:
    if count > MAX_DIALOG_MESSAGES:
        raise Malformed(
            "dialog {dialog} has more than the limit of {limit:,} messages",
            shown(dialog_id),
            MAX_DIALOG_MESSAGES,
        )


def build_dialog(
    dialog_id: str,
    messages: Sequence[Message],
    tools: Sequence[Tool] = (),
    metadata: Mapping[str, Any] | None = None,
    lines: Sequence[int] = (),
) -> Dialog:
    """`lines` has each message's line, when they do not all stand on the one being read."""
    if not messages:
        raise Malformed("dialog {dialog} has no messages", shown(dialog_id))
    check_length(dialog_id, len(messages))
    needs_ids = False
    for index, message in enumerate(messages):
        size = len(message.content)
        for call in message.tool_calls:
            size += len(call.arguments)
            needs_ids |= not call.id
        if size > MAX_MESSAGE_CHARACTERS:
            cause = msg("a message is longer than the limit of {limit:,} characters", MAX_MESSAGE_CHARACTERS)
            raise Malformed(cause, line=lines[index] if lines else None)
        needs_ids |= message.role == "tool" and not message.tool_call_id
    linked = _with_call_ids(messages) if needs_ids else messages
    dialog = Dialog(dialog_id, tuple(linked), tuple(tools), metadata or {})
    _check_turn_numbers(dialog, lines)
    return dialog


def _check_turn_numbers(dialog: Dialog, lines: Sequence[int]) -> None:
    starts: dict[int, int] = {}
    for turn in dialog.turns:
        if (earlier := starts.setdefault(turn.number, turn.start)) != turn.start:
            raise duplicate_turn(
                turn.number, dialog.id, (lines[earlier], lines[turn.start]) if lines else None
            )


def duplicate_turn(number: int, dialog_id: str, lines: tuple[int, int] | None) -> Malformed:
    cause = msg("duplicate turn {number} in dialog {id}", number, shown(dialog_id))
    return (
        Malformed("{cause}; it is also on line {line}", cause, lines[0], line=lines[1])
        if lines
        else Malformed(cause)
    )


def _with_call_ids(messages: Sequence[Message]) -> list[Message]:
    """Model APIs refuse a history in which calls and results are not paired by id."""
    named = []
    count = 0
    for message in messages:
        calls = [replace(c, id=c.id or f"call_{count + n}") for n, c in enumerate(message.tool_calls, 1)]
        count += len(calls)
        named.append(replace(message, tool_calls=tuple(calls)))
    ids = {id(result): call.id for call, result in calls_with_results(named) if result}
    return [replace(m, tool_call_id=ids[id(m)]) if id(m) in ids else m for m in named]


def numbered(dialog: Dialog) -> Dialog:
    """The dialog with a turn_id on every message; what comes before the first question is turn 0."""
    if any(message.turn_id is not None for message in dialog.messages):
        return dialog
    numbers = [0] * len(dialog.messages)
    for turn in dialog.turns:
        length = len(turn.prompt) + len(turn.reply)
        numbers[turn.start : turn.start + length] = [turn.number] * length
    messages = (replace(message, turn_id=n) for message, n in zip(dialog.messages, numbers, strict=True))
    return replace(dialog, messages=tuple(messages))


def dialog_field(dialog: Dialog, name: str) -> Any:
    """A field such as `simulation`, whether the log has it on the dialog or on any of its messages."""
    holders = (dialog.metadata, *(message.metadata for message in dialog.messages))
    return next((holder[name] for holder in holders if holder.get(name) is not None), None)
