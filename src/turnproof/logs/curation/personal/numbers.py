"""Phones, cards, documents and postcodes in a text, told from the numbers of orders, goods and prices."""

import re
from collections.abc import Iterator

from turnproof.logs.curation.personal.contacts import (
    digits_of,
    is_toll_free,
    looks_like_card,
    looks_like_phone,
    national_number,
)
from turnproof.logs.curation.personal.found import Context, Found, Kind, Span, before
from turnproof.logs.curation.personal.labels import is_named_as_thing, label_before

# Groups of digits, or of digits and letters, with what people put between the groups of one number.
_GROUP = re.compile(r"(?<![^\W_])(?:[^\W\d_]{0,6}[0-9])+[^\W\d_]{0,6}(?![^\W_])")
_JOINT = re.compile(r"[ ./-]| ?[()] ?| - |\)-|,? (?:№|номер|no\.?) ?")
_AND = re.compile(r", |,? (?:and|or|и|или) ")
_MOST_GROUPS = 7
_UNIT = re.compile(
    r"[.,]\d\d?(?![\d.])|:\d\d| ?(?:[₽$€£%]|(?:руб|р\b|тыс|млн|коп|балл|бонус|шт|км|кг|[гм]б|usd|eur"
    r"|rub|dollar"
    r"|point|mile)(?:\w{0,4})\b)",
    re.IGNORECASE,
)
_DOCUMENT_LAYOUTS = re.compile(
    r"\d{3}([ -])\d\d\1\d{4}|\d{3}[ -]\d{3}[ -]\d{3}[ -]\d\d|(?:408|423)\d{17}|[A-Z]{2}\d{6}[A-D]"
)
_PASSPORT = re.compile(r"\d\d ?\d\d(?:[ -]|,? (?:№|номер) ?)\d{6}")
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b")
_PAYMENT_ID = re.compile(r"(?:card|certificate|paypal|wallet|account)_(\d{5,})", re.IGNORECASE)
_LAST_FOUR = re.compile(
    r"(?:\b(?:end(?:s|ing|ed)(?: in| with)?|last (?:four|4)(?: digits)?(?: are| is| of)?|cv[vc]2?(?: is)?"
    r"|(?:card|visa|mastercard|amex|карт[аеуы]|картой)(?= \d{4}(?![ -]?\d))|(?:ок|зак)анчива\w+ на|на конце"
    r"|последние (?:4 |четыре )?цифры(?: карты)?)[\s:*'\"#(.…-]{1,6}|(?:\*{3,}|[•·xX]{2,}|"
    r"(?<=[\d ])\*{1,2}(?=\d{4}(?!\*)))[ -]?)"
    r"(\d{3,5}|\d\d-\d\d)(?!\w|[ -]\d)|(?<=\*\*)\*\*[ -]?(\d{4})\b",
    re.IGNORECASE,
)
_LENGTHS: dict[Kind, range] = {
    "phone": range(6, 16),
    "card": range(8, 20),
    "document": range(5, 26),
    "postcode": range(4, 10),
    "last_four": range(3, 5),
}


def runs(text: str) -> Iterator[list[Span]]:
    """The groups of each number, or of several that stand side by side."""
    run: list[Span] = []
    for group in _GROUP.finditer(text):
        if run and not _JOINT.fullmatch(text, run[-1][1], group.start()):
            yield run
            run = []
        run.append(group.span())
    if run:
        yield run


def stretches(run: list[Span], first: int) -> Iterator[tuple[int, Span]]:
    """Each number that may begin at the run's `first` group, the longest first, with its last group."""
    for last in reversed(range(first, min(len(run), first + _MOST_GROUPS))):
        yield last, (run[first][0], run[last][1])


def stands_alone(text: str, run: list[Span], first: int, last: int) -> bool:
    """Whether only spaces part these groups from the rest of their run."""
    opens = first == 0 or text[run[first][0] - 1] in " ("
    return opens and (last == len(run) - 1 or text[run[last][1]] in " ,)")


def is_amount(text: str, start: int, end: int) -> bool:
    return text[start - 1 : start] in ("$", "£", "€", "₽") or bool(_UNIT.match(text, end))


def numbers(text: str, context: Context) -> Iterator[Found]:
    for match in _IBAN.finditer(text):
        from stdnum import iban

        if iban.is_valid(match[0], check_country=False):
            yield Found("document", *match.span())
    for match in _PAYMENT_ID.finditer(text):
        yield Found("card", *match.span(1))
    for match in _LAST_FOUR.finditer(text):
        if not is_amount(text, *match.span(match.lastindex or 0)):
            yield Found("last_four", *match.span(match.lastindex or 0))
    label, previous = None, (0, 0)
    for run in runs(text):
        start, end = run[0][0], run[-1][1]
        if end - start > 2 and not (len(run) < 3 and is_amount(text, start, end)):
            # The numbers of a list share its label.
            if not (end - start == previous[1] - previous[0] and _AND.fullmatch(text, previous[1], start)):
                label = label_before(text, start) or context.field
            previous = start, end
            yield from _in_run(text, run, label, context)


