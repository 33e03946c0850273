"""Dates in any spelling: which are birth dates, and how another date looks in the same spelling."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from babel.dates import get_month_names

from turnproof.logs.curation.personal.found import Context, before, in_case_of
from turnproof.logs.curation.personal.labels import label_before

_SPELLINGS = [
    [name.rstrip(".").lower() for _, name in sorted(get_month_names(width, locale=locale).items())]
    for locale in ("en", "ru")
    for width in ("wide", "abbreviated")
]
MONTHS = {name: number for names in _SPELLINGS for number, name in enumerate(names, 1)}
MONTHS |= {"sept": 9, "фев": 2, "сен": 9, "ноя": 11, "июнь": 6, "июль": 7, "май": 5, "март": 3}
_MONTH = rf"(?P<month>{'|'.join(MONTHS)})(?![^\W\d])\.?"
_DAY = r"(?P<day>[0-3]?\d)(?!\d)(?P<th>st|nd|rd|th|-?го|-?е)?"
_YEAR = r"(?P<year>(?:19|20)\d\d|\d\d(?![:.]\d| ?[ap]m))(?!\d)"
_LAYOUTS = [
    re.compile(rf"(?<![^\W_])(?<!\d[./-]){layout}", re.IGNORECASE)
    for layout in (
        r"(?P<year>(?:19|20)\d\d)([./-]?)(?P<month>[01]\d)\2(?P<day>[0-3]\d)(?!\d|[./-]\d)",
        rf"(?P<day>[0-3]?\d)([./-])(?P<month>[0-3]?\d)\2{_YEAR}(?![./-]\d)",
        r"(?P<day>[0-3]\d)( ?)(?P<month>[0-3]\d)\2(?P<year>(?:19|20)\d\d)(?!\d)",
        rf"{_DAY}(?: of |[ -]?){_MONTH}(?:(?:,? '?|-|(?=\d)){_YEAR})?",
        rf"(?=[adfjmnos]){_MONTH} (?:the )?{_DAY}(?:(?:,? |,|, ')(?:of )?{_YEAR})?",
        r"(?P<year>(?:19|20)\d\d)(?= ?(?:г\.? ?р\b|года рождения))|(?<=born in )(?P<alone>\d{4})",
    )
]
_BORN_AFTER = re.compile(r" ?(?:г\.? ?р\b|(?:года?|г\.?) рожд)")
_TIME = re.compile(r"[T ]\d\d:\d\d")
_DATED = re.compile(r"\b(?:от|с|до|по|since|from|until|dated|founded|built|released)(?: on| in)? $", re.I)
# With no label, a date this many years old is more often a birth than anything that support deals with.
_YEARS_OF_BUSINESS = 12
_YEARS_OF_CUSTOMERS = 6

#: Year, month and day; 0 where the text leaves one out.
Day = tuple[int, int, int]


class WrittenDate(NamedTuple):
    match: re.Match[str]
    #: The likelier first. The second has the day and the month exchanged.
    readings: tuple[Day, ...]
    is_birth: bool


def dates(text: str, context: Context) -> Iterator[WrittenDate]:
    taken: set[int] = set()
    for layout in _LAYOUTS:
        for match in layout.finditer(text):
            if taken.isdisjoint(range(*match.span())) and (readings := _readings(match, context)):
                is_birth = _is_birth(match, readings[0][0], context)
                # Eight digits in a row are an order's number, unless something says otherwise.
                if is_birth or not match[0].isdecimal():
                    taken.update(range(*match.span()))
                    yield WrittenDate(match, readings, is_birth)


def _readings(match: re.Match[str], context: Context) -> tuple[Day, ...]:
    parts = match.groupdict()
    year = int(parts["year"] or parts.get("alone") or 0)
    if parts["year"] and len(parts["year"]) == 2:
        year += 2000 if year <= date.today().year % 100 + 5 else 1900
    if "month" not in parts:
        return ((year, 0, 0),)
    day, month = int(parts["day"]), MONTHS.get(parts["month"].lower()) or int(parts["month"])
    orders = [(month, day)]
    if parts["month"].isdecimal() and match.start("day") < match.start("year"):
        orders.insert(context.russian or "." in match[0], (day, month))
    return tuple((year, month, day) for month, day in orders if 1 <= month <= 12 and 1 <= day <= 31)


def _is_birth(match: re.Match[str], year: int, context: Context) -> bool:
    text, age = match.string, date.today().year - year if year else 0
    label = label_before(text, match.start(), of_date=True) or context.field
    if _BORN_AFTER.match(text, match.end()) or context.field == "birth":
        return True
    if label == "birth":
        # «На день рождения 8 марта» is a delivery date.
        return age > 3 or not re.search(r"birthday|д(?:ень|н\w+) рожд", before(text, match.start()), re.I)
    if label == "thing" or _TIME.match(text, match.end()) or _DATED.search(before(text, match.start(), 20)):
        return False
    if "birth" in context.asked:
        return age > 0
    least = _YEARS_OF_CUSTOMERS if context.role == "user" else _YEARS_OF_BUSINESS
    return age >= least and not match[0].isdecimal()


def respelled(written: WrittenDate, old: Day, new: Day) -> str:
    """The text of `written`, read as `old`, with the parts of `new` in their places."""
    match = written.match
    parts = {name: text for name, text in match.groupdict().items() if text}
    year, month, day = new
    if parts.get("month", "").isdecimal() and int(parts["month"]) != old[1]:
        month, day = day, month
    padded = "th" not in parts and any(parts.get(name, "").startswith("0") for name in ("day", "month"))
    padded |= parts.get("month", "").isdecimal() and len(parts["day"] + parts["month"]) == 4
    result = match[0]
    for name in sorted(parts, key=match.start, reverse=True):
        text = parts[name]
        if name in ("year", "alone"):
            text = str(year)[-len(text) :]
        elif name == "th":
            text = _ordinal(day) if text.isascii() else text
        elif text.isdecimal():
            text = str(day if name == "day" else month).zfill(2 * padded)
        else:
            spelling = next((names for names in _SPELLINGS if text.lower() in names), None)
            text = in_case_of(text, (spelling or _SPELLINGS[1 if text.isascii() else 3])[month - 1])
        result = (
            result[: match.start(name) - match.start()] + text + result[match.end(name) - match.start() :]
        )
    return result


def _ordinal(day: int) -> str:
    return "th" if day in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th")
