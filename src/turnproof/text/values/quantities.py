"""Numbers with their signs, units and currencies."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import replace
from decimal import Decimal

from turnproof.text.values.fact import Fact
from turnproof.text.values.numerals import Spelling
from turnproof.text.values.units import CURRENCY_BEFORE, DAY, PERIOD, UNIT, Unit, units

_DIGITS = r"\d{1,3}(?:[ ,.']\d{3}(?!\d)){1,6}(?:[.,]\d{1,9})?|\d{1,18}(?:[.,]\d{1,9})?"
_SCALES = {
    "k": 3,
    "к": 3,
    "thousand": 3,
    "тыс": 3,
    "mil": 6,
    "млн": 6,
    "мил": 6,
    "m": 6,
    "b": 9,
    "млрд": 9,
    "миллиард": 9,
}
_SCALE_WORD = r"thousand|[mb]illion|bn|тыс(?:яч\w*)?|млн|млрд|милли(?:он|ард)\w*"
_DAY_KIND = r"(?:business|working|calendar|рабоч\w+|календарн\w+|банковск\w+)"
_QUANTITY = re.compile(
    rf"""(?P<minus>(?<![\w°%¤)])(?<![\d°%¤][ ])(?:-|–(?=[\d.,]+[ ]?°))|\b(?:minus|negative|минус)[ ])?
    (?:(?<![\w])\+)?
    (?:(?P<before>{CURRENCY_BEFORE})[ ]?(?P<inner_minus>-)?)?
    (?P<digits>{_DIGITS})
    (?:(?P<ordinal>st|nd|rd|th|-?(?:ый|ой|ий|ая|ое|го|му|ом|й|я|е|ю)|-м)\b|-(?:х|ти|ми)\b)?
    (?:[ ]?(?P<scale>(?<=\d)[kк]|(?(before)m|bn)|{_SCALE_WORD})\b(?:\.(?=[ ]{UNIT}))?)?
    (?(ordinal)|(?:
        [ -]?(?:(?P<day_kind>{_DAY_KIND})[ -]|(?:full|whole|more|extra|полн\w+)[ ])?(?P<unit>{UNIT})
    )?)
    (?P<half>[ ]and[ ]a[ ]half)?
    (?:(?P<frost>[ ](?:мороза|(?:ниже|below)[ ]0\b|below(?![ ]\w)))|[ ](?:тепла|(?:выше|above)[ ]0)\b)?
    """,
    re.VERBOSE,
)
_SINGLE_PERIOD = re.compile(
    rf"""(?:(?<!times[ ])(?<!once[ ])\ban?[ ](?:(?:full|whole|single)[ ])?(?:{_DAY_KIND}[ ])?
    (?P<english>hour|day|week|fortnight|month|year)\b
    | (?<!\bв[ ])\b(?P<russian>час|часа|сутки|суток|неделю|недели|неделя|месяц|месяца|год|года)\b)
    (?P<half>[ ]and[ ]a[ ]half)?""",
    re.VERBOSE,
)
_PER = re.compile(
    rf"\.?(?: ?/ ?| (?:per|an?|each|every|в|за|кажд\w+) )(?P<period>{PERIOD})"
    r"| (?P<adverb>daily|nightly|weekly|monthly|yearly|annually|ежедневно|еженедельно|ежемесячно|ежегодно)\b"
)
_ADVERBS = {"dai": "day", "nig": "day", "wee": "week", "mon": "month", "yea": "year", "ann": "year"}
_ADVERBS |= {"ежед": "day", "ежен": "week", "ежем": "month", "ежег": "year"}
_RANGE = re.compile(r" ?(?:-|–|—|to|or|and|до|или|и) ?")
_TOP_OF_SCALE = re.compile(r"\d[.,]\d (?:из|out of) $")  # rated 4.7 out of 5
_ALL_DAY = re.compile(r"\b24 ?[/x] ?7\b")
_COUNTED_BEFORE = re.compile(r"\b(?:the|these|those|all|both|эти|этих|все|всех) $")


def quantities(spelling: Spelling, *, decimal_comma: bool) -> Iterator[Fact]:
    spelling.strike([match.span() for match in _ALL_DAY.finditer(spelling.text)])
    matches = list(_QUANTITY.finditer(spelling.text))
    read: list[tuple[re.Match[str], Fact]] = []
    taken = []
    for match, following in zip(matches, [*matches[1:], None], strict=False):
        # "2 to 4 days": the first number takes the unit of the second.
        is_range = following and _RANGE.fullmatch(spelling.text, match.end(), following.start())
        fact = _quantity(spelling, match, following if is_range else None, decimal_comma)
        if read and (whole := _sum(spelling, *read[-1], match, fact)):
            read.pop()
            fact = whole
        per = _PER.match(spelling.text, match.end())
        if per and fact.group != "count":
            adverb = per["adverb"]
            period = per["period"] or _ADVERBS.get(adverb[:3]) or _ADVERBS[adverb[:4]]
            span = fact.span[0], spelling.source(per.span())[1]
            fact = replace(fact, span=span, details={**fact.details, "per": units(period)[0]})
        read.append((match, fact))
        taken.append((match.start(), per.end() if per and fact.group != "count" else match.end()))
    yield from (fact for _, fact in read)
    spelling.strike(taken)
    for match in _SINGLE_PERIOD.finditer(spelling.text):
        amount = Decimal("1.5" if match["half"] else 1)
        readings, implies = _measure(amount, units(match["english"] or match["russian"]))
        yield Fact("number", spelling.source(match.span()), "duration", readings, implies[1:], firm=False)


def _quantity(
    spelling: Spelling, match: re.Match[str], range_end: re.Match[str] | None, decimal_comma: bool
) -> Fact:
    spelled = match["before"] or match["unit"] or ""
    written = spelling.written(match.span("digits"))
    in_words = not written[0].isdigit()
    amounts = (
        [Decimal(match["digits"])]
        if in_words and re.fullmatch(r"\d+\.\d+", match["digits"])
        else _amounts(match["digits"], decimal_comma)
    )
    scale = match["scale"]
    if (
        range_end
        and not spelled
        and not scale
        and amounts[0] < _amounts(range_end["digits"], decimal_comma)[0]
    ):
        scale = range_end["scale"]
    factor = Decimal(10) ** next(
        (_SCALES[name] for name in sorted(_SCALES, key=len, reverse=True) if (scale or "").startswith(name)),
        0,
    )
    if match["minus"] or match["inner_minus"] or match["frost"]:
        factor = -factor
    if match["before"] and match["unit"] and units(match["unit"])[0].group == "money":
        spelled = match["unit"]  # "$5 CAD"
    if 1900 <= amounts[0] <= 2100 and spelled.startswith(("г", "year")) and not spelled.startswith("гр"):
        spelled = ""
    found = units(spelled)
    readings: tuple[Hashable, ...] = ()
    implies: tuple[Hashable, ...] = ()
    for amount in amounts:
        amount = (amount + (Decimal("0.5") if match["half"] else 0)) * factor
        exact, vague = _measure(amount, found)
        readings, implies = readings + exact, implies + vague
    group = found[0].group if found else "count"
    if range_end and not found and range_end["unit"]:
        group = units(range_end["unit"])[0].group
    details = {"days": match["day_kind"].startswith(("c", "к"))} if match["day_kind"] else {}
    firm = _is_firm(spelling, match, amounts[0] * factor, in_words=in_words, measured=bool(found))
    return Fact("number", spelling.source(match.span()), group, readings, implies, details, firm)


def _is_firm(
    spelling: Spelling, match: re.Match[str], amount: Decimal, *, in_words: bool, measured: bool
) -> bool:
    """Zero is often put as "free" or "none", one as "a", and "three options:" is shown by the list itself."""
    if (
        amount == 0
        or (amount == 1 and (in_words or not measured))
        or (amount == 100 and match["unit"] == "%")
    ):
        return False
    written = spelling.written(match.span("digits")).lower()
    if written.startswith(("a couple", "пар", "twice", "дважды", "вдвое")) and written != "вдвоем":
        return False
    if amount in (5, 10) and _TOP_OF_SCALE.search(spelling.text, max(0, match.start() - 12), match.start()):
        return False
    if not in_words or measured:
        return True
    after = spelling.text[match.end() : match.end() + 60]
    if match["ordinal"]:
        return amount > 2 and not after.startswith((",", "-", " part", " лиц"))
    before = spelling.text[max(0, match.start() - 10) : match.start()]
    return not (re.match(r"[^.!?\n]*:\s|-(?:way|factor|step)", after) or _COUNTED_BEFORE.search(before))


def _amounts(digits: str, decimal_comma: bool) -> list[Decimal]:
    """Where a comma marks decimals, 1,500 is still written for 1500 at times, so both are kept."""
    digits = re.sub("[ ']", "", digits)
    parts = re.split("[.,]", digits)
    marks = re.findall("[.,]", digits)
    whole = Decimal("".join(parts))
    fraction = Decimal(f"{''.join(parts[:-1]) or 0}.{parts[-1]}")
    if not marks or (len(marks) > 1 and len(set(marks)) == 1):
        return [whole]
    if len(marks) > 1 or len(parts[-1]) != 3 or parts[0] == "0" or len(parts[0]) > 3:
        return [fraction]
    if decimal_comma:
        return [whole, fraction]
    return [whole if marks == [","] else fraction]


def _measure(amount: Decimal, found: tuple[Unit, ...]) -> tuple[tuple[Hashable, ...], tuple[Hashable, ...]]:
    bare = ("", amount)
    if not found or not found[0].base:
        return (bare,), ()
    implies: list[Hashable] = [bare]
    if found[0].base == "month":
        months = amount * found[0].size
        implies.append(("s", (months * 30 if months % 12 else months / 12 * 365) * DAY))
    return tuple((unit.base, amount * unit.size) for unit in found), tuple(implies)


def _sum(
    spelling: Spelling, first: re.Match[str], larger: Fact, second: re.Match[str], smaller: Fact
) -> Fact | None:
    """«2 ч 30 мин» and "5 dollars and 50 cents" are one quantity each."""
    if spelling.text[first.end() : second.start()] not in ("", " ", ". ", " and ", " и "):
        return None
    for big in units(first["unit"] or ""):
        for small in units(second["unit"] or ""):
            if big.base == small.base and small.size < big.size:
                parts = [
                    r[1]
                    for fact in (larger, smaller)
                    for r in fact.readings
                    if isinstance(r, tuple) and r[0] == big.base
                ]
                if len(parts) == 2:
                    return Fact(
                        "number", (larger.span[0], smaller.span[1]), big.group, ((big.base, sum(parts)),)
                    )
    return None
