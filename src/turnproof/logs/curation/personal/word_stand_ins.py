"""Stand-ins for one dialog's names and streets: for each form of a word, the same form of another."""

import re
from collections.abc import Collection, Sequence
from functools import cache
from random import Random

from turnproof.logs.curation.personal.found import Found, Kind
from turnproof.logs.curation.personal.lexicon import (
    folded,
    listed,
    look_up,
    nicknames,
    provider,
    short_name_forms,
    short_names,
)
from turnproof.logs.curation.personal.russian import Reading, forms, in_latin, readings, skeleton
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

#: The pairs of cases in which a name looks the same.
Twins = frozenset[tuple[int, int]]
Pool = dict[Twins, list[Reading]]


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

    def learn_names(self, found: Sequence[tuple[str, Found]], listed_apart: Collection[str]) -> None:
        """`found` has each word with its finding. Those `listed_apart` in data are nobody's nicknames."""
        russian = [(word, each) for word, each in found if is_cyrillic(word)]
        # A short name follows its full name, and an oblique case its nominative.
        russian.sort(key=lambda e: (_is_short(e[0]), e[1].oblique, not e[1].gender, len(e[0])))
        for word, each in russian:
            if word not in self.names:
                self._learn_russian(word, each)
        for word, each in sorted(found, key=lambda e: (e[0] not in listed_apart, -len(e[0]))):
            if word not in self.names:
                same = self.in_latin_letters(word) or (word not in listed_apart and self._full_name_of(word))
                self.names[word] = same or self._drawn(_english_pool(each.kind, _english_gender(word)))
                self._initials.setdefault((word[0], each.kind), self.names[word][0])

    def known(self, word: str) -> str | None:
        return self.names.get(word) or self.in_latin_letters(word) or self.glued(word)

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
        known = self.known(word)
        if known is None:
            known = self.streets.get(f"@{word}") or self._drawn(_english_pool("surname", None))
            self.streets[f"@{word}"] = known
        return in_latin(known)

    def glued(self, word: str) -> str | None:
        """The stand-in for such as "miali" or "jsmith": one or two names, with an initial or without."""
        if word.isascii() and 4 < len(word) < 30 and self.names and not look_up(word).ordinary:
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
            self.streets[word] = self._drawn(_streets_after_people())

    def _learn_russian(self, word: str, found: Found) -> None:
        kind, gender = found.kind, found.gender
        options = (short_name_forms().get(word) if kind == "given" else None) or readings(word, kind)

        def doubts(reading: Reading) -> tuple[bool, ...]:
            wrong_gender = kind != "surname" and gender not in (None, reading.gender)
            declines = gender == "masc" and len(set(forms(reading, kind))) > 1
            wrong_case = found.oblique and declines and reading.nominative == word
            unlikely = kind == "given" and word in short_name_forms() and reading.nominative != word
            return wrong_gender, _full_name(reading) not in self._full_names, wrong_case, unlikely

        old = min(options, key=doubts)
        if kind == "given":
            genders = {reading.gender for reading in options if reading.nominative == old.nominative}
            pairs = self._given_names(old, unisex=_is_short(word) and not gender and len(genders) > 1)
        else:
            pool = _russian_pool(kind, old.gender if kind == "patronymic" else "masc")
            pairs = [(old, self._drawn_like(old, kind, pool))]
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
        """Pairs for the name, and for its full and usual short forms: Екатерина → Ольга, Катя → Оля."""
        full = _full_name(old)
        if full not in self._full_names:
            pool = _russian_pool("given", old.gender, full in short_names(), unisex)
            self._full_names[full] = self._drawn_like(full, "given", pool)
        new = self._full_names[full]
        if full not in short_names():
            return [(full, new)]
        short = Reading(short_names()[new][0], old.gender)
        for name in short_names()[full]:
            self._by_skeleton.setdefault(skeleton(name), in_latin(short.nominative))
        usual = Reading(short_names()[full][0], old.gender)
        pairs = [(old, new if old == full else short), (full, new)]
        # «Тема» is Артём only where it was found as a name.
        return pairs if look_up(usual.nominative).ordinary else [*pairs, (usual, short)]

    def _drawn_like(self, old: Reading, kind: Kind, pool: Pool) -> Reading:
        """One whose cases coincide where the original's do, so that twin forms need no telling apart."""
        twins = _twins(forms(old, kind))

        def is_free(reading: Reading) -> bool:
            related = (*forms(reading, kind), *short_names().get(reading, ())[:1])
            return reading.nominative not in self._used and not any(form in self._present for form in related)

        # The nearest declension first; a crowded dialog goes on to the others.
        for _, alike in sorted(
            pool.items(), key=lambda group: (len(twins - group[0]), len(group[0] - twins))
        ):
            draws = (self._random.choice(alike) for _ in range(20))
            if new := next((each for each in draws if each != old and is_free(each)), None):
                self._used.add(new.nominative)
                return new
        everyone = {reading.nominative: reading for alike in pool.values() for reading in alike}
        return everyone[self._drawn([name for name in everyone if name != old.nominative])]

    def _full_name_of(self, word: str) -> str | None:
        related = nicknames().canonicals_of(word) | nicknames().nicknames_of(word)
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


def _twins(all_forms: Sequence[str]) -> Twins:
    return frozenset((a, b) for b, form in enumerate(all_forms) for a in range(b) if all_forms[a] == form)


def _is_short(word: str) -> bool:
    return any(reading not in short_names() for reading in short_name_forms().get(word, ()))


def _full_name(reading: Reading) -> Reading:
    return _full_names().get(reading, reading)


@cache
def _full_names() -> dict[Reading, Reading]:
    return {Reading(name, full.gender): full for full, short in short_names().items() for name in short}


@cache
def _russian_pool(kind: Kind, gender: str, with_short: bool = False, unisex: bool = False) -> Pool:
    sex = "male" if gender == "masc" else "female"
    if kind == "given":
        # Short names that end alike decline alike.
        endings = ("саша", "женя", "валя") if unisex else ("а", "я") if with_short else ""
        own = short_names().items()
        names = [name for (name, its), short in own if its == gender and short[0].endswith(endings)]
    else:
        names = getattr(
            provider("person", "ru_RU"), f"{'last' if kind == 'surname' else 'middle'}_names_{sex}"
        )
    pool: Pool = {}
    for name in [*map(folded, names), *_MORE.get((kind, gender), "").split() * (not with_short)]:
        if name.isalpha():
            pool.setdefault(_twins(forms(Reading(name, gender), kind)), []).append(Reading(name, gender))
    return pool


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
def _streets_after_people() -> list[str]:
    return [f"{folded(name)}а" for name in provider("person", "ru_RU").last_names_male if name.endswith("ов")]