def _in_run(text: str, run: list[Span], label: Kind | None, context: Context) -> Iterator[Found]:
    first = 0
    while first < len(run):
        for last, (start, end) in stretches(run, first):
            whole = first == 0 and last == len(run) - 1
            if stands_alone(text, run, first, last) and (
                found := _told(text, start, end, label, context, whole)
            ):
                yield found
                first, label = last, None
                break
        first += 1


def _told(text: str, start: int, end: int, label: Kind | None, context: Context, whole: bool) -> Found | None:
    """A label or a question speaks for a `whole` run; a part of one needs a telling shape."""
    written = re.sub(r"^[^\W\d_]+(?=\d{10})", "", text[start:end]) if label == "phone" else text[start:end]
    if ")" in written and "(" not in written:
        written = f"({written}"
    if before(text, start, 2).endswith(("+", "+(")):
        written = f"+{written}"
    size = len(digits_of(written))
    if is_toll_free(written) and not (
        written.isdecimal() or label == "document" or _PASSPORT.fullmatch(written)
    ):
        return Found("thing", start, end)
    if written[0] == "+" and looks_like_phone(written):
        return Found("phone", start, end)
    if label == "thing" and (whole or size > 5) and "(" not in written:
        # In data, an id is as often a messenger's: the customer's phone.
        is_phone = context.role == "data" and re.fullmatch(r"79\d{9}", written)
        return Found("phone" if is_phone else "thing", start, end)
    if whole and label and size in _LENGTHS.get(label, ()):
        return Found(_by_shape(written, context) or label if label != "document" else label, start, end)
    kind = _by_shape(written, context) if size >= 6 else None
    # Only a shape that leaves no doubt makes a meter's or a voucher's number personal.
    if (
        whole
        and not label
        and not _is_unmistakable(written, kind, context)
        and is_named_as_thing(text, start)
    ):
        return None
    if kind:
        return Found(kind, start, end, sure=not written.isdecimal())
    if whole and not is_toll_free(written) and (kind := _by_question(written, context)):
        return Found(kind, start, end, sure=False)
    return None


def _is_unmistakable(written: str, kind: Kind | None, context: Context) -> bool:
    if kind == "phone":
        return "phone" in context.asked or (
            looks_like_phone(written) and (context.russian or not written.isdecimal())
        )
    return kind is not None


def _by_shape(written: str, context: Context) -> Kind | None:
    if _DOCUMENT_LAYOUTS.fullmatch(written):
        return "document"
    if re.search(r"[^\d ()./+-]", written) and not _PASSPORT.fullmatch(written):
        return None
    if looks_like_card(written):
        return "card"
    # Ten bare digits are as often a product's id or a timestamp.
    if looks_like_phone(written) and not (written.isdecimal() and len(written) == 10):
        return "phone"
    digits = digits_of(written)
    if context.russian and (_PASSPORT.fullmatch(written) or (len(digits) > 10 and has_checksum(digits))):
        return "document"
    plausible = len(digits) in range(10, 14) and "." not in written and "/" not in written
    if plausible and context.role != "data" and national_number(written, context.russian):
        return "phone"
    if context.russian and re.fullmatch(r"9\d{9}", written):
        return "phone"
    return None


def _by_question(written: str, context: Context) -> Kind | None:
    size = len(digits_of(written))
    if "postcode" in context.asked and written.isdecimal() and size == (6 if context.russian else 5):
        return "postcode"
    if "last_four" in context.asked and written.isdecimal() and size == 4:
        return "last_four"
    kinds: tuple[Kind, ...] = ("document", "phone", "card")
    least = 9 if "thing" in context.asked else 6
    # A long number that a user gives with no word of an order is more safely taken for a document's.
    is_bare = context.role == "user" and "thing" not in context.asked and re.fullmatch(r"[\d -]+", written)
    default: Kind | None = "document" if is_bare and 9 <= size <= 16 else None
    return next((k for k in kinds if k in context.asked and size >= least and size in _LENGTHS[k]), default)


def has_checksum(digits: str) -> bool:
    """Whether the number is a valid INN or SNILS."""
    from stdnum.ru import inn

    if len(digits) != 11:
        return bool(inn.is_valid(digits))
    return sum(int(digit) * (9 - place) for place, digit in enumerate(digits[:9])) % 101 % 100 == int(
        digits[9:]
    )
