"""What each entry of `varies` lets pass, so that one that is too wide or misspelled is seen."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from turnproof.compare import values
from turnproof.compare.structured import parse_structure
from turnproof.compare.varies import freed_share, matches
from turnproof.dialog import Dialog, Message, Turn
from turnproof.errors import InputError
from turnproof.messages import joined, msg
from turnproof.messages.terms import turns_counted
from turnproof.patterns import PatternError
from turnproof.replay.pairs import accepted_texts
from turnproof.replay.results import DialogResult, Freed
from turnproof.replay.settings import Gate
from turnproof.replay.toolbox import calls_in, varies_in
from turnproof.text.quoting import quote

_MOST_ENTRIES, _MOST_EXAMPLES = 10, 3
#: An answer of fewer words may well be nothing but an id or a date.
_PROSE_WORDS = 8
_NEARLY_ALL = 0.8


def freed_in(
    varies: Sequence[str], expected: str, recorded: Sequence[Message], actual: str, reply: Sequence[Message]
) -> list[Freed]:
    """For each entry, the first of its values that differs."""
    found = []
    for entry in dict.fromkeys(varies):
        old, new = _covered(entry, [expected], recorded), _covered(entry, [actual], reply)
        if set(old) != set(new):  # otherwise they have at most changed places
            both = set(old) & set(new)
            old, new = ([value for value in side if value not in both] for side in (old, new))
        pairs = zip(old, new, strict=False)
        found += [Freed(entry=entry, expected=a, actual=b) for a, b in pairs if a != b][:1]
    return found


def check_varies(dialogs: Sequence[Dialog], gate: Gate) -> None:
    """Try the run's patterns on the reference, before any request is paid for."""
    answers = {turn.answer for dialog in dialogs for turn in dialog.turns} if gate.varies else ()
    prose = [text for text in answers if len(text.split()) >= _PROSE_WORDS and _as_json(text) is None]
    for entry in gate.varies:
        try:
            share = freed_share(entry, prose)
        except PatternError as error:
            raise InputError(str(error)) from None
        if share >= _NEARLY_ALL:
            raise InputError(
                "`varies` has {pattern!r}, which frees {share:.0%} of the reference's answers. Narrow it.",
                entry,
                share,
            )


def varies_notes(dialogs: Sequence[Dialog], results: Sequence[DialogResult], gate: Gate) -> list[str]:
    by_entry: dict[str, list[Freed]] = defaultdict(list)
    for freed in (each for d in results for turn in d["turns"] for each in turn.get("freed", ())):
        by_entry[freed["entry"]].append(freed)
    notes = []
    for entry, own in sorted(by_entry.items(), key=lambda item: -len(item[1]))[:_MOST_ENTRIES]:
        examples = list(dict.fromkeys(f"{quote(each['expected'])} → {quote(each['actual'])}" for each in own))
        shown = ", ".join(examples[:_MOST_EXAMPLES]) + "…" * (len(examples) > _MOST_EXAMPLES)
        notes.append(
            msg("In `varies`, {entry} freed {turns}: {examples}", entry, turns_counted(len(own)), shown)
        )
    if idle := _idle([turn for dialog in dialogs for turn in dialog.turns], gate):
        names = joined(", ", idle[:_MOST_ENTRIES])
        notes.append(msg("In `varies`, these free nothing in the reference: {entries}", names))
    return notes


def _idle(turns: Sequence[Turn], gate: Gate) -> list[str]:
    used: dict[str, bool] = {}
    for turn in turns:
        for entry in varies_in(turn, gate):
            used[entry] = used.get(entry) or bool(_covered(entry, accepted_texts(turn), turn.reply))
    return [entry for entry, is_used in used.items() if not is_used]


def _covered(entry: str, texts: Sequence[str], reply: Sequence[Message]) -> list[str]:
    """The values that an entry frees in these answers and in the reply's calls."""
    written = (*texts, *(call.arguments for call in calls_in(reply)))
    return [value for text in written for value in _within(entry, _as_json(text) or text, ())]


def _as_json(text: str) -> Any:
    with suppress(ValueError):
        return parse_structure(text)
    return None


def _within(entry: str, value: Any, path: values.Path) -> Iterator[str]:
    if values.is_named(path, [entry]):
        if not values.is_blank(value):
            yield value if isinstance(value, str) else values.show(value)
    elif isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _within(entry, item, (*path, step))
    elif value is not None and not isinstance(value, bool):
        text = str(value)
        yield from (text[start:end] for (start, end), _ in matches(text, [entry], values.key_of(path)))
