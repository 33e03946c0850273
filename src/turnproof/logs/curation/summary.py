"""What a log holds, in a few lines for the user."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from turnproof.dialog import Dialog, Turn, calls_with_results
from turnproof.messages import msg, recognised
from turnproof.messages.terms import LANGUAGES, some_of
from turnproof.wire.roles import SPEAKER

_NAMED = 15


@dataclass(frozen=True)
class Coverage:
    """Of a log's tools, languages or topics."""

    covered: list[str]
    missed: list[str]

    @classmethod
    def of(cls, in_log: Iterable[str], chosen: Iterable[str | None]) -> "Coverage":
        names, held = dict.fromkeys(in_log), set(chosen)
        return cls([name for name in names if name in held], [name for name in names if name not in held])


def called_tools(dialogs: Iterable[Dialog]) -> tuple[str, ...]:
    return tuple(sorted({call.name for dialog in dialogs for m in dialog.messages for call in m.tool_calls}))


def coverage_lines(coverage: dict[str, Coverage]) -> list[str]:
    titles = {"tools": msg("Tools"), "languages": msg("Languages"), "topics": msg("Topics")}
    lines = []
    for kind, each in coverage.items():
        if total := len(each.covered) + len(each.missed):
            counts = msg("{what} covered: {count} of {total}", titles[kind], len(each.covered), total)
            lines += [counts + (" (" + _listed(each.covered) + ")" if each.covered else "")]
            if each.missed:
                lines.append(msg("{what} not covered: {names}", titles[kind], _listed(each.missed)))
    return lines


def _listed(names: Sequence[str]) -> str:
    return some_of([recognised(name, LANGUAGES) for name in names], _NAMED)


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
    answered = ((dialog, turn) for dialog in dialogs for turn in dialog.turns if turn.answer)
    return next(answered, None) or next((dialog, dialog.turns[0]) for dialog in dialogs if dialog.turns)
