"""What a log holds, in a few lines for the user."""

from collections.abc import Sequence

from turnproof.dialog import Dialog, calls_with_results
from turnproof.wire.roles import SPEAKER


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def size(dialogs: Sequence[Dialog]) -> str:
    turns = sum(len(dialog.turns) for dialog in dialogs)
    return f"{count(len(dialogs), 'dialog')}, {count(turns, 'turn')}"


def details(dialogs: Sequence[Dialog]) -> list[str]:
    messages = [message for dialog in dialogs for message in dialog.messages]
    calls = [result for dialog in dialogs for _, result in calls_with_results(dialog.messages)]
    unscored = [message for message in messages if not message.scored]
    by_operators = sum(SPEAKER in message.metadata for message in unscored)
    figures = {
        "Tool calls": len(calls),
        "Tool calls with no recorded result": calls.count(None),
        "Operator messages, kept as history and not scored": by_operators,
        "Other messages kept as history and not scored": len(unscored) - by_operators,
        "Turns with no answer to score": sum(not turn.scored for dialog in dialogs for turn in dialog.turns),
        "Dialogs with no user message": sum(not dialog.turns for dialog in dialogs),
    }
    return [f"{label}: {number}" for label, number in figures.items() if number]
