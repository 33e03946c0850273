"""Timestamps as logs and spreadsheets write them."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from functools import cached_property

from turnproof.wire.values import Malformed, shown

_EPOCH = re.compile(r"(\d{9,10})(?:\d{3}|\d{6}|\d{9})?(?:\.\d+)?")
_SPREADSHEET_DAYS = re.compile(r"[3-6]\d{4}(?:[.,]\d+)?")
_NUMERIC_DATE = re.compile(r"\s*(\d{1,2})([./-])(\d{1,2})[./-](\d{4}|\d\d)(?!\d)[ ,T]*(.*)")
_RUSSIAN_MONTH = re.compile(
    r"(?:(янв)|(фев)|(мар)|(апр)|(ма[йя])|(июн)|(июл)|(авг)|(сен)|(окт)|(ноя)|(дек))[а-я]*\.?", re.IGNORECASE
)
_RUSSIAN_FILLER = re.compile(r"г\.|года?|\bв\b")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_ZONES = {"MSK": 3 * 3600}


class AmbiguousDate(Malformed):
    pass


class Clock:
    """Reads the timestamps of one file, where any 25/03/2024 tells how to read its 01/02/2024."""

    def __init__(self, timestamps: Iterable[str | None] = (), day_first: bool | None = None) -> None:
        self._timestamps = timestamps
        self._day_first = day_first

    def read(self, timestamp: str) -> datetime:
        """The time as written, with a zone only if the text has one."""
        text = timestamp.strip()
        try:
            if epoch := _EPOCH.fullmatch(text):
                scale = 10 ** (len(text.partition(".")[0]) - len(epoch[1]))
                return datetime.fromtimestamp(float(text) / scale, UTC)
            if _SPREADSHEET_DAYS.fullmatch(text):
                return datetime(1899, 12, 30) + timedelta(
                    seconds=round(float(text.replace(",", ".")) * 86400)
                )
            if date := _NUMERIC_DATE.fullmatch(text):
                day, month = (date[1], date[3]) if self._is_day_first(date) else (date[3], date[1])
                return _parse(
                    f"{date[4].rjust(3, '0').rjust(4, '2')}-{month:0>2}-{day:0>2} {date[5]}".strip()
                )
            return _parse(text)
        except (ValueError, ArithmeticError):
            raise Malformed(
                "cannot read the date {text}. Write it as 2024-03-25 14:30", shown(text)
            ) from None

    def instant(self, timestamp: str) -> datetime:
        """For comparing: a time without a zone counts as UTC."""
        moment = self.read(timestamp)
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)

    def ranks(self, timestamps: Sequence[str]) -> list[int] | None:
        """Each timestamp's place in time, or None if their order cannot be told."""
        try:
            moments = [self.instant(timestamp) for timestamp in timestamps]
        except AmbiguousDate:
            one_way, other_way = (Clock(day_first=way).ranks(timestamps) for way in (True, False))
            return one_way if one_way == other_way else None
        except Malformed:
            return None
        places = {moment: place for place, moment in enumerate(sorted(set(moments)))}
        return [places[moment] for moment in moments]

    @cached_property
    def _orders_seen(self) -> set[bool]:
        dates = filter(None, (_NUMERIC_DATE.match(text) for text in self._timestamps if text))
        return {int(date[1]) > 12 for date in dates if max(int(date[1]), int(date[3])) > 12}

    def _is_day_first(self, date: re.Match[str]) -> bool:
        if self._day_first is not None:
            return self._day_first
        if max(int(date[1]), int(date[3])) > 12:
            return int(date[1]) > 12
        if len(self._orders_seen) == 1:
            return True in self._orders_seen
        if date[2] == "." or int(date[1]) == int(date[3]):
            return True
        raise AmbiguousDate(
            "the date {date} is ambiguous: the file does not show whether the day or the month comes first",
            shown(date.string),
        )


def _parse(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        if len(text) > 60:
            raise
    from dateutil import parser

    english = _RUSSIAN_MONTH.sub(lambda month: _MONTHS[(month.lastindex or 1) - 1], text)
    english = _RUSSIAN_FILLER.sub(" ", english).replace("МСК", "MSK")
    moment = parser.parse(
        english, default=datetime.min, tzinfos=lambda name, offset: _ZONES.get(name or "", offset)
    )
    if moment.year == datetime.min.year:
        raise ValueError("no year")
    moment.utcoffset()  # refuses an offset of more than a day
    return moment
