"""Stand-ins for one dialog's names and streets: for each form of a word, the same form of another."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from random import Random

from nicknames import NickNamer

from turnproof.logs.curation.personal.found import Kind
from turnproof.logs.curation.personal.lexicon import (
    folded,
    listed,
    look_up,
    provider,
    short_name_forms,
    short_names,
)
from turnproof.logs.curation.personal.russian import Reading, declined, forms, in_latin, readings, skeleton
from turnproof.text.words import is_cyrillic

# For names that decline otherwise than any in Faker's lists.
_MORE = {
    ("given", "masc"): "данила савва кузьма фома гаврила отто гиви вано анри",
    ("given", "femn"): "нелли элен айгуль мариам жасмин асель ирэн николь",
    ("surname", "masc"): """
        вишневский покровский залесский раевский полянский садовский ольховский боровой луговой лановой
        бондаренко марченко руденко савченко тищенко величко гончарук мельничук савчук кравчук шульман вебер
        сорока верба лобода журба скрипка калита берия данелия гулия""",
}
_ADJECTIVE = re.compile("(?<=...)(?:ая|ой|ую|ий|ый|ом|ое|ому|ого)$")
_STREETS = """
    alder birch cedar chestnut hawthorn hickory juniper larch laurel linden magnolia poplar rowan sycamore
    walnut willow aspen beech cypress elder heather holly mulberry orchard primrose redwood spruce"""
_TRIES = 200


class Words:
    def __init__(self, random: Random, present: Collection[str]) -> None:
        """`present` has the dialog's own words, which no stand-in may repeat."""
        self._random, self._present = random, present
        #: All by `folded` words.
        self.names: dict[str, str] = {}
        self.streets: dict[str, str] = {}
        self._used: set[str] = set()
        self._by_skeleton: dict[str, str] = {}
        self._full_names: dict[Reading, Reading] = {}
        self._initials: dict[tuple[str, Kind], str] = {}

    def learn_names(
        self, found: Sequence[tuple[str, Kind, str | None]], listed_apart: Collection[str]
    ) -> None:
        """`found` has words with their kinds and genders. Those `listed_apart` in data are no nicknames."""
        russian = [each for each in found if is_cyrillic(each[0])]
        nominatives = {
            word for word, kind, _ in russian if any(r.nominative == word for r in readings(word, kind))
        }
        # A short name follows its full name, and an oblique case its nominative.
        for word, kind, gender in sorted(
            russian, key=lambda e: (_is_short(e[0]), e[0] not in nominatives, not e[2])
        ):
            if word not in self.names:
                self._learn_russian(word, kind, gender)
        for word, kind, _ in sorted(found, key=lambda each: (each[0] not in listed_apart, -len(each[0]))):
            if word not in self.names:
                same = self.in_latin_letters(word) or (word not in listed_apart and self._full_name_of(word))
                self.names[word] = same or self._drawn(_english_pool(kind, _english_gender(word)))
                self._initials.setdefault((word[0], kind), self.names[word][0])

    def in_latin_letters(self, word: str) -> str | None:
        """The stand-in for a Russian name of the dialog, if `word` spells one."""
        return self._by_skeleton.get(skeleton(word)) if self._by_skeleton and word.isascii() else None

    def initial(self, letter: str, second: bool) -> str:
        kinds: tuple[Kind, ...] = ("patronymic", "surname", "given") if second else ("given", "surname")
        if known := next(
            (self._initials[letter, kind] for kind in kinds if (letter, kind) in self._initials), None
        ):
            return known
        letters = "абвгдеиклмнопрст" if is_cyrillic(letter) else "abcdejklmnprst"
        return self._initials.setdefault((letter, kinds[0]), self._random.choice(letters.replace(letter, "")))

    def in_mailbox(self, word: str) -> str:
        """Any word of a mail address may be a name."""
        if len(word) == 1:
            return self.initial(word, second=False)
        known = self.names.get(word) or self.in_latin_letters(word) or self.glued(word)
        if known is None:
            known = self.streets.get(f"@{word}") or self._drawn(_english_pool("surname", None))
            self.streets[f"@{word}"] = known
        return in_latin(known)

    def glued(self, word: str) -> str | None:
        """The stand-in for such as "mialI" or "jsmith": one or two names, with an initial or without."""
        if word.isascii() and 4 < len(word) < 30 and self.names:
            for cut in range(1, len(word)):
                parts = [word[:cut], word[cut:]]
                new = [
                    self.initial(p, False) if len(p) == 1 else self.names.get(p) or self.in_latin_letters(p)
                    for p in parts
                ]
                if all(new):
                    return in_latin("".join(filter(None, new)))
        return None

    def learn_street(self, word: str) -> None:
        if word in self.streets:
            return
        if not is_cyrillic(word):
            self.streets[word] = self._drawn(_STREETS.split())
        elif ending := _ADJECTIVE.search(word):
            stem = word[: ending.start()]
            new = self._drawn(_street_stems(stem[-1] in "гкх"))
            endings = ("ая", "ой", "ую", "ий", "ый", "ом", "ое", "ому", "ого")
            self.streets |= {stem + ending: new + ending for ending in endings}
        else:
            self.streets[word] = self._drawn(
                [f"{r.nominative}а" for r in _russian_pool("surname", "masc")[:200]]
            )

    def _learn_russian(self, word: str, kind: Kind, gender: str | None) -> None:
        options = (short_name_forms().get(word) if kind == "given" else None) or readings(word, kind)
        old = min(
            options,
            key=lambda r: (
                _full_name(r) not in self._full_names,
                gender not in (None, r.gender),
                r.nominative != word,
            ),
        )
        if kind == "given":
            pairs = self._given_names(
                old, unisex=not gender and len({r.gender for r in options if r[0] == old[0]}) > 1
            )
        elif kind == "patronymic":
            pairs = [(old, self._drawn_like(old, kind, _russian_pool(kind, old.gender)))]
        else:
            pairs = [(old, self._drawn_like(old, kind, _russian_pool(kind, "masc")))]
        for original, new in pairs:
            self._initials.setdefault((original.nominative[0], kind), new.nominative[0])
            for number, (form, new_form) in enumerate(
                zip(forms(original, kind), forms(new, kind), strict=True)
            ):
                self.names.setdefault(form, new_form)
                if number % 6 == 0:
                    self._by_skeleton.setdefault(skeleton(form), in_latin(new_form))
        self.names.setdefault(word, pairs[0][1].nominative)

    def _given_names(self, old: Reading, unisex: bool) -> list[tuple[Reading, Reading]]:
        """Pairs for the name and for its full form: Катя → Оля, Екатерина → Ольга."""
        full = _full_name(old)
        if full not in self._full_names:
            pool = _russian_pool("given", old.gender)
            if full in short_names():
                pool = [
                    r for r in short_names() if r.gender == old.gender and short_names()[r][0][-1] in "ая"
                ]
            if unisex:
                pool = [r for r in pool if short_names().get(r, "-")[0] in ("саша", "женя", "валя")]
            self._full_names[full] = self._drawn_like(full, "given", pool)
        new = self._full_names[full]
        if full not in short_names():
            return [(full, new)]
        short = Reading(short_names()[new][0], old.gender)
        for name in short_names()[full]:
            self._by_skeleton.setdefault(skeleton(name), in_latin(short.nominative))
        if old == full:
            return [(full, new)]
        return [(old, short), (full, new)]

    def _drawn_like(self, old: Reading, kind: Kind, pool: Sequence[Reading]) -> Reading:
        """One whose cases coincide where the original's do, so that twin forms need no telling apart."""
        shape = _shape(forms(old, kind))
        alike = [reading for reading in pool if _shape_of(reading, kind) == shape]
        alike = [reading for reading in alike if reading.nominative != old.nominative] or list(pool)
        by_name = {reading.nominative: reading for reading in alike}
        free = [name for name in by_name if self._is_free(name)] if len(alike) < 50 else None
        for _ in range(_TRIES):
            new = by_name[self._drawn(free or list(by_name))]
            related = (*forms(new, kind), *short_names().get(new, ()))
            if not any(form in self._present for form in related):
                break
        return new

    def _full_name_of(self, word: str) -> str | None:
        related = _nicknames().canonicals_of(word) | _nicknames().nicknames_of(word)
        return next((self.names[name] for name in sorted(related) if name in self.names), None)

    def _is_free(self, word: str) -> bool:
        return word not in self._present and word not in self._used

    def _drawn(self, pool: Sequence[str]) -> str:
        for attempt in range(_TRIES):
            word = self._random.choice(pool)
            # In a crowded dialog, two people had better share a stand-in than anyone keep a real name.
            if self._is_free(word) or (attempt > _TRIES / 2 and word not in self._present):
                break
        self._used.add(word)
        return word


