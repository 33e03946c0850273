"""Dates, months, weekdays and days such as "tomorrow"."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import replace
from decimal import Decimal

from turnproof.text.values.fact import Fact
from turnproof.text.values.numerals import Spelling
from turnproof.text.values.units import UNIT

_SOFT, _HARD = "(?:ь|я|е|ю|ем)", "(?:а|е|у|ом)?"
_MONTHS = [
    f"jan(?:uary)?|янв(?:ар{_SOFT})?",
    f"feb(?:ruary)?|фев(?:р|рал{_SOFT})?",
    f"mar(?:ch)?|мар(?:т{_HARD})?",
    f"apr(?:il)?|апр(?:ел{_SOFT})?",
    "may|ма[йяею]",
    f"june?|июн{_SOFT}?",
    f"july?|июл{_SOFT}?",
    f"aug(?:ust)?|авг(?:уст{_HARD})?",
    f"sep(?:t|tember)?|сен(?:т|тябр{_SOFT})?",
    f"oct(?:ober)?|окт(?:ябр{_SOFT})?",
    f"nov(?:ember)?|ноя(?:б|бр{_SOFT})?",
    f"dec(?:ember)?|дек(?:абр{_SOFT})?",
]
_WEEKDAYS = [
    "mon(?:days?)?|пн|понедельник(?:[ауеи]|ом|ам|ов)?",
    "tue(?:s|sdays?)?|вт|вторник(?:[ауеи]|ом|ам|ов)?",
    "wed(?:nesdays?)?|ср|сред(?:[ауые]|ой|ам)",
    "thu(?:rs?|rsdays?)?|чт|четверг(?:[ауеи]|ом|ам|ов)?",
    "fri(?:days?)?|пт|пятни(?:ц(?:[ауые]|ей|ам)|чн[а-я]{2,3})",
    "sat(?:urdays?)?|сб|суббот(?:[ауые]|ой|ам|н[а-я]{2,3})",
    "sun(?:days?)?|вс|воскрес(?:ень(?:[еяю]|ем|ям)|н[а-я]{2,3})",
]
_RELATIVE = {
    2: "(?:the )?day after tomorrow|послезавтра",
    -2: "(?:the )?day before yesterday|позавчера",
    1: "tomorrow|завтра(?:шн[а-я]{2,3})?",
    -1: "yesterday|last night|вчера(?:шн[а-я]{2,3})?",
    0: "today|tonight|this (?=morning|afternoon|evening)|сегодня(?:шн[а-я]{2,3})?",
}

_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})\b"
_SUFFIX = r"(?:st|nd|rd|th|-?(?:го|ое|е|му))?"
_DAY = rf"(?:[12]\d|3[01]|0?[1-9]){_SUFFIX}(?![\w]|[:.,]\d)"
_YEAR = r"(?:\.?,? (?P<year>(?:19|20)\d\d)(?!\d)(?: ?(?:года?|г)\b)?)?"
_UNTIL = r"(?: ?[-–—] ?| (?:to|through|until|and|or|по|до|и|или|на) (?:the )?)"
_DAY_FIRST = re.compile(rf"(?<![\w:.,])(?:(?P<other>{_DAY}){_UNTIL})?(?P<day>{_DAY})(?: of)? {_MONTH}{_YEAR}")
_MONTH_FIRST = re.compile(
    rf"\b(?=[a-z]){_MONTH}\.? (?:the )?(?P<day>{_DAY})(?! ?[ap]\.?m\b)"
    rf"(?:{_UNTIL}(?P<other>{_DAY})(?! ?(?:[ap]\.?m\b|{UNIT})))?{_YEAR}"
)
_NUMERIC = re.compile(
    r"(?<![\w.,/-])(?:(?P<iso>\d{4})[-./](?P<m>\d\d?)[-./](?P<d>\d\d?)(?:t(?=\d))?"
    r"|(?P<a>\d\d?)(?P<mark>[./-])(?P<b>\d\d?)(?:(?P=mark)(?P<year>\d{4}|\d\d))?(?![\w]|[.,/-]\d))"
)
_MONTH_ALONE = re.compile(rf"\b{_MONTH}{_YEAR}")
_WEEKDAY = re.compile(rf"\b(?:{'|'.join(_WEEKDAYS)})\b")
_DAY_NEARBY = re.compile(rf"\b(?:{'|'.join(_RELATIVE.values())})\b")
_PART_OF_WEEK = re.compile(
    r"\b(?:(?P<weekdays>weekdays?|будн(?:и|ям|ях|[а-я]{2,3}(?= дн| день)))|weekends?|выходны(?:е|м|х|ми))\b"
)
_WHICH = {
    "next|следующ[а-я]+|будущ[а-я]+": 1,
    "this|эт(?:от|ой|у|ом|ого|о)|текущ[а-я]+": 0,
    "last|прошл[а-я]+": -1,
}
_PERIOD = re.compile(
    rf"(?<!the )\b(?P<which>{'|'.join(_WHICH)}) (?P<period>week|month|year|недел|месяц|год)[а-я]{{0,2}}\b"
)
_WHICH_BEFORE = re.compile(rf"\b(?P<which>{'|'.join(_WHICH)}) $")
_MEASURED = re.compile(rf" ?(?:{UNIT}|[ap]\.?m\b)")


def _index(spellings: list[str], text: str) -> int:
    return next(index for index, pattern in enumerate(spellings) if re.fullmatch(pattern, text))


def _date(
    spelling: Spelling,
    span: tuple[int, int],
    days: list[tuple[int, int]],
    year: str | None,
    also: tuple[Hashable, ...] = (),
) -> Fact:
    implies = tuple(vague for month, day in days for vague in (("", Decimal(day)), ("month", month, None)))
    readings = tuple(("date", month, day) for month, day in days)
    return Fact(
        "date",
        spelling.source(span),
        "date",
        readings + also,
        implies,
        {"year": int(year) % 100} if year else {},
    )


def dates(spelling: Spelling, *, month_first: bool) -> Iterator[Fact]:
    # In "for 2 March 5th" the day is 5; in «на 2 марта 5 билетов» it is 2.
    for pattern in (_MONTH_FIRST, _DAY_FIRST):
        found = [match for match in pattern.finditer(spelling.text) if not _is_verb(spelling, match)]
        for match in found:
            month = _index(_MONTHS, match["month"]) + 1
            day_span = match.span()
            if match["other"]:
                yield _date(spelling, match.span("other"), [(month, _number(match["other"]))], match["year"])
                day_span = (
                    (match.start("day"), match.end())
                    if pattern is _DAY_FIRST
                    else (match.start(), match.end("day"))
                )
            yield _date(spelling, day_span, [(month, _number(match["day"]))], match["year"])
        spelling.strike([match.span() for match in found])
    numeric = [
        (match, fact)
        for match in _NUMERIC.finditer(spelling.text)
        if (fact := _numeric(spelling, match, month_first))
    ]
    yield from (fact for _, fact in numeric)
    spelling.strike([match.span() for match, _ in numeric])


def _number(day: str) -> int:
    return int(re.sub(r"\D", "", day))


def _is_verb(spelling: Spelling, match: re.Match[str]) -> bool:
    """As in "room 2 may be free"."""
    return spelling.written(match.span("month")) == "may" and match.start("day") < match.start("month")


def _numeric(spelling: Spelling, match: re.Match[str], month_first: bool) -> Fact | None:
    also: tuple[Hashable, ...] = ()
    if match["iso"]:
        days = [(int(match["m"]), int(match["d"]))]
    else:
        a, b = int(match["a"]), int(match["b"])
        days = [(a, b), (b, a)] if month_first and match["mark"] != "." else [(b, a)]
        if not match["year"]:
            # Without a year, 12.05 may as well be a price or a time, and 1/2 or 2-3 is no date.
            before = spelling.text[max(0, match.start() - 2) : match.start()]
            short = len(match["b"]) == 1 and (match["mark"] != "/" or a < b <= 4 or b == 5 or a == 24)
            priced = re.search("[$€£]", before) or _MEASURED.match(spelling.text, match.end())
            if match["mark"] == "-" or short or priced or (month_first and match["mark"] == "."):
                return None
            also = (("", Decimal(f"{a}.{match['b']}")), ("time", a, b)) if match["mark"] == "." else ()
    days = [(month, day) for month, day in days if 1 <= month <= 12 and 1 <= day <= 31]
    if not days:
        return None
    # 03/04 is either day, but never the same as 04/03.
    fact = _date(spelling, match.span(), days, match["iso"] or match["year"], also)
    if match["iso"]:
        return fact
    return replace(fact, details={**fact.details, "written": (int(match["a"]), int(match["b"]))})


def named_days(spelling: Spelling) -> Iterator[Fact]:
    """Call it after `dates`, so that a month or weekday beside a date is seen to be part of it."""
    text = spelling.text
    for match in _MONTH_ALONE.finditer(text):
        written = spelling.written(match.span("month"))
        in_sentence = re.search(r"[\w,] $", text[max(0, match.start() - 2) : match.start()])
        if (
            (len(written) > 3 and written != "march")
            or written in ("май", "мая", "мае")
            or (written == "May" and in_sentence)
        ):
            details = {"year": int(match["year"]) % 100} if match["year"] else {}
            reading = ("month", _index(_MONTHS, match["month"]) + 1, None)
            yield Fact("date", spelling.source(match.span()), "month", (reading,), details=details)
    for match in _WEEKDAY.finditer(text):
        written = spelling.written(match.span())
        if written in ("sun", "sat", "wed", "mon", "Вт") or (
            written == "Sun" and re.match(r" [a-z]", text[match.end() : match.end() + 2])
        ):
            continue
        beside_date = "¤" in text[max(0, match.start() - 3) : match.end() + 3]
        reading = ("weekday", _index(_WEEKDAYS, match.group()), None)
        start, details = match.start(), {}
        if which := _WHICH_BEFORE.search(text, max(0, start - 12), start):
            start, details = which.start(), {"week": _index(list(_WHICH), which["which"])}
        yield Fact(
            "date", spelling.source((start, match.end())), "weekday", (reading,), (), details, not beside_date
        )
    for match in _PERIOD.finditer(text):
        period = (
            "period",
            match["period"][0] in "wн",
            match["period"][0] in "mм",
            _index(list(_WHICH), match["which"]),
        )
        yield Fact("date", spelling.source(match.span()), "period", (period,), firm=False)
    for match in _PART_OF_WEEK.finditer(text):
        days = (0, 4) if match["weekdays"] else (5, 6)
        implies = tuple(("weekday", day, None) for day in days)
        yield Fact(
            "date", spelling.source(match.span()), "part of week", (("weekdays", days),), implies, firm=False
        )
    for match in _DAY_NEARBY.finditer(text):
        offset = next((n for n, pattern in _RELATIVE.items() if re.fullmatch(pattern, match.group())), 0)
        beside_date = "¤" in text[max(0, match.start() - 3) : match.end() + 3]
        yield Fact(
            "date",
            spelling.source(match.span()),
            "day",
            (("day", offset),),
            firm=offset > 0 and not beside_date,
        )
