"""Times of day: 15:00 is 3 pm and «три часа дня»."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import replace
from decimal import Decimal

from turnproof.text.values.fact import Fact
from turnproof.text.values.numerals import Spelling
from turnproof.text.values.units import UNIT

_HALF_OF_DAY = r"""[ ]?(?P<half>[ap](?:\.m\b\.?|m\b) | in[ ]the[ ](?:morning|afternoon|evening) | at[ ]night
    | noon | утра | дня | вечера | ночи)(?![^\W\d])"""
_HOUR = r"(?<![\w:.,$€£])(?P<hour>[01]?\d|2[0-4])"
_MINUTE = r"(?P<minute>[0-5]\d)"
_AT = r"(?:(?<=\bв[ ])|(?<=\bк[ ])|(?<=\bс[ ])|(?<=\bдо[ ])|(?<=\bпосле[ ]))"
_NOT_DAYS = "(?![ ]дня|[ ]ночи)"  # «3 дня» is three days
_PATTERNS = [
    re.compile(pattern, re.VERBOSE)
    for pattern in (
        # half past six, «половина седьмого», «без четверти семь»
        rf"""\b(?P<part>half|quarter|[125][05]?(?=[ ]past))[ ](?P<way>past|after|to)[ ]
        {_HOUR}\b(?:{_HALF_OF_DAY})?""",
        rf"\b(?P<part>половин\w|четверть)[ ]{_HOUR}(?P<way>th)(?:{_HALF_OF_DAY})?",
        rf"\bбез[ ](?P<part>четверти|[125][05]?)(?P<way>[ ])(?:минут[ ])?{_HOUR}\b(?:{_HALF_OF_DAY})?",
        # 6:30, 6.30 pm, «в 6 часов 30 минут», «в 18.30»
        rf"{_HOUR}:{_MINUTE}(?::(?P<second>[0-5]\d))?(?!\d)(?:{_HALF_OF_DAY})?",
        rf"{_HOUR}(?:[ ]час\w*|[ ]ч)?[. ]{_MINUTE}(?:[ ]мин\w*)?{_NOT_DAYS}{_HALF_OF_DAY}",
        rf"{_AT}{_HOUR}(?:[ ]час\w*[ ]|[.]){_MINUTE}(?:[ ]мин\w*|(?<=\.\d\d)(?!\d|[ ]?{UNIT}))",
        rf"(?<=\bв[ ]){_HOUR}[ ]{_MINUTE}(?!\d|[ ]?{UNIT})",
        # 6 pm, «в 3 дня», «в час ночи», 6 o'clock
        rf"{_HOUR}(?:[ ]час\w*|[ ]o'clock|{_NOT_DAYS}){_HALF_OF_DAY}",
        rf"(?<=\bв[ ]){_HOUR}{_HALF_OF_DAY}",
        rf"{_AT}(?P<hour>час)[ау]?{_HALF_OF_DAY}",
        rf"{_HOUR}[ ]o'clock",
    )
]
_NOON = re.compile(r"\b(?:(?P<noon>noon|midday|полдень|полудн[яюе]м?)|midnight|полночь|полуночи)\b")
_PART_OF_DAY = re.compile(
    r"\b(?:(?P<early>mornings?|утр(?:о|ом|а|у|ам|енн[а-я]{2,3}))|evenings?|вечер(?:ом|а|у|ам|н[а-я]{2,3})?)\b"
)


def _time(spelling: Spelling, span: tuple[int, int], hour: int, minute: int, half: str | None) -> Fact:
    if half and hour <= 12:
        night = half in ("at night", "ночи")
        late = half.startswith(("p", "noon", "дня", "веч")) or half.endswith(("afternoon", "evening"))
        hour = hour % 12 + 12 * (late or (night and 6 < hour < 12))
    readings: list[Hashable] = [("time", hour % 24, minute)]
    implies: list[Hashable] = []
    if half:
        # A bare 6:15 may stand for 6:15 pm, but not for 18:15: who writes that would write it always.
        implies.append(("clock", hour % 12, minute))
    elif 1 <= hour <= 12 and not spelling.written(span).startswith("0"):
        readings.append(("clock", hour % 12, minute))
    if minute == 0:
        for said in {hour, hour % 12 or 12}:
            implies += [("", Decimal(said)), ("s", Decimal(said * 3600))]  # «в 15», «к 3 часам»
    else:
        implies.append(("", Decimal(f"{hour}.{minute:02}")))
    return Fact("time", spelling.source(span), "time", tuple(readings), tuple(implies))


def times(spelling: Spelling) -> Iterator[Fact]:
    for pattern in _PATTERNS:
        found = list(pattern.finditer(spelling.text))
        for match in found:
            parts = match.groupdict()
            hour, minute = 1 if parts["hour"] == "час" else int(parts["hour"]), int(parts.get("minute") or 0)
            if part := parts.get("part"):
                minute = int(part) if part.isdigit() else 30 if part.startswith(("half", "пол")) else 15
                if parts["way"] not in ("past", "after"):
                    hour = hour - 1 or 12
                    minute = minute if parts["way"] == "th" else 60 - minute
            fact = _time(spelling, match.span(), hour, minute, parts.get("half"))
            yield replace(fact, details={"second": parts["second"]}) if parts.get("second") else fact
        spelling.strike([match.span() for match in found])
    for match in _NOON.finditer(spelling.text):
        fact = _time(spelling, match.span(), 12, 0, "pm" if match["noon"] else "am")
        yield replace(fact, firm=False, implies=fact.implies if match["noon"] else ())  # 12:00 is no midnight
    for match in _PART_OF_DAY.finditer(spelling.text):
        yield Fact(
            "time",
            spelling.source(match.span()),
            "part of day",
            (("early", bool(match["early"])),),
            firm=False,
        )
