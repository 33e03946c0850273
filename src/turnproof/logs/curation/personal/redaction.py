"""`--redact`: read a whole dialog to learn who is in it, then put stand-ins wherever they are mentioned."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from random import Random, SystemRandom
from typing import NamedTuple

from turnproof.dialog import Dialog
from turnproof.logs.curation.personal.cast import Cast
from turnproof.logs.curation.personal.pieces import rewritten
from turnproof.messages import joined, msg

Seeding = Callable[[Dialog], int | str]


class Redacted(NamedTuple):
    dialogs: list[Dialog]
    #: In how many dialogs a "name", "phone", "email", "address", "birth", "card" or "document" was replaced.
    counts: Counter[str]

    @property
    def summary(self) -> str:
        """A line for the user."""
        if not self.counts:
            return msg("No personal data was found. Read the dialogs before you share them.")
        names = {
            "name": msg("names"),
            "phone": msg("phones"),
            "email": msg("mail addresses"),
            "address": msg("street addresses"),
            "birth": msg("birth dates"),
            "card": msg("cards"),
            "document": msg("document numbers"),
        }
        parts = (
            msg("{what} in {n} dialog|{what} in {n} dialogs", names[k], n)
            for k, n in self.counts.most_common()
        )
        return msg(
            "Replaced {kinds}. Some may remain: read the dialogs before you share them.", joined(", ", parts)
        )


def redact(dialogs: Iterable[Dialog], keep: Sequence[str] = (), seed: Seeding | None = None) -> Redacted:
    """The texts in `keep` stay as they are.

    Stand-ins are drawn afresh for each dialog, from the system's randomness unless there is a `seed`. That
    must be secret and differ between dialogs: otherwise the draws that were passed over, or the commonest
    stand-ins, would give originals away.
    """
    kept = sorted(filter(None, keep), key=len, reverse=True)
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, kept))})(?!\w)", re.I) if kept else None
    result = Redacted([], Counter())
    ids: dict[str, str] = {}
    for dialog in dialogs:
        cast = Cast(dialog, pattern, Random(seed(dialog)) if seed else SystemRandom())
        new = rewritten(dialog, cast.replaced)
        while ids.setdefault(new.id, dialog.id) != dialog.id:
            new = replace(new, id=f"{new.id}-{len(ids)}")
        result.dialogs.append(new)
        result.counts.update(cast.kinds)
    return result
