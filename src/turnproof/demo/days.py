"""Days as customers write them and as the demo agent says them."""

import re
from datetime import date, timedelta

from turnproof.demo.orders import TODAY

_MONTHS = {
    "ru": "января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
    "en": "January February March April May June July August September October November December",
}
_MONTH_NUMBERS = {
    spelling.lower(): number
    for names in _MONTHS.values()
    for number, name in enumerate(names.split(), start=1)
    for spelling in (name, name[:3])
}
_MONTH = rf"(?P<month>{'|'.join(_MONTH_NUMBERS)})\b"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th|-?го|-?е)?"
_YEAR = r"(?:,? (?P<year>20\d\d)\b)?"
_DATES = (
    r"\b(?P<year>20\d\d)-(?P<month>\d\d)-(?P<day>\d\d)",
    rf"\b{_DAY} (?:of )?{_MONTH}{_YEAR}",
    rf"\b{_MONTH}\.? (?:the )?{_DAY}\b{_YEAR}",
    r"\b(?P<day>\d{1,2})\.(?P<month>\d\d)(?:\.(?P<year>20\d\d))?\b",
    r"\b(?P<month>\d{1,2})/(?P<day>\d{1,2})(?:/(?P<year>20\d\d))?\b",
    r"\b(?P<day>\d{1,2})(?:st|nd|rd|th|-?е|-?го| числ[оа])\b",
)
_WEEKDAYS = (
    "понедельник|monday",
    "вторник|tuesday",
    r"сред[ау]\b|wednesday",
    "четверг|thursday",
    "пятниц|friday",
    "суббот|saturday",
    "воскресень|sunday",
)
_DAYS_AHEAD = {
    "послезавтра|day after tomorrow": 2,
    "завтра|tomorrow": 1,
    **{names: (number - TODAY.weekday()) % 7 or 7 for number, names in enumerate(_WEEKDAYS)},
}


def take_day(text: str) -> tuple[date | None, str]:
    """The day that a text names, and the text without it, so that a year is not read as an order number."""
    for pattern in _DATES:
        if matches := list(re.finditer(pattern, text, re.IGNORECASE)):
            # In "from March 5 to March 9" the wanted day comes last.
            return _to_date(matches[-1].groupdict()), re.sub(pattern, " ", text, flags=re.IGNORECASE)
    named = [
        (match.start(), days)
        for names, days in _DAYS_AHEAD.items()
        for match in re.finditer(rf"(?<!after )\b(?:{names})", text, re.IGNORECASE)
    ]
    return (TODAY + timedelta(max(named)[1]) if named else None), text


def _to_date(parts: dict[str, str | None]) -> date | None:
    month = parts.get("month") or str(TODAY.month)
    try:
        number = _MONTH_NUMBERS.get(month.lower()) or int(month)
        day = date(int(parts.get("year") or TODAY.year), number, int(parts["day"] or 0))
    except ValueError:
        return None
    return day if day >= TODAY or parts.get("year") else day.replace(year=day.year + 1)


def say_day(written: str, language: str) -> str:
    """An ISO date in words. Any other text, as a mock may return, stays as it is."""
    try:
        day = date.fromisoformat(written[:10])
    except ValueError:
        return written
    month = _MONTHS[language].split()[day.month - 1]
    return f"{day.day} {month}" if language == "ru" else f"{month} {day.day}"
