"""Mail addresses, phones and cards, as far as their own shape tells them."""

import re
from collections.abc import Iterator

from turnproof.logs.curation.personal.found import Found

EMAIL = re.compile(r"(?<![\w.+%-])[\w.+%'-]{1,64}(?:@|%40)[\w-]{1,63}(?:\.[\w-]{1,63})*\.[^\W\d_]{2,}")
_COMPANY_MAILBOX = re.compile(
    r"(?:support|help|info|sales|no-?reply|contact|hello|service|billing|office|care|returns|orders"
    r"|privacy)@",
    re.IGNORECASE,
)
_TOLL_FREE = re.compile(r"[78]800\d{7}|1?8(?:00|33|44|55|66|77|88)\d{7}|(?:0|44)80[08]\d{6,7}")
_PHONE_LAYOUTS = re.compile(
    r"""\+\d[\d() .-]{7,}
    | (?:1[ .-]?)?(?:\(\d{3}\)[ -]?|\d{3}[ .-])\d{3}[ .-]\d{4}
    | (?:[78][ -]?)?(?:\(\d{3}\)[ -]?|\d{3}[ -])\d{3}[ -]\d\d[ -]\d\d
    | [78][ -]?\(\d{3,5}\)[\d -]{6,10}
    | (?:[78][ -]?)?\(?9\d\d\)?[ -]?\d{3}[ -]?\d\d[ -]?\d\d
    | \(?0[1-9]\d{0,3}\)?[ -]\d{3,4}[ -]?\d{3,4}
    | \(\d{2,5}\)[ -]?\d{3,5}[ -]?\d{4}
    | 07\d{9}""",
    re.VERBOSE,
)
_CARD_LAYOUT = re.compile(r"\d{4}([ -])\d{4}\1\d{4}\1\d{4}(?:\1?\d{2,3})?")
_CARD_DIGITS = re.compile(r"[2-6]\d{15}|3[47]\d{13}|[26]\d{17,18}")
_PLAIN = str.maketrans("\xa0\u202f\u2009\u2010\u2011\u2012\u2013\u2212’", "   -----'")
# Thai, Japanese, Chinese and Korean put no space around a number or a mail address.
_UNSPACED = "[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
_TOUCHING = re.compile(f"(?<=[0-9A-Za-z]){_UNSPACED}|{_UNSPACED}(?=[0-9A-Za-z])")


def in_plain_signs(text: str) -> str:
    """Of the same length, with plain spaces and dashes for the typographer's, and a break at each number."""
    return text if text.isascii() else _TOUCHING.sub("|", text.translate(_PLAIN))


def emails(text: str) -> Iterator[Found]:
    for match in EMAIL.finditer(text):
        start = match.end() - len(match[0].lstrip("'"))
        yield Found("thing" if _COMPANY_MAILBOX.match(text, start) else "email", start, match.end())


def digits_of(written: str) -> str:
    return re.sub(r"[^0-9]", "", written)


def is_toll_free(written: str) -> bool:
    return bool(_TOLL_FREE.fullmatch(digits_of(written)))


def looks_like_phone(written: str) -> bool:
    return 9 <= len(digits_of(written)) <= 15 and bool(_PHONE_LAYOUTS.fullmatch(written))


def national_number(written: str, russian: bool) -> str | None:
    """A valid phone's digits without the country's code or the trunk prefix."""
    import phonenumbers

    digits = digits_of(written)
    # Abroad, almost any ten digits are some country's phone, so only these are tried without a plus.
    readings = (
        [(written, "RU")] if russian else [(written, "US"), *[(written, "GB")] * digits.startswith("0")]
    )
    if len(digits) > 10:
        readings.append((f"+{digits.removeprefix('00')}", "US"))
    for text, region in readings:
        try:
            number = phonenumbers.parse(text, region)
        except phonenumbers.NumberParseException:
            continue
        if phonenumbers.is_valid_number(number):
            return phonenumbers.national_significant_number(number)
    return None


def looks_like_card(written: str) -> bool:
    from stdnum import luhn

    digits = digits_of(written)
    return bool(_CARD_LAYOUT.fullmatch(written) or (_CARD_DIGITS.fullmatch(digits) and luhn.is_valid(digits)))
