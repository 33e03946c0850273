"""A text with its number words written in digits, so that one pattern reads both spellings."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from turnproof.text.answer import Answer
from turnproof.text.sentences import Span
from turnproof.text.values.units import PERIOD
from turnproof.text.words import Word, is_cyrillic, parses

_VALUES = (*range(20), *range(20, 100, 10), *range(100, 1000, 100))


def _numbered(*series: str) -> dict[str, int]:
    """Each series counts from zero; a dash stands for a number that it has no word for."""
    pairs = (pair for words in series for pair in zip(words.split(), _VALUES, strict=False))
    return {word: value for word, value in pairs if word != "-"}


_CARDINALS = _numbered(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety",
    "ноль один два три четыре пять шесть семь восемь девять десять одиннадцать двенадцать тринадцать "
    "четырнадцать пятнадцать шестнадцать семнадцать восемнадцать девятнадцать двадцать тридцать сорок "
    "пятьдесят шестьдесят семьдесят восемьдесят девяносто сто двести триста четыреста пятьсот шестьсот "
    "семьсот восемьсот девятьсот",
    "нуль - двое трое четверо пятеро шестеро семеро восьмеро девятеро десятеро",
    "- - вдвоем втроем вчетвером впятером вшестером",
    "- - дважды трижды четырежды",
    "- - twice thrice",
    "- - вдвое втрое",
)
_ORDINALS = _numbered(
    "- first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth",
    "- первый второй третий четвертый пятый шестой седьмой восьмой девятый десятый одиннадцатый двенадцатый "
    "тринадцатый четырнадцатый пятнадцатый шестнадцатый семнадцатый восемнадцатый девятнадцатый двадцатый "
    "тридцатый сороковой пятидесятый шестидесятый",
)
SCALES = {
    **dict.fromkeys(["hundred"], 100),
    **dict.fromkeys(["dozen", "дюжина"], 12),
    **dict.fromkeys(["thousand", "тысяча", "тыс"], 10**3),
    **dict.fromkeys(["million", "миллион", "млн"], 10**6),
    **dict.fromkeys(["billion", "bn", "миллиард", "млрд"], 10**9),
}
# The first part of «четырёхзвёздочный», «двухчасовой».
_PREFIXES = _numbered("- одно двух трех четырех пяти шести семи восьми девяти десяти одиннадцати двенадцати")
_PREFIXES |= {"четырнадцати": 14, "пятнадцати": 15, "двадцати": 20, "тридцати": 30}
_COMPOUND = re.compile(
    f"({'|'.join(_PREFIXES)})(?=звезд|местн|комнатн|дневн|часов|минутн|недельн|месячн|летн|кратн|процентн|этажн|суточн)"
)
_COUPLE = re.compile(rf"(?:a couple(?: of)?|пар[уаы])(?= {PERIOD})", re.IGNORECASE)
_HALF_OF = re.compile(r"пол(?:у)?(?=час|год|суток|месяц|кило|литр)")
_HALF_BEFORE = re.compile(
    r"(?:half an? |a half[ -]|half-)(?=hour|day|year|month|mile|kilo|lit|percent)", re.IGNORECASE
)
_HALF_AFTER = re.compile(r"[ -]+(?:and[ -]a[ -]half|с половиной)\b")


@dataclass(frozen=True, slots=True)
class _Numeral:
    span: Span
    digits: str


class Spelling:
    """`text` is lower case, with single spaces and numbers in digits; an ordinal ends in "th"."""

    def __init__(self, answer: Answer) -> None:
        self._starts: list[int] = []
        self._ends: list[int] = []
        self._plain = answer.plain
        self._letters: list[str] = []
        position = 0
        for numeral in _numerals(answer) if answer.is_russian_or_english else ():
            self._copy(position, numeral.span[0])
            for letter in numeral.digits:
                self._add(letter, *numeral.span)
            position = numeral.span[1]
        self._copy(position, len(answer.plain))
        self.text = "".join(self._letters)

    def _copy(self, start: int, end: int) -> None:
        for index in range(start, end):
            letter = self._plain[index]
            if letter != " " or self._letters[-1:] != [" "]:
                self._add(letter.lower()[0], index, index + 1)

    def _add(self, letter: str, start: int, end: int) -> None:
        self._letters.append(letter)
        self._starts.append(start)
        self._ends.append(end)

    def source(self, span: Span) -> Span:
        return self._starts[span[0]], self._ends[span[1] - 1]

    def written(self, span: Span) -> str:
        start, end = self.source(span)
        return self._plain[start:end]

    def strike(self, spans: Sequence[Span]) -> None:
        """Hide what has been read from the patterns that follow."""
        for start, end in spans:
            self._letters[start:end] = "¤" * (end - start)
        if spans:
            self.text = "".join(self._letters)


@lru_cache(maxsize=100_000)
def _meaning(text: str, likeliest: str) -> tuple[str, Decimal] | None:
    lemmas = [text]
    if is_cyrillic(text) and likeliest != "семья":
        lemmas += [
            parse.normal_form.replace("ё", "е") for parse in parses(text) if _may_count(parse.tag, likeliest)
        ]
    for lemma in lemmas:
        if lemma in ("полтора", "полторы"):
            return "cardinal", Decimal("1.5")
        for role, table in (("cardinal", _CARDINALS), ("ordinal", _ORDINALS), ("scale", SCALES)):
            if lemma in table:
                return role, Decimal(table[lemma])
    return None


def _may_count(tag: object, lemma: str) -> bool:
    return any(mark in str(tag) for mark in ("NUMR", "Anum")) or lemma in (
        *SCALES,
        "ноль",
        "нуль",
        "один",
    )


def _numerals(answer: Answer) -> Iterator[_Numeral]:
    position = 0
    for index, word in enumerate(answer.words):
        if word.start >= position and (numeral := _special(answer.plain, word) or _run(answer, index)):
            position = numeral.span[1]
            yield numeral


def _special(plain: str, word: Word) -> _Numeral | None:
    text = word.text.lower()
    if match := _COMPOUND.match(text):
        return _Numeral((word.start, word.end), f"{_PREFIXES[match.group(1)]}-{text[match.end() :]}")
    if match := _COUPLE.match(plain, word.start):
        return _Numeral(match.span(), "2")
    if match := _HALF_OF.match(text):
        return _Numeral((word.start, word.end), f"0.5 {text[match.end() :]}")
    if match := _HALF_BEFORE.match(plain, word.start):
        return _Numeral(match.span(), "0.5 ")
    if text.isdecimal() and (match := _HALF_AFTER.match(plain, word.end)):
        return _Numeral((word.start, match.end()), f"{text}.5")
    if text.startswith("пол") and is_cyrillic(text[3:]) and text.endswith("ого"):  # «полседьмого»
        hour = next(
            (
                _ORDINALS[lemma]
                for p in parses(text[3:])
                if (lemma := p.normal_form.replace("ё", "е")) in _ORDINALS
            ),
            0,
        )
        return _Numeral((word.start, word.end), f"половина {hour}th") if hour else None
    return None


def _run(answer: Answer, first: int) -> _Numeral | None:
    """The longest number that starts at this word: "two thousand and five", «двадцать третье»."""
    words, plain = answer.words, answer.plain
    total = group = Decimal(0)
    room = ceiling = Decimal("inf")  # the next part, and the next scale, must be smaller than these
    start = end = words[first].start
    ordinal = False
    for word in words[first : first + 20]:
        gap = plain[end : word.start]
        if word.start < end or (word.text == "and" and room >= 100 and end > start):
            continue
        meaning = _meaning(word.text.lower(), word.lemma)
        if meaning is None or gap.strip(" ") not in ("", "-", "and"):
            break
        role, value = meaning
        if role == "scale":
            if value >= ceiling or (end == start and _is_bare_scale(plain, word)):
                break
            if value < 1000:
                group = (group or 1) * value
            else:
                total, group, ceiling = total + (group or 1) * value, Decimal(0), value
            room = value
        elif value < room and (value or end == start) and not _is_unit_of_time(plain, word):
            group += value
            room = Decimal(100 if value >= 100 else 10 if value >= 20 else 0)
        else:
            break
        end, ordinal = word.end, role == "ordinal"
        if ordinal:
            break
        if half := _HALF_AFTER.match(plain, end):
            group, end, room = group + Decimal("0.5"), half.end(), Decimal(0)
    if end == start:
        return None
    return _Numeral((start, end), f"{(total + group).normalize():f}{'th' * ordinal}")


def _is_bare_scale(plain: str, word: Word) -> bool:
    """After digits a scale is read with them; «тысячи клиентов» is no number at all."""
    before = plain[max(0, word.start - 6) : word.start].rstrip()
    return before[-1:].isdigit() or word.text.lower() in ("тыс", "млн", "млрд", "bn", "тысячи", "миллионы")


def _is_unit_of_time(plain: str, word: Word) -> bool:
    before = plain[max(0, word.start - 6) : word.start]
    return word.text == "second" and re.search(r"(?:\b(?:a|per|one)|\d)[ -]$", before) is not None
