"""Units and currencies: how they are spelled, and their size in a base unit."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

DAY = 86_400
_NOUN = "(?:а|у|ом|е|ы|ов|ам|ами|ах)?"  # the endings of «метр»
_METRES = "met(?:er|re)s?"
_BITS = f"бит{_NOUN}(?:/с| в секунду)?"
_ADJECTIVE = r"н[а-я]{2,3}"


@dataclass(frozen=True, slots=True)
class Unit:
    base: str
    size: Decimal
    #: Bases that are easily put for one another share a group: all currencies do.
    group: str


# By group: the base, the size in that base, and the English and Russian spellings.
_TABLE = {
    "money": [
        ("RUB", "1", "₽|rub|ro?ubles?", "руб(?:л(?:ь|я|ю|ем|е|и|ей|ям|ями|ях))?|р"),
        ("RUB", "0.01", "kopecks?", "коп(?:е(?:йк[аиуе]|ек))?"),
        ("USD", "1", r"(?:us ?)?\$|usd|(?:us )?dollars?|bucks", f"долл(?:ар{_NOUN})?(?: сша)?"),
        ("USD", "0.01", "¢|cents?", f"цент{_NOUN}"),
        ("EUR", "1", "€|eur|euros?", "евро"),
        ("GBP", "1", "£|gbp|pounds?(?: sterling)?", f"фунт{_NOUN}"),
        ("JPY", "1", "¥|jpy|yen", "иен[аы]?"),
        ("CNY", "1", "¥|cny|yuan", "юан(?:ь|я|ей|ях)"),
        ("KZT", "1", "₸|kzt", "тенге"),
        ("UAH", "1", "₴|uah", "грн|грив(?:на|ны|ен)"),
        ("INR", "1", "₹|inr|rupees?", "рупи[йия]"),
        ("CHF", "1", "chf|francs?", f"франк{_NOUN}"),
        ("CAD", "1", "cad|canadian dollars?", f"канадск[а-я]+ доллар{_NOUN}"),
        ("AUD", "1", "aud|australian dollars?", f"австралийск[а-я]+ доллар{_NOUN}"),
    ],
    "share": [("%", "1", "%|per ?cent", f"процент(?:{_ADJECTIVE}|{_NOUN})")],
    "temperature": [
        ("°C", "1", "° ?[cс]|℃|(?:degrees? )?celsius|degrees? c", f"(?:градус{_NOUN} )?(?:по )?цельси[яю]"),
        ("°F", "1", "° ?f|℉|(?:degrees? )?fahrenheit|degrees? f", f"(?:градус{_NOUN} )?(?:по )?фаренгейт."),
        ("", "1", "°|degrees?", f"градус{_NOUN}"),
    ],
    "speed": [
        ("m/s", "1", f"m/s|{_METRES} (?:per|a) second", f"м/с(?:ек)?|метр{_NOUN} в секунду"),
        ("km/h", "1", f"km/h|kph|(?:km|kilo{_METRES}) (?:per|an) hour", f"км/ч|к(?:м|илометр{_NOUN}) в час"),
        ("mph", "1", "mph|miles? (?:per|an) hour", "мил[ьия](?: в час|/ч(?:ас)?)"),
    ],
    "bandwidth": [
        ("bit/s", "1e3", "kbps|kbit(?:/s)?|kilobits?(?: per second)?", f"(?:к|кило){_BITS}"),
        ("bit/s", "1e6", "mbps|mbit(?:/s)?|megabits?(?: per second)?", f"(?:м|мега){_BITS}"),
        ("bit/s", "1e9", "gbps|gbit(?:/s)?|gigabits?(?: per second)?", f"(?:г|гига){_BITS}"),
    ],
    "duration": [
        ("s", "1", "sec(?:ond)?s?", f"сек(?:унд(?:{_ADJECTIVE}|[аыуе])?)?"),
        ("s", "60", "min(?:ute)?s?|m", f"мин(?:ут(?:{_ADJECTIVE}|[аыуе]|ах|ам|ами)?)?"),
        ("s", "3600", "hours?|hrs?|h", f"ч|час(?:ов[а-я]{{2,3}}|{_NOUN})"),
        ("s", str(DAY), "days?", f"дн(?:ев{_ADJECTIVE}|я|ю|ей|ям|ями|ях|и)?|день|сут(?:ки|ок|кам|ках)?"),
        ("s", str(DAY), "nights?", "ноч(?:ь|и|ей)"),
        ("s", str(7 * DAY), "weeks?|wks?", f"нед(?:ел(?:ь{_ADJECTIVE}|[яиюеь]|ям|ями|ях))?"),
        ("s", str(14 * DAY), "fortnights?", "полмесяца"),
        ("month", "1", "months?|mos?", f"мес(?:яч{_ADJECTIVE}|яц(?:а|у|ем|е|ы|ев|ам|ами|ах)?)?"),
        ("month", "12", "years?|yrs?", f"год{_NOUN}|лет(?:{_ADJECTIVE})?"),
    ],
    "mass": [
        ("g", "1e-6", "mcg|[µμ]g|micrograms?", f"мкг|микрограмм{_NOUN}"),
        ("g", "0.001", "mg|milligrams?", f"мг|миллиграмм{_NOUN}"),
        ("g", "1", "g|grams?", f"гр?|грамм{_NOUN}"),
        ("g", "1000", "kgs?|kilos?|kilograms?", f"кг|кило(?:грамм{_NOUN})?"),
        ("g", "1e6", "tonnes?|tons?", "тонн[аыу]?"),
        ("oz", "1", "oz|ounces?", "унци[йия]"),
        ("oz", "16", "lbs?|pounds?", f"фунт{_NOUN}"),
    ],
    "length": [
        ("m", "0.001", f"mm|milli{_METRES}", f"мм|миллиметр{_NOUN}"),
        ("m", "0.01", f"cm|centi{_METRES}", f"см|сантиметр{_NOUN}"),
        ("m", "1", f"m|{_METRES}", f"м|метр{_NOUN}"),
        ("m", "1000", f"km|kilo{_METRES}", f"км|километр{_NOUN}"),
        ("inch", "1", "inch(?:es)?", f"дюйм{_NOUN}"),
        ("inch", "12", "ft|foot|feet", f"фут{_NOUN}"),
        ("inch", "63360", "mi|miles?", "мил[ьияю]"),
    ],
    "volume": [
        ("l", "0.001", "ml|millilit(?:er|re)s?", f"мл|миллилитр{_NOUN}"),
        ("l", "1", "l|lit(?:er|re)s?", f"л|литр{_NOUN}"),
    ],
    "data": [
        ("byte", "1e3", "kb|kilobytes?", f"кб|килобайт{_NOUN}"),
        ("byte", "1e6", "mb|megabytes?", f"мб|мегабайт{_NOUN}"),
        ("byte", "1e9", "gb|gigs?|gigabytes?", f"гб|гиг(?:абайт)?{_NOUN}"),
        ("byte", "1e12", "tb|terabytes?", f"тб|терабайт{_NOUN}"),
    ],
}
_SPELLINGS = [
    (f"{english}|{russian}", Unit(base, Decimal(size), group))
    for group, rows in _TABLE.items()
    for base, size, english, russian in rows
]


def _any_of(spellings: Iterable[str]) -> str:
    """A pattern that also works within a verbose one."""
    return rf"(?:{'|'.join(spellings)})(?![^\W\d_])".replace(" ", r"\x20")


#: The table's order puts «км/ч» before «км».
UNIT = _any_of(pattern for pattern, _ in _SPELLINGS)
PERIOD = _any_of(pattern for pattern, unit in _SPELLINGS if unit.group == "duration")
CURRENCY_BEFORE = r"(?:us[ ]?)?[$€£¥₽₹₴₸]|\b(?:usd|eur|gbp|rub|chf|cad|aud|inr)"


@lru_cache(maxsize=1024)
def units(spelling: str) -> tuple[Unit, ...]:
    """A pound may be money or mass."""
    return tuple(unit for pattern, unit in _SPELLINGS if re.fullmatch(pattern, spelling))
