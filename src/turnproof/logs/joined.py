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
    if not pairs or not all(_is_whole(rows) for pair in pairs for rows in pair):
        return False
    if all(_opens_alike(earlier, later) for earlier, later in pairs):
        (earlier, later), *_ = pairs
        if len(firsts) == 1 and (number := later[0].message.turn_id) is not None:
            raise duplicate_turn(number, runs[0][0], (earlier[0].line, later[0].line))
        return any(_said(earlier) != _said(later) for earlier, later in pairs)
    if any(row.message.turn_id is not None for _, rows in pairs for row in rows):
        return False
    openers, part = [runs[0][0]], set[str]()
    for name, _ in runs:
        if name in part:
            openers.append(name)
            part.clear()
        part.add(name)
    if source.left_out[REPEATED_HEADERS] == len(openers) - 1:
        return True
    if len(set(openers)) > 1:
        return False
    has_long_runs = any(
        len(Dialog(name, tuple(row.message for row in rows)).turns) > 1 for name, rows in runs
    )
    if len(pairs) > 1 and (has_long_runs or all(_is_days_later(*pair, clock) for pair in pairs)):
        return True
    source.remarks.append(
        msg(
            "Ids come back after other dialogs, and are read as going on. Give joined logs as separate files."
        )
    )
    return False


def _said(rows: list[Row]) -> list[str]:
    return [row.message.content for row in rows]


def _is_whole(rows: list[Row]) -> bool:
    return not is_shuffled(rows) and {"user", "assistant"} <= {row.message.role for row in rows}


def _opens_alike(earlier: list[Row], later: list[Row]) -> bool:
    one, other = earlier[0].message, later[0].message
    is_a_start = one.turn_id is not None or one.role == "system"
    return is_a_start and (one.role, one.turn_id) == (other.role, other.turn_id)


def _is_days_later(earlier: list[Row], later: list[Row], clock: Clock) -> bool:
    try:
        end, start = (clock.instant(row.message.timestamp or "") for row in (earlier[-1], later[0]))
    except Malformed:
        return False
    return abs(start - end) > timedelta(days=1)
