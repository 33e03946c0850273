"""Putting the rows of a dialog in order when the file has them otherwise."""

from collections.abc import Iterable
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any, NamedTuple

from turnproof.dialog import Message, Tool
from turnproof.logs.times import Clock

_BEFORE_ALL = -(2**63)


class Row(NamedTuple):
    message: Message
    line: int
    #: The row says that it repeats the one before it on purpose.
    repeated: bool = False
    #: The tools and the fields that its line gives to the whole dialog.
    about: tuple[tuple[Tool, ...], dict[str, Any]] | None = None


def is_shuffled(rows: Iterable[Row]) -> bool:
    numbers = [row.message.turn_id for row in rows if row.message.turn_id is not None]
    return numbers != sorted(numbers)


def is_newest_first(dialogs: Iterable[list[Row]], clock: Clock) -> bool:
    """Whether time runs backwards in every dialog where it runs at all."""
    timed = filter(None, (_times(rows, clock) for rows in dialogs if rows and rows[0].message.timestamp))
    backwards = (times == sorted(times, reverse=True) for times in timed)
    return next(backwards, False) and all(backwards)


def in_order(rows: list[Row], clock: Clock, file_is_shuffled: bool, newest_first: bool) -> list[Row]:
    """By turn_id, else by time, else as in the file."""
    if all(row.message.turn_id is None for row in rows):
        return _by_time(rows, clock) or (_oldest_first(rows) if newest_first else rows)
    if is_shuffled(rows):
        rows = _by_time(rows, clock) or _oldest_first(rows)
    turns = _by_turn(rows, file_is_shuffled)
    if not file_is_shuffled and _agent_leads(turns, clock):
        return rows
    return [row for turn in turns for row in _within_turn(turn, file_is_shuffled)]


def _times(rows: list[Row], clock: Clock) -> list[int] | None:
    """Each row's rank in time, when all have a time and they differ."""
    timestamps = [row.message.timestamp for row in rows if row.message.timestamp]
    ranks = clock.ranks(timestamps) if len(timestamps) == len(rows) else None
    return ranks if ranks and max(ranks) > 0 else None


def _backwards(rows: list[Row]) -> list[Row]:
    """Messages from one line, such as a question and its answer, keep their order."""
    lines = [list(group) for _, group in groupby(rows, lambda row: row.line)]
    return [row for line in reversed(lines) for row in line] if len(lines) > 1 else rows[::-1]


def _by_time(rows: list[Row], clock: Clock) -> list[Row] | None:
    if not (times := _times(rows, clock)):
        return None
    if all(earlier >= later for earlier, later in pairwise(times)):
        return _backwards(rows)  # newest first; a sort would leave messages of the same minute reversed
    return [row for _, row in sorted(zip(times, rows, strict=True), key=lambda pair: pair[0])]


def _oldest_first(rows: list[Row]) -> list[Row]:
    backwards = _backwards(rows)
    opens_with_question = next((r.message.role for r in rows if r.message.role != "system"), "") == "user"
    is_reversed = not is_shuffled(backwards) and not (opens_with_question and rows[-1].message.role != "user")
    return backwards if is_reversed else rows


def _by_turn(rows: list[Row], file_is_shuffled: bool) -> list[list[Row]]:
    """A row without a turn_id stays with the row before it."""
    keyed = []
    number = _BEFORE_ALL
    for row in rows:
        turn_id = row.message.turn_id
        number = number if turn_id is None else turn_id
        is_stray_prompt = file_is_shuffled and turn_id is None and row.message.role == "system"
        keyed.append((_BEFORE_ALL if is_stray_prompt else number, row))
    keyed.sort(key=itemgetter(0))
    return [[row for _, row in turn] for _, turn in groupby(keyed, itemgetter(0))]


def _agent_leads(turns: list[list[Row]], clock: Clock) -> bool:
    """Whether the log counts a turn as the agent's words and then the user's, as outbound calls do."""
    spoken = [turn for turn in turns if any(row.message.role != "system" for row in turn)]
    if not spoken or any(turn[0].message.role == "user" for turn in spoken):
        return False
    if any(turn[-1].message.role != "user" for turn in spoken[:-1]):
        return False
    if len(spoken) == 1 or all(row.message.role != "user" for row in spoken[-1]):
        return True
    times = _times([row for turn in spoken for row in turn], clock)
    return times is not None and times == sorted(times)


def _within_turn(turn: list[Row], file_is_shuffled: bool) -> list[Row]:
    roles = [row.message.role for row in turn]
    if roles == ["user", "assistant"] or "user" not in roles:
        return turn
    if "assistant" not in roles[roles.index("user") :] or (file_is_shuffled and "tool" in roles):
        turn = sorted(turn, key=lambda row: {"system": 0, "user": 1}.get(row.message.role, 2))
    return _calls_before_answer(turn) if file_is_shuffled and "tool" in roles else turn


def _calls_before_answer(turn: list[Row]) -> list[Row]:
    """Each result follows its call, and the answer follows them all."""
    call_rows = {call.id: i for i, row in enumerate(turn) for call in row.message.tool_calls}
    results = [(i, row.message) for i, row in enumerate(turn) if row.message.role == "tool"]
    ends_in_answer = turn[-1].message.role == "assistant" and not turn[-1].message.tool_calls
    if ends_in_answer and all(call_rows.get(m.tool_call_id or "", 0) < i for i, m in results):
        return turn

    def place(index: int) -> tuple[int, int]:
        message = turn[index].message
        if message.role == "tool":
            return call_rows.get(message.tool_call_id or "", len(turn)), 1
        return (len(turn), 2) if message.role == "assistant" and not message.tool_calls else (index, 0)

    return [turn[index] for index in sorted(range(len(turn)), key=place)]
