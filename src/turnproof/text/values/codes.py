"""Links, addresses of mail, phone numbers and ids."""

import re
from collections.abc import Iterator
from decimal import Decimal

from turnproof.text.values.fact import Fact
from turnproof.text.values.numerals import Spelling
from turnproof.text.values.units import UNIT

_PATH = r"""[^\s<>"«»()]"""
_LINK = re.compile(
    rf"""(?<![\w.+@-])(?:(?:https?://|www\.){_PATH}+|[\w.+-]{{1,64}}@[\w-]+(?:\.[\w-]+)+|@\w{{3,}}
    |(?:[\w-]{{1,63}}\.){{1,5}}(?:com|org|net|io|ru|рф|dev|app|gov|edu|info|me|co|uk|de|eu|kz|by|ai|example|test)\b(?:/{_PATH}*)?)""",
    re.VERBOSE,
)
_PHONE = re.compile(r"(?<![\w.,:/-])(?:\+ ?|\()?\d(?:(?:[ .-]|\) ?-?| ?\()?\d){6,18}(?![\w:]|[.,]\d)")
_AMOUNTS = re.compile(r"[+]?\d{1,3}(?:[ .]\d{3})+(?:\.\d\d)?(?:-\d{1,3}(?:[ .]\d{3})+)?")
_SIGN = "[0-9a-zа-я]"
_CODE = re.compile(rf"v?\d{{1,4}}(?:\.\d{{1,4}}){{2,6}}|{_SIGN}+(?:[-_]{_SIGN}+)*")
# Digits with a unit, an ending or a plain word are a quantity: 5kg, 3rd, 4-star, 2-3, 1h30m.
_QUANTITY = re.compile(
    rf"(?:(?:usd|eur|gbp|rub)?\d+(?:-?(?:{UNIT}|st|nd|rd|th|[kкxх×](?![^\W\d])|[а-я]{{2,}})|-[^\W\d_]+)?-?){{1,3}}(?:-[^\W\d_]+)*"
)
_LOOKALIKES = str.maketrans("авекмнорстух", "abekmhopctyx")
_MAX_LENGTH = 40


def links(spelling: Spelling) -> Iterator[Fact]:
    found = [(m.start(), m.start() + len(m.group().rstrip(".,;:!?'"))) for m in _LINK.finditer(spelling.text)]
    for span in found:
        host, slash, path = re.sub(r"(?i)^(?:https?://)?(?:www\.)?", "", spelling.written(span)).partition(
            "/"
        )
        yield Fact(
            "id", spelling.source(span), "link", (("link", host.lower() + (slash + path).rstrip("/")),)
        )
    spelling.strike(found)


def phones(spelling: Spelling) -> Iterator[Fact]:
    """Also other long numbers that are written in groups, such as a card's."""
    found = [match for match in _PHONE.finditer(spelling.text) if _is_phone(match.group())]
    for match in found:
        digits = re.sub(r"\D", "", match.group())
        abroad = match.group().startswith("+")
        # At home the country code is left out, or gives way to 0, or in Russia to 8.
        local = digits[1:] if len(digits) == 11 and digits[0] in "178" else digits
        shorter = [f"{zero}{digits[-size:]}" for zero in ("", "0") for size in (9, 10)] if abroad else []
        implies = (*(("code", short) for short in shorter), ("", Decimal(local)))
        details = {"international": digits} if abroad else {}
        yield Fact("id", spelling.source(match.span()), "phone", (("code", local),), implies, details)
    spelling.strike([match.span() for match in found])


def _is_phone(text: str) -> bool:
    if _AMOUNTS.fullmatch(text) or text.count(".") == 1 or text.count("(") != text.count(")"):
        return False
    return sum(map(str.isdigit, text)) >= 10 or text[0] == "+" or "(" in text or text.count("-") >= 2


def codes(spelling: Spelling) -> Iterator[Fact]:
    found = [match for match in _CODE.finditer(spelling.text) if _is_code(spelling, match)]
    for match in found:
        code = re.sub(r"(?<=\d)-[a-zа-я]{5,}$|[-_]", "", match.group()).translate(_LOOKALIKES)
        # "ORD-4471" may be cut to its number, and "SU1234" written with a space.
        numbers = re.findall(r"\d+", code)
        implies = (("", Decimal(numbers[0])),) if len(numbers) == 1 and code[-1].isdigit() else ()
        # Capitals throughout are a way to write a code; mixed ones are part of it.
        letters = "".join(filter(str.isalpha, spelling.written(match.span())))
        mixed = not (letters.isupper() or letters.islower() or letters.istitle()) and letters.isascii()
        details = {"case": letters if mixed else ""}
        yield Fact("id", spelling.source(match.span()), "code", (("code", code),), implies, details)
    spelling.strike([match.span() for match in found])


def _is_code(spelling: Spelling, match: re.Match[str]) -> bool:
    text = match.group()
    if not any(map(str.isdigit, text)) or not any(
        map(str.isdigit, written := spelling.written(match.span()))
    ):
        return False
    if len(text) > _MAX_LENGTH or text.count(".") >= 2:
        return not _AMOUNTS.fullmatch(text)
    before = spelling.text[max(0, match.start() - 2) : match.start()]
    if re.search(r"\d[.,]$|[$€£]$", before) or (
        text[0].isdigit() and re.match(r"[.,]\d", spelling.text[match.end() : match.end() + 2])
    ):
        return False
    if text.isdigit():
        return len(text) > 18 or (len(text) > 3 and text[0] == "0")
    if re.fullmatch(r"\d{1,3}[A-JА-Е]", written):  # seat 14G is not 14 grams
        return True
    return not _QUANTITY.fullmatch(text)
