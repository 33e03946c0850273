"""Choosing whole dialogs: by date, as a seeded sample, or as train, validation and test parts."""

import hashlib
import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import accumulate, pairwise

from turnproof.dialog import Dialog
from turnproof.errors import InputError
from turnproof.logs.times import AmbiguousDate, Clock
from turnproof.messages import msg
from turnproof.wire.building import dialog_field
from turnproof.wire.values import Malformed, as_text, shown

PARTS = ("train", "validation", "test")
_DATE_FIELDS = ("timestamp", "created_at", "created", "date")


def _timestamp(dialog: Dialog) -> str | None:
    own = next((message.timestamp for message in dialog.messages if message.timestamp), None)
    return own or next((as_text(v) for name in _DATE_FIELDS if (v := dialog_field(dialog, name))), None)


def _starts(dialogs: Sequence[Dialog], day_first: bool | None) -> list[datetime]:
    """When each dialog began, as its log says."""
    timestamps = [_timestamp(dialog) for dialog in dialogs]
    clock = Clock([*timestamps, *(m.timestamp for dialog in dialogs for m in dialog.messages)], day_first)
    starts = []
    for dialog, timestamp in zip(dialogs, timestamps, strict=True):
        if not timestamp:
            raise InputError(
                "Dialog {id} has no timestamp, so it cannot be chosen by date.", shown(dialog.id)
            )
        try:
            starts.append(clock.instant(timestamp))
        except Malformed as error:
            fix = msg(" Add --day-first or --month-first.") if isinstance(error, AmbiguousDate) else ""
            raise InputError("Dialog {id}: {error}.{fix}", shown(dialog.id), error, fix) from None
    return starts


def _bound(text: str, flag: str, day_first: bool | None) -> datetime:
    try:
        return Clock(day_first=day_first).read(text)
    except Malformed as error:
        raise InputError("{flag}: {error}.", flag, error) from None


def _on_clock_of(start: datetime, bound: datetime) -> datetime:
    """A bound without a zone means the log's own local time."""
    return bound if bound.tzinfo else bound.replace(tzinfo=start.tzinfo or UTC)


def between(
    dialogs: Sequence[Dialog], since: str | None, until: str | None, day_first: bool | None = None
) -> list[Dialog]:
    """The dialogs that began in this range. An `until` with no time of day includes that day."""
    earliest = _bound(since, "--since", day_first) if since else None
    latest = _bound(until, "--until", day_first) if until else None
    if latest and not re.search(r"\d:\d", until or "") and latest.time() == datetime.min.time():
        latest += timedelta(days=1, microseconds=-1)
    return [
        dialog
        for dialog, start in zip(dialogs, _starts(dialogs, day_first), strict=True)
        if not (earliest and start < _on_clock_of(start, earliest))
        and not (latest and start > _on_clock_of(start, latest))
    ]


def shuffled(dialogs: Sequence[Dialog], seed: int) -> list[Dialog]:
    """By a hash of the id, so that neither the file's order nor Python's version changes the draw."""
    return sorted(dialogs, key=lambda dialog: hashlib.sha256(f"{seed}:{dialog.id}".encode()).digest())


def _in_file_order(chosen: Sequence[Dialog], dialogs: Sequence[Dialog]) -> list[Dialog]:
    ids = {dialog.id for dialog in chosen}
    return [dialog for dialog in dialogs if dialog.id in ids]


def sample(dialogs: Sequence[Dialog], size: int, seed: int = 0) -> list[Dialog]:
    return _in_file_order(shuffled(dialogs, seed)[:size], dialogs)


def read_ratios(text: str) -> list[float]:
    pieces = re.split(r"[,/: ]+", text.replace("%", "").strip())
    if len(pieces) != len(PARTS) or not all(
        re.fullmatch(r"[0-9]{0,9}\.?[0-9]{1,9}", piece) for piece in pieces
    ):
        raise InputError("--ratios: {text} must be three numbers, such as 70,15,15.", shown(text))
    ratios = [float(piece) for piece in pieces]
    if not any(ratios):
        raise InputError("--ratios: at least one part must be above zero.")
    return ratios


def _sizes(total: int, ratios: Sequence[float]) -> list[int]:
    """Rounded so that they add up, and so that no part that was asked for is empty."""
    if total < sum(ratio > 0 for ratio in ratios):
        raise InputError("Too few dialogs to split: {total}. Each part needs at least one.", total)
    ends = [round(total * share / sum(ratios)) for share in accumulate(ratios, initial=0)]
    sizes = [end - start for start, end in pairwise(ends)]
    for index, ratio in enumerate(ratios):
        if ratio and not sizes[index]:
            sizes[sizes.index(max(sizes))] -= 1
            sizes[index] = 1
    return sizes


def split(
    dialogs: Sequence[Dialog],
    ratios: Sequence[float] = (70, 15, 15),
    *,
    by_date: bool = False,
    seed: int = 0,
    day_first: bool | None = None,
) -> dict[str, list[Dialog]]:
    """By date, the oldest dialogs go to train and the newest to test."""
    if by_date:
        dated = sorted(zip(_starts(dialogs, day_first), dialogs, strict=True), key=lambda pair: pair[0])
        ordered = [dialog for _, dialog in dated]
    else:
        ordered = shuffled(dialogs, seed)
    bounds = pairwise(accumulate(_sizes(len(dialogs), ratios), initial=0))
    return {part: _in_file_order(ordered[a:b], dialogs) for part, (a, b) in zip(PARTS, bounds, strict=True)}