def _shape(all_forms: Sequence[str]) -> tuple[int, ...]:
    return tuple(all_forms.index(form) for form in all_forms)


@cache
def _shape_of(reading: Reading, kind: Kind) -> tuple[int, ...]:
    return _shape(forms(reading, kind))


def _is_short(word: str) -> bool:
    return any(reading not in short_names() for reading in short_name_forms().get(word, ()))


def _full_name(reading: Reading) -> Reading:
    return _full_names().get(reading, reading)


@cache
def _full_names() -> dict[Reading, Reading]:
    return {Reading(name, full.gender): full for full, short in short_names().items() for name in short}


@cache
def _russian_pool(kind: Kind, gender: str) -> list[Reading]:
    person, sex = provider("person", "ru_RU"), "male" if gender == "masc" else "female"
    if kind == "given":
        names: Iterable[str] = [name for name, its_gender in short_names() if its_gender == gender]
    else:
        names = getattr(person, f"{'last' if kind == 'surname' else 'middle'}_names_{sex}")
    names = [*map(folded, names), *_MORE.get((kind, gender), "").split()]
    return [
        Reading(name, gender)
        for name in names
        if name.isalpha() and len(set(declined(name, kind, gender))) != 2
    ]


@cache
def _english_pool(kind: Kind, gender: str | None) -> list[str]:
    person = provider("person", "en_US")
    names = getattr(person, f"first_names{gender or ''}") if kind == "given" else person.last_names
    entries = {folded(name): look_up(folded(name)) for name in names}
    return [name for name, entry in entries.items() if not (entry.ordinary or entry.place) and len(name) > 3]


def _english_gender(word: str) -> str | None:
    for locales in (("en_US", "en_GB"), ()):
        female, male = (
            word in listed("first_names_female", *locales),
            word in listed("first_names_male", *locales),
        )
        if female != male:
            return "_female" if female else "_male"
    return None


@cache
def _street_stems(soft: bool) -> list[str]:
    titles = map(folded, provider("address", "ru_RU").street_titles)
    return [
        t[:-2]
        for t in titles
        if t.isalpha() and t.endswith(("ская", "цкая") if soft else ("овая", "ьная", "чная"))
    ]


@cache
def _nicknames() -> NickNamer:
    return NickNamer()
