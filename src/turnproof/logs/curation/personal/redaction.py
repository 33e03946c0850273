"""`--redact`: read a whole dialog to learn who is in it, then put stand-ins wherever they are mentioned."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from random import Random, SystemRandom
from typing import NamedTuple

from turnproof.dialog import Dialog
from turnproof.logs.curation.personal.addresses import TYPE
from turnproof.logs.curation.personal.found import Context, Found, Kind, Span, before, in_case_of
from turnproof.logs.curation.personal.lexicon import folded, look_up
from turnproof.logs.curation.personal.names import WORD
from turnproof.logs.curation.personal.pieces import rewritten
from turnproof.logs.curation.personal.russian import TAGS
from turnproof.logs.curation.personal.scanning import Scan, scan, signs
from turnproof.logs.curation.personal.stand_ins import Births, Mailboxes, Numbers
from turnproof.logs.curation.personal.word_stand_ins import Words
from turnproof.messages import joined, msg
from turnproof.text.words import FUNCTION_WORDS

_NUMBERS = ("phone", "card", "last_four", "document", "postcode")
#: What each kind is counted as.
_COUNTED: dict[Kind, str] = {
    "given": "name", "surname": "name", "patronymic": "name", "email": "email", "phone": "phone",
    "card": "card", "document": "document", "street": "address", "postcode": "address",
}  # fmt: skip

Edit = tuple[int, int, str]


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


def redact(dialogs: Iterable[Dialog], keep: Sequence[str] = (), random: Random | None = None) -> Redacted:
    """The texts in `keep` stay as they are.

    Stand-ins are drawn afresh for each dialog from the system's randomness: with a seed, or one table for the
    whole log, the draws that were passed over or the commonest stand-ins would give originals away.
    """
    kept = sorted(filter(None, keep), key=len, reverse=True)
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, kept))})(?!\w)", re.I) if kept else None
    result = Redacted([], Counter())
    ids: dict[str, str] = {}
    for dialog in dialogs:
        cast = _Cast(dialog, pattern, random or SystemRandom())
        new = rewritten(dialog, cast.replaced)
        while ids.setdefault(new.id, dialog.id) != dialog.id:
            new = replace(new, id=f"{new.id}-{len(ids)}")
        result.dialogs.append(new)
        result.counts.update(cast.kinds)
    return result


class _Cast:
    """The personal data of one dialog, with its stand-ins."""

    def __init__(self, dialog: Dialog, keep: re.Pattern[str] | None, random: Random) -> None:
        self._scans: dict[tuple[str, Context], Scan] = {}
        self._done: dict[tuple[str, Context], str] = {}

        def read(text: str, context: Context) -> str:
            self._scans[text, context] = scan(text, context, keep)
            return text

        rewritten(dialog, read)
        self._things = {
            _plain(thing)
            for (text, context), each in self._scans.items()
            for thing in _things_in(each, context)
        }
        found = [
            (each.text[f.start : f.end], f, each.text[f.start - 1 : f.start], context)
            for (_, context), each in self._scans.items()
            for f in each.found
            if self._stands(f, each)
        ]
        self.kinds = {_COUNTED[f.kind] for _, f, _, _ in found if f.kind in _COUNTED}
        present = {folded(text) for text, *_ in found}.union(*(each.words for each in self._scans.values()))
        self._words = Words(random, present)
        self._numbers = Numbers(random, next(iter(self._scans))[1].russian)
        self._births = Births(random)
        self._mail = Mailboxes(lambda w: in_case_of(w, self._words.in_mailbox(folded(w))), self._numbers)
        self._learn(found)

    def _learn(self, found: list[tuple[str, Found, str, Context]]) -> None:
        names = [(folded(text), f.kind, f.gender) for text, f, _, _ in found if f.kind in TAGS]
        in_data = {folded(text) for text, f, _, context in found if context.field in ("given", "surname")}
        self._words.learn_names(list(dict.fromkeys(names)), in_data)
        for text, f, sign, _ in sorted(found, key=lambda each: -len(signs(each[0]))):
            if f.kind in _NUMBERS:
                self._numbers.learn("+" * (sign == "+") + text, f.kind)
            elif f.kind == "street":
                self._words.learn_street(folded(text))
        births = [written for each in self._scans.values() for written in each.dates if written.is_birth]
        for written in sorted(births, key=lambda each: (not all(each.readings[0]), len(each.readings))):
            self._births.learn(written)
            self.kinds.add("birth")

    def _stands(self, found: Found, where: Scan) -> bool:
        return found.kind != "thing" and (
            found.sure or _plain(where.text[found.start : found.end]) not in self._things
        )

    def replaced(self, text: str, context: Context) -> str:
        if (text, context) not in self._done:
            each = self._scans[text, context]
            parts, position = [], 0
            edits = [*self._found(each, text), *self._met(each, context, text)]
            for start, end, new in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
                if start >= position:
                    parts += [text[position:start], new]
                    position = end
            self._done[text, context] = "".join([*parts, text[position:]])
        return self._done[text, context]

    def _found(self, each: Scan, original: str) -> Iterator[Edit]:
        for found in each.found:
            text = original[found.start : found.end]
            if not self._stands(found, each):
                new = self._mistaken_for_thing(found, each, text)
            elif found.kind == "email":
                new = self._mail.replaced(text)
            elif found.kind == "initial":
                second = bool(re.search(r"(?<![^\W\d_])\w\. ?$", before(each.text, found.start, 4)))
                new = in_case_of(text, self._words.initial(folded(text), second))
            elif found.kind in ("street", *TAGS):
                table = self._words.streets if found.kind == "street" else self._words.names
                new = in_case_of(text, table[folded(each.text[found.start : found.end])])
            else:
                new = self._numbers.replaced(text)
            if new != text:
                yield found.start, found.end, new
        for written in each.dates:
            if new_date := self._births.replaced(written):
                yield *written.match.span(), new_date

    def _mistaken_for_thing(self, found: Found, each: Scan, text: str) -> str:
        """What passed for a thing in its own sentence may be known to be personal from another."""
        if len(signs(text)) > 6 and signs(text) in self._numbers.known:
            return self._numbers.replaced(text)
        words = [folded(word) for word in WORD.findall(text)]
        quoted = before(each.text, found.start, 1) == "«" and len(words) == 1
        if found.sure or quoted or not all(word in self._words.names for word in words):
            return text
        if len(words) == 1 and (look_up(words[0]).ordinary or look_up(words[0]).place):
            return text
        return WORD.sub(lambda word: in_case_of(word[0], self._words.names[folded(word[0])]), text)

    def _met(self, each: Scan, context: Context, original: str) -> Iterator[Edit]:
        """What was found elsewhere in the dialog, and stands here too."""
        for number in each.numbers.keys() & self._numbers.known.keys():
            for start, end in each.numbers[number]:
                yield start, end, self._numbers.replaced(original[start:end])
        for word, spans in each.words.items() if self._words.names or self._words.streets else ():
            if new := self._words.names.get(word):
                yield from _edits(each.text, [s for s in spans if _is_name_here(each.text, s, context)], new)
            elif new := self._words.streets.get(word):
                yield from _edits(each.text, [s for s in spans if _is_street_here(each.text, s)], new)
            elif not look_up(word).ordinary and (
                new := self._words.in_latin_letters(word) or self._words.glued(word)
            ):
                yield from _edits(each.text, spans, new)
        for start, end in each.identifiers:
            yield from self._in_identifier(each.text, start, end)

    def _in_identifier(self, text: str, start: int, end: int) -> Iterator[Edit]:
        """The digits of an id that holds a name identify its owner as well."""
        words = [(m, folded(m[0])) for m in WORD.finditer(text, start, end)]
        named = [
            (m, new)
            for m, word in words
            if (new := self._words.names.get(word) or self._words.in_latin_letters(word))
        ]
        if len(named) > 1 or (
            named and not look_up(folded(named[0][0][0])).ordinary and not named[0][0][0].isupper()
        ):
            yield from ((*match.span(), in_case_of(match[0], new)) for match, new in named)
            for digits in re.compile(r"\d{2,}").finditer(text, start, end):
                yield *digits.span(), self._numbers.replaced(digits[0])


def _plain(text: str) -> str:
    return signs(text).lower()


def _things_in(each: Scan, context: Context) -> Iterator[str]:
    yield from (each.text[f.start : f.end] for f in each.found if f.kind == "thing" and f.sure)
    if context.field == "thing":
        yield from each.words


def _edits(text: str, spans: Iterable[Span], new: str) -> Iterator[Edit]:
    return ((start, end, in_case_of(text[start:end], new)) for start, end in spans)


def _is_name_here(text: str, span: Span, context: Context) -> bool:
    """Mia may fly to MIA, and Will may ask "Will it fit?"."""
    written = text[slice(*span)]
    word = folded(written)
    entry = look_up(word)
    if written.isupper() and len(word) <= 3:
        return False
    if entry.ordinary or entry.place or len(word) < 3:
        asks = word in FUNCTION_WORDS and text[span[1] : span[1] + 1] == " "
        typed_small = context.role == "user" and not entry.frequent and text.islower()
        return (written[0].isupper() or typed_small) and not asks and context.field != "thing"
    return True


def _is_street_here(text: str, span: Span) -> bool:
    start, end = span
    following = WORD.search(text, end, end + 14)
    beside = re.search(r"(?:\d|\b(?:на|по|с|on|ул\.?|улиц\w+|проспект\w*)) $", before(text, start, 12))
    is_marked = bool(
        beside or re.match(r",? \d", text[end : end + 3]) or (following and TYPE.fullmatch(following[0]))
    )
    return not look_up(folded(text[start:end])).ordinary or (is_marked and text[start].isupper())
