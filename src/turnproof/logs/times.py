"""Timestamps as logs and spreadsheets write them."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

from turnproof.logs.values import Malformed, shown

_EPOCH = re.compile(r"(\d{9,10})(?:\d{3}|\d{6}|\d{9})?(?:\.\d+)?")
_DAY_AND_MONTH = re.compile(r"\s*(\d{1,2})([./-])(\d{1,2})[./-]\d{2,4}(?!\d)")
_RUSSIAN_MONTHS = re.compile(
    r"(?:(янв)|(фев)|(мар)|(апр)|(ма[йя])|(июн)|(июл)|(авг)|(сен)|(окт)|(ноя)|(дек))[а-я]*\.?", re.IGNORECASE
)
_RUSSIAN_FILLERS = re.compile(r"г\.|года?|\bв\b")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_ZONES = {"MSK": 3 * 3600}


class Clock:
    """Reads the timestamps of one file, where any 25/03/2024 tells how to read its 01/02/2024."""

    def __init__(self, timestamps: Iterable[str | None] = ()) -> None:
        self._timestamps = timestamps
        self._orders: set[bool] | None = None

    def read(self, timestamp: str) -> datetime:
        """The time as written, with a zone only if the text has one."""
        text = timestamp.strip()
        try:
            if epoch := _EPOCH.fullmatch(text):
                scale = 10 ** (len(text.partition(".")[0]) - len(epoch[1]))
                return datetime.fromtimestamp(float(text) / scale, UTC)
            return datetime.fromisoformat(text)
        except ValueError:
            return self._read_local_spelling(text)

    def instant(self, timestamp: str) -> datetime:
        """For comparing: a time without a zone counts as UTC."""
        moment = self.read(timestamp)
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)

    def _read_local_spelling(self, text: str) -> datetime:
        from dateutil import parser

        unreadable = Malformed(f"cannot read the date {shown(text)}. Write it as 2024-03-25 14:30")
        if len(text) > 60:
            raise unreadable
        numeric = _DAY_AND_MONTH.match(text)
        day_first = self._is_day_first(numeric) if numeric else False
        english = _RUSSIAN_MONTHS.sub(lambda month: _MONTHS[(month.lastindex or 1) - 1], text)
        english = _RUSSIAN_FILLERS.sub(" ", english).replace("МСК", "MSK")
        try:
            # No real log is from year 1, so that default shows a text that holds no date.
            moment = parser.parse(english, datetime(1, 1, 1), dayfirst=day_first, tzinfos=_ZONES)
            moment.utcoffset()
        except (ValueError, ArithmeticError):
            raise unreadable from None
        if moment.year == 1:
            raise unreadable
        return moment

    def _is_day_first(self, date: re.Match[str]) -> bool:
        if date[2] == "." or int(date[1]) == int(date[3]):
            return True
        if self._orders is None:
            dates = filter(None, (_DAY_AND_MONTH.match(text) for text in self._timestamps if text))
            self._orders = {int(d[1]) > 12 for d in dates if max(int(d[1]), int(d[3])) > 12}
        if max(int(date[1]), int(date[3])) > 12:
            return int(date[1]) > 12
        if len(self._orders) != 1:
            raise Malformed(
                f"the date {shown(date.string)} is ambiguous: nothing in the file shows whether the day or "
                "the month comes first. Write dates as 2024-03-25 or 25.03.2024"
            )
        return True in self._orders
