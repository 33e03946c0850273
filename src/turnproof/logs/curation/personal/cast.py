"""The personal data of one dialog with its stand-ins: learnt from all its texts, then replaced in each."""

import re
from collections.abc import Iterable, Iterator
from random import Random

from turnproof.dialog import Dialog
from turnproof.logs.curation.personal.addresses import TYPE
from turnproof.logs.curation.personal.found import Context, Found, Kind, Span, before, in_case_of
from turnproof.logs.curation.personal.lexicon import folded, look_up
from turnproof.logs.curation.personal.name_words import WORD
from turnproof.logs.curation.personal.names import Name
from turnproof.logs.curation.personal.pieces import rewritten
from turnproof.logs.curation.personal.russian import TAGS
from turnproof.logs.curation.personal.scanning import Scan, scan, signs
from turnproof.logs.curation.personal.stand_ins import Births, Mailboxes, Numbers
from turnproof.logs.curation.personal.word_stand_ins import Words
from turnproof.text.words import FUNCTION_WORDS

_NUMBERS = ("phone", "card", "last_four", "document", "postcode")
_COUNTED_AS: dict[Kind, str] = {
    **dict.fromkeys(TAGS, "name"),
    "email": "email",
    "phone": "phone",
    "card": "card",
    "last_four": "card",
    "document": "document",
    "street": "address",
    "postcode": "address",
}
_HOUSE_BEFORE, _HOUSE_AFTER = re.compile(r"\b(\d+) $"), re.compile(r",? (\d+)\b")
_AFTER_INITIAL = re.compile(r"(?<![^\W\d_])\w\. ?$")

Edit = tuple[int, int, str]
Text = tuple[str, Context]


