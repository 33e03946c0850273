"""Logs that were joined into one file, and use the same ids for different dialogs."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import timedelta

from turnproof.dialog import Dialog
from turnproof.logs.ordering import Row, is_shuffled
from turnproof.logs.source import Source
from turnproof.logs.times import Clock
from turnproof.messages import msg
from turnproof.wire.building import duplicate_turn
from turnproof.wire.values import Malformed

REPEATED_HEADERS = msg("repeated header rows")
REUSED_IDS = msg("Some ids stand for several dialogs, as in joined logs. The later ones end in #2 and so on.")
_DOUBT = msg(
    "Ids come back after other dialogs, and are read as going on. Give joined logs as separate files."
)

#: A dialog's id, and rows of it that stand together in the file.
Run = tuple[str, list[Row]]


def unique_names(ids: Iterable[str]) -> list[str]:
    taken: Counter[str] = Counter()
    names = []
    for own in ids:
        name = own
        while taken[name]:
            taken[own] += 1
            name = f"{own}#{taken[own]}"
        taken[name] = 1
        names.append(name)
    return names


def starts_again(rows: Sequence[Row], row: Row) -> bool:
    """Whether a row is numbered as the first of these, after they have gone further."""
    first, last, message = rows[0].message, rows[-1].message, row.message
    return message.turn_id == first.turn_id != last.turn_id and message.role == first.role


def are_joined(runs: Sequence[Run], clock: Clock, source: Source) -> bool:
    """Whether each run is a dialog. Otherwise, dialogs that went on at the same time are interleaved."""
    firsts: dict[str, list[Row]] = {}
    pairs = [(firsts[name], rows) for name, rows in runs if firsts.setdefault(name, rows) is not rows]
    if not pairs or not _mostly(_is_whole(rows) for pair in pairs for rows in pair):
        return False
    if _mostly(_repeats_the_start(*pair) for pair in pairs):
        (earlier, later), *_ = pairs
        if len(firsts) == 1 and (number := later[0].message.turn_id) is not None:
            raise duplicate_turn(number, runs[0][0], (earlier[0].line, later[0].line))
        return any(_said(earlier) != _said(later) for earlier, later in pairs)
    if any(row.message.turn_id is not None for _, rows in pairs for row in rows):
        return False
    openers = _first_of_each_round(runs)
    if source.left_out[REPEATED_HEADERS] == len(openers) - 1:
        return True
    if len(set(openers)) > 1:
        return False
    try:
        are_apart = all(_gap(*pair, clock) > timedelta(days=1) for pair in pairs)
    except Malformed:
        sizes = (len(Dialog(name, tuple(row.message for row in rows)).turns) for name, rows in runs)
        are_apart = 3 * sum(size > 1 for size in sizes) >= len(runs)
    if are_apart and len(pairs) > 1:
        return True
    source.remarks.append(_DOUBT)
    return False


def _mostly(facts: Iterable[bool]) -> bool:
    """A real log also has dialogs that were dropped after one message."""
    counts = Counter(facts)
    return counts[True] > 2 * counts[False]


def _first_of_each_round(runs: Sequence[Run]) -> list[str]:
    openers, met = [runs[0][0]], set[str]()
    for name, _ in runs:
        if name in met:
            openers.append(name)
            met.clear()
        met.add(name)
    return openers


def _said(rows: list[Row]) -> list[str]:
    return [row.message.content for row in rows]


def _is_whole(rows: list[Row]) -> bool:
    return not is_shuffled(rows) and {"user", "assistant"} <= {row.message.role for row in rows}


def _repeats_the_start(earlier: list[Row], later: list[Row]) -> bool:
    one, other = (
        next((row.message.turn_id for row in rows if row.message.role == "user"), None)
        for rows in (earlier, later)
    )
    return earlier[0].message.role == later[0].message.role == "system" if one is None else one == other


def _gap(earlier: list[Row], later: list[Row], clock: Clock) -> timedelta:
    end, start = (clock.instant(row.message.timestamp or "") for row in (earlier[-1], later[0]))
    return abs(start - end)
