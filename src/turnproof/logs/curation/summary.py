"""What a log holds, in a few lines for the user."""

from collections.abc import Sequence

from turnproof.dialog import Dialog, Turn, calls_with_results
from turnproof.messages import msg
from turnproof.wire.roles import SPEAKER


def size(dialogs: Sequence[Dialog]) -> str:
    turns = sum(len(dialog.turns) for dialog in dialogs)
    return msg("{n} dialog|{n} dialogs", len(dialogs)) + ", " + msg("{n} turn|{n} turns", turns)


def details(dialogs: Sequence[Dialog]) -> list[str]:
    messages = [message for dialog in dialogs for message in dialog.messages]
    calls = [result for dialog in dialogs for _, result in calls_with_results(dialog.messages)]
    unscored = [message for message in messages if not message.scored]
    by_operators = sum(SPEAKER in message.metadata for message in unscored)
    figures = {
        msg("Tool calls"): len(calls),
        msg("Tool calls with no recorded result"): calls.count(None),
        msg("Operator messages, kept as history and not scored"): by_operators,
        msg("Other messages kept as history and not scored"): len(unscored) - by_operators,
        msg("Turns with no answer to score"): sum(
            not turn.scored for dialog in dialogs for turn in dialog.turns
        ),
        msg("Dialogs with no user message"): sum(not dialog.turns for dialog in dialogs),
    }
    return [label + f": {number}" for label, number in figures.items() if number]


def first_exchange(dialogs: Sequence[Dialog]) -> tuple[Dialog, Turn]:
    """The first turn that has an answer, or else the first of all."""
    turns = [(dialog, turn) for dialog in dialogs for turn in dialog.turns]
    return next((each for each in turns if each[1].answer), turns[0])
