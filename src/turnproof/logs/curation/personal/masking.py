"""Hiding mail addresses, phones and cards in a page that is published."""

import re

# A report may quote an address up to where it cuts the text.
_EMAIL = re.compile(r"(?<![\w.+%-])(\w)[\w.+%'-]{0,64}@(?:[\w-]+(?:\.[\w-]+)*\.[^\W\d_]{2,}|[\w.-]*(?=…))")
_LONG_NUMBER = re.compile(r"\d(?:\W{0,3}\d){6}")
# What a cut has left of a number has no shape to be known by.
_CUT_NUMBER = re.compile(r"\d(?:[ ().-]{0,2}\d){6,18}(?=[ ().-]{0,2}…)|(?<=…)\d(?:[ ().-]{0,2}\d){6,18}")


class Masks:
    """For one page. Two values never get the same mask, so a changed one still reads as a change."""

    def __init__(self) -> None:
        self._behind: dict[str, list[str]] = {}

    def masked(self, text: str) -> str:
        if "@" in text:
            text = _EMAIL.sub(lambda m: f"{m[1]}•••@•••{self._mark(m[1].lower(), m[0].lower())}", text)
        if "…" in text:
            text = _CUT_NUMBER.sub(lambda m: re.sub(r"\d", "•", m[0]), text)
        return self._numbers(text) if _LONG_NUMBER.search(text) else text

    def _numbers(self, text: str) -> str:
        # Most pages hold no long number, and need none of these patterns compiled.
        from turnproof.logs.curation.personal import contacts, numbers
        from turnproof.logs.curation.personal.found import Context

        plain = contacts.in_plain_signs(text)
        context = Context("assistant", russian=bool(re.search("[а-я]", text)))
        parts, position = [], 0
        for found in sorted(numbers.numbers(plain, context), key=lambda found: found.start):
            written = plain[found.start : found.end]
            digits = contacts.digits_of(written)
            is_card = len(digits) > 12 and (found.kind == "card" or contacts.looks_like_card(written))
            is_spaced = not written.isdecimal() and contacts.looks_like_phone(written)
            if found.start >= position and (is_card or is_spaced or found.kind == "phone"):
                shown = 4 if is_card else 2
                mask = re.sub(r"\d", "•", written, count=len(digits) - shown)
                mark = self._mark(digits[-shown:], digits if is_card else digits[-10:])
                parts += [text[position : found.start], mask, mark]
                position = found.end
        return "".join([*parts, text[position:]])

    def _mark(self, shown: str, value: str) -> str:
        """Nothing for the first value that shows as `shown`, then " (2)" and so on."""
        values = self._behind.setdefault(shown, [])
        if value not in values:
            values.append(value)
        return f" ({values.index(value) + 1})" if value != values[0] else ""
