"""Stand-ins for one dialog's numbers, birth dates and mail addresses. Each is drawn, never computed."""

import re
import string
from collections.abc import Callable, Iterable
from datetime import date, timedelta
from random import Random

from stdnum import iban, luhn

from turnproof.logs.curation.personal.contacts import national_number
from turnproof.logs.curation.personal.dates import Day, WrittenDate, respelled
from turnproof.logs.curation.personal.found import Kind
from turnproof.logs.curation.personal.numbers import has_checksum
from turnproof.logs.curation.personal.scanning import signs

_ALPHABETS = (string.digits, "ABDEHJLNPRSTWXYZ", "АВЕКМНОРСТХ")
_DRAWS = 2000


class Numbers:
    def __init__(self, random: Random, russian: bool, present: Iterable[str]) -> None:
        """`present` has the `signs` of the dialog's own numbers, which no stand-in may repeat."""
        self._random, self._russian = random, russian
        #: By `signs`: what is replaced wherever it stands.
        self.known: dict[str, str] = {}
        # A house's number is also a count or a price, so it is replaced only where it was found.
        self._local: dict[str, str] = {}
        self._used = set(present)

    def learn(self, written: str, kind: Kind) -> None:
        """Longer numbers must come first, since they settle their own endings."""
        old = signs(written)
        if old in self.known:
            return
        if kind == "phone" and old.isdecimal():
            self._learn_phone(written, old)
            return
        kept = 2 if old[:2].isalpha() else 0 if kind == "last_four" else 1
        checks = [check for check in _checks(old) if check(old)]
        new = self._local.get(old) or self._drawn(old, kept, lambda new: all(check(new) for check in checks))
        self.known[old] = new
        if len(old) >= 13:
            (self.known if kind == "card" else self._local).setdefault(old[-4:], new[-4:])
        elif kind == "document" and len(old) > 7 and old[-6:].isdecimal():
            # A passport's number without its series.
            self.known.setdefault(old[-6:], new[-6:])

    def _learn_phone(self, written: str, digits: str) -> None:
        valid = national_number(written, self._russian)
        national = valid if valid and digits.endswith(valid) else digits[-10:]
        prefix = digits.removesuffix(national)
        plus = "+" * written.startswith("+")
        if national not in self.known:
            self.known[national] = self._drawn(
                national,
                1,
                lambda new: not valid or national_number(plus + prefix + new, self._russian) == new,
            )
        new = self.known[national]
        for start in (prefix, "7", "8", "1", "0"):
            self.known.setdefault(start + national, start + new)
        self.known.setdefault(national[-7:], new[-7:])
        self._local.setdefault(national[-4:], new[-4:])

    def is_house(self, digits: str) -> bool:
        return digits in self._local

    def replaced(self, written: str) -> str:
        """The stand-in, spaced as `written` is."""
        old = signs(written)
        if old not in self.known and old not in self._local:
            self._local[old] = self._drawn(old, 0, lambda new: True)
        new = iter(self.known.get(old) or self._local[old])

        def group(match: re.Match[str]) -> str:
            text = "".join(next(new) for _ in signs(match[0])) or match[0]
            return text.lower() if match[0].islower() else text

        return re.sub(r"[^\W_]+", group, written)

    def _drawn(self, old: str, kept: int, fits: Callable[[str], bool]) -> str:
        """Digits for digits and letters for letters, after the first `kept` signs."""
        pools = [_ALPHABETS[0 if sign.isdigit() else 1 if sign.isascii() else 2] for sign in old[kept:]]
        for attempt in range(_DRAWS):
            noise = self._random.randbytes(len(pools))
            new = old[:kept] + "".join(
                pool[byte % len(pool)] for pool, byte in zip(pools, noise, strict=True)
            )
            # A number in JSON may not begin with a zero.
            differs = new[-4:] != old[-4:] and (new[0] != "0" or old[0] == "0")
            if differs and (attempt > _DRAWS / 2 or (new not in self._used and fits(new))):
                break
        self._used.add(new)
        return new


def _checks(old: str) -> list[Callable[[str], bool]]:
    """The checksums that a number of this length may have, and that an agent's tool may test."""
    if not old.isdecimal():
        return [lambda number: iban.is_valid(number, check_country=False)]
    return [luhn.is_valid] if len(old) > 12 else [has_checksum] if len(old) > 9 else []


class Births:
    def __init__(self, random: Random, present: Iterable[Day]) -> None:
        self._random, self._used = random, set(present)
        self._known: dict[Day, Day] = {}

    def __len__(self) -> int:
        return len(self._known)

    def learn(self, written: WrittenDate) -> None:
        if not any(reading in self._known for reading in written.readings):
            year, month, _ = old = written.readings[0]
            self._known[old] = new = self._drawn(old)
            if written.is_birth and year and month:
                self._known.setdefault((year, 0, 0), new)

    def replaced(self, written: WrittenDate) -> str | None:
        old = next((reading for reading in written.readings if reading in self._known), None)
        return respelled(written, old, self._known[old]) if old else None

    def _drawn(self, old: Day) -> Day:
        """Within a tenth of the person's age, so that a child stays a child."""
        year, month, day = old
        born, today = date(max(year, 1800) if year else 2000, month or 7, min(day or 1, 28)), date.today()
        reach = max(120, (today - born).days // 10)
        for _ in range(_DRAWS):
            new = born + timedelta(self._random.randint(-reach, reach))
            # A day up to 12 could be read as a month: that may not come or go.
            differs = new.day != day and new.month != month and (new.day > 12) == (day > 12)
            if differs and (new <= today or born > today) and (reach < 366 or new.year != year):
                drawn = new.year, new.month, new.day
                if drawn not in self._used:
                    break
        self._used.add(drawn)
        return drawn


class Mailboxes:
    """Stand-ins are at domains reserved for examples, so that a replay writes to nobody."""

    def __init__(self, word: Callable[[str], str], numbers: Numbers) -> None:
        self._word, self._numbers = word, numbers
        self._domains: dict[str, str] = {}

    def replaced(self, address: str) -> str:
        box, at, domain = re.split("(@|%40)(?!.*@)", address, maxsplit=1)
        box = re.sub(r"[^\W\d_]+", lambda match: self._word(match[0]), box)
        box = re.sub(r"\d+", lambda match: self._numbers.replaced(match[0]), box)
        if not re.fullmatch(r"example\.(?:com|org|net)", domain):
            number = len(self._domains)
            domain = self._domains.setdefault(domain.lower(), f"mail{number or ''}.example.com")
        return box + at + domain