class Cast:
    def __init__(self, dialog: Dialog, keep: re.Pattern[str] | None, random: Random) -> None:
        self._scans: dict[Text, Scan] = {}
        self._done: dict[Text, str] = {}

        def read(text: str, context: Context) -> str:
            self._scans[text, context] = scan(text, context, keep)
            return text

        rewritten(dialog, read)
        scans = self._scans.items()
        things = {signs(thing) for (_, context), each in scans for thing in _things_in(each, context)}
        self._found = {
            text: [f for f in each.found if f.kind != "thing" and (f.sure or signs(each.at(f)) not in things)]
            for text, each in scans
        }
        present = {folded(each.at(f)) for _, each in scans for f in each.found}
        self._words = Words(random, present.union(*(each.words for _, each in scans)))
        numbers = {signs(word) for word in present}.union(*(each.numbers for _, each in scans))
        self._numbers = Numbers(random, any(context.russian for _, context in self._scans), numbers)
        self._births = Births(random, (day for _, each in scans for d in each.dates for day in d.readings))
        self._mail = Mailboxes(lambda w: in_case_of(w, self._words.in_mailbox(folded(w))), self._numbers)
        self._learn_names()
        self._learn_the_rest()

    @property
    def kinds(self) -> set[str]:
        found = {_COUNTED_AS[f.kind] for _, f in self._all_found() if f.kind in _COUNTED_AS}
        return found | {"birth"} if self._births else found

    def _all_found(self) -> list[tuple[Scan, Found]]:
        return [(self._scans[text], f) for text, found in self._found.items() for f in found]

    def _learn_names(self) -> None:
        in_data = {folded(text) for text, context in self._scans if context.field in TAGS}

        def learn() -> None:
            names = [(folded(each.at(f)), f) for each, f in self._all_found() if f.kind in TAGS]
            self._words.learn_names(names, in_data)

        for text, name in self._bystanders():
            self._found[text] += name.parts
        learn()
        # A word beside a name that is known by now is the rest of that name.
        for text, each in self._scans.items():
            self._found[text] += [
                part
                for name in each.others
                if self._is_person(name, each)
                for part in name.parts
                if part not in self._found[text]
            ]
        learn()

    def _bystanders(self) -> Iterator[tuple[Text, Name]]:
        """Those in a text that names no goods, and follows none that does."""
        after_goods = False
        for text, each in self._scans.items():
            has_goods = any(_is_goods(name, each) for name in each.others)
            if not (has_goods or after_goods):
                yield from ((text, name) for name in each.others if name.seems == "bystander")
            after_goods = has_goods

    def _is_person(self, name: Name, where: Scan) -> bool:
        words = [folded(where.at(part)) for part in name.parts]
        known = [word for word in words if word in self._words.names]
        if name.seems == "thing":
            return len(known) == len(words) > 1
        # With a word beside it that speaks of a person, "its mark" is the Mark whom the agent greets.
        if len(words) == 1:
            return bool(known) and name.parts[0].sure
        return any(not look_up(word).frequent for word in known)

    def _learn_the_rest(self) -> None:
        found = [(each, f) for each, f in self._all_found() if f.kind in (*_NUMBERS, "street", "house")]
        for each, f in sorted(found, key=lambda pair: -len(signs(pair[0].at(pair[1])))):
            if f.kind == "street":
                self._words.learn_street(folded(each.at(f)))
            elif f.kind == "house":
                self._numbers.replaced(each.at(f))
            else:
                self._numbers.learn("+" * ("+" in before(each.text, f.start, 2)) + each.at(f), f.kind)
        births = [written for each in self._scans.values() for written in each.dates if written.is_birth]
        for written in sorted(births, key=lambda each: (not all(each.readings[0]), len(each.readings))):
            self._births.learn(written)

    def replaced(self, text: str, context: Context) -> str:
        if (text, context) not in self._done:
            each = self._scans[text, context]
            edits = [(f.start, f.end, self._stand_in(f, each, text)) for f in self._found[text, context]]
            edits += [*self._known_numbers(each, text), *self._known_words(each, context)]
            edits += [edit for span in each.identifiers for edit in self._in_identifier(each.text, *span)]
            parts, position = [], 0
            for start, end, new in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
                if start >= position:
                    parts += [text[position:start], new]
                    position = end
            self._done[text, context] = "".join([*parts, text[position:]])
        return self._done[text, context]

    def _stand_in(self, found: Found, where: Scan, original: str) -> str:
        text = where.at(found)
        if found.kind == "email":
            return self._mail.replaced(text)
        if found.kind == "initial":
            second = bool(_AFTER_INITIAL.search(before(where.text, found.start, 4)))
            return in_case_of(text, self._words.initial(folded(text), second))
        if found.kind == "street":
            return in_case_of(text, self._words.streets[folded(text)])
        if found.kind in TAGS:
            return in_case_of(text, self._words.names[folded(text)])
        return self._numbers.replaced(original[found.start : found.end])

    def _known_numbers(self, each: Scan, original: str) -> Iterator[Edit]:
        """Numbers and dates that were found elsewhere in the dialog, and stand here too."""
        for number in each.numbers.keys() & self._numbers.known.keys():
            for start, end in each.numbers[number]:
                yield start, end, self._numbers.replaced(original[start:end])
        for written in each.dates:
            if new := self._births.replaced(written):
                yield *written.match.span(), new

    def _known_words(self, each: Scan, context: Context) -> Iterator[Edit]:
        words, text = self._words, each.text
        if not (words.names or words.streets):
            return
        # A customer may be called as the tariff «Максим» is, or as half of a brand.
        things = {
            part.start
            for name in each.others
            if name.seems == "thing" and (len(name.parts) > 1 or before(text, name.parts[0].start, 1) == "«")
            for part in name.parts
        }
        for word in each.words.keys() & words.names.keys():
            spans = [s for s in each.words[word] if s[0] not in things and _is_name_here(text, s, context)]
            yield from _edits(text, spans, words.names[word])
        for word in each.words.keys() & words.streets.keys():
            for start, end in (span for span in each.words[word] if _is_street_here(text, span)):
                yield start, end, in_case_of(text[start:end], words.streets[word])
                house = _HOUSE_BEFORE.search(text, max(0, start - 7), start) or _HOUSE_AFTER.match(text, end)
                if house and self._numbers.is_house(house[1]):
                    yield *house.span(1), self._numbers.replaced(house[1])
        for word in each.unlisted - words.names.keys():
            if new := words.in_latin_letters(word) or words.glued(word):
                yield from _edits(text, each.words[word], new)

    def _in_identifier(self, text: str, start: int, end: int) -> Iterator[Edit]:
        """The digits of an id that holds a name identify its owner as well."""
        named = [
            (match, new)
            for match in WORD.finditer(text, start, end)
            if (new := self._words.known(folded(match[0])))
        ]
        if len(named) > 1 or any(not (look_up(folded(m[0])).ordinary or m[0].isupper()) for m, _ in named):
            yield from ((*match.span(), in_case_of(match[0], new)) for match, new in named)
            for digits in re.compile(r"\d{2,}").finditer(text, start, end):
                yield *digits.span(), self._numbers.replaced(digits[0])


def _things_in(each: Scan, context: Context) -> Iterator[str]:
    yield from (each.at(f) for f in each.found if f.kind == "thing" and f.sure)
    if context.field == "thing":
        yield from each.words


def _is_goods(name: Name, where: Scan) -> bool:
    word = where.at(name.parts[0])
    return name.seems in ("merchandise", "thing") and word.istitle() and not look_up(folded(word)).place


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
