"""What a word is apart from its sentence: a name, a place, an ordinary word, or several of these."""

import gzip
import pkgutil
import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from nicknames import NickNamer

from turnproof.logs.curation.personal.russian import Reading, declined, skeleton
from turnproof.text.words import is_cyrillic, parses

DATA = Path(__file__).with_name("data")
_COMMON_SURNAMES = 100
_CASE_END = re.compile("(?<=..)(?:ого|ому|[оеиы]м|[оеи]й|ая|ую|[аяуюеыиьй])$")
_SURNAME_END = re.compile(
    r"..(?:(?:ов|ев|ин|ын)(?:а|у|ым|е|ой)?|[сц]к(?:ий|ая|ого|ому|им|ой|ую)|енко|ко|[иы]х|швили|дзе|заде"
    r"|(?:[ую]к|ян|ич)(?:а|у|ом|ем|е)?|ov|ova|ev|eva|enko|sk[iy]y?|skaya)$"
)
_PATRONYMIC_END = re.compile(
    r"..(?:(?:ов|ев|ь)ич(?:а|у|ем|ом|е)?|(?:ов|ев|ич)н(?:а|ы|е|у|ой)|[oe]vich|[oe]vna)$"
)


class Entry(NamedTuple):
    given: bool = False
    surname: bool = False
    patronymic: bool = False
    #: Whether the name is listed for English or Russian, and not only guessed or listed for elsewhere.
    familiar: bool = False
    place: bool = False
    #: A word of the language, such as "mason" or «вера».
    ordinary: bool = False
    #: An ordinary word that is far more often that than a name, such as "will" or «машина».
    frequent: bool = False
    #: An English word for something that is sold, such as "jacket".
    goods: bool = False
    #: Mostly a noun for something that is no person, such as "meter" or «поездка».
    thing: bool = False
    #: Mostly a noun for a person, such as "plumber" or «врачу». In Russian, animals are too.
    human: bool = False

    @property
    def is_name(self) -> bool:
        return self.given or self.surname or self.patronymic


def folded(word: str) -> str:
    """In lower case, without «ё» and accents."""
    word = word.lower()
    if word.isascii() or is_cyrillic(word):
        return word.replace("ё", "е")
    return "".join(sign for sign in unicodedata.normalize("NFD", word) if not unicodedata.combining(sign))


@lru_cache(maxsize=200_000)
def look_up(word: str) -> Entry:
    """`word` is `folded`."""
    return _russian(word) if is_cyrillic(word) else _latin(word)


def _russian(word: str) -> Entry:
    known = [parse for parse in parses(word) if parse.is_known]
    names = {tag for p in known for tag in ("Name", "Surn", "Patr") if tag in p.tag and "plur" not in p.tag}
    proper = {"Name", "Surn", "Patr", "Geox"}
    plain = [p for p in known if not proper & p.tag.grammemes and not ("Name" in names and "GRND" in p.tag)]
    if word in short_name_forms():
        names.add("Name")
    stems = word, re.sub("(?:[ауе]|ом)$", "", word), re.sub("(?:[ыеу]|ой)$", "а", word)
    guessed = not plain and not names
    likeliest = parses(word)[0].score
    return Entry(
        given="Name" in names or (not known and any(skeleton(stem) in _skeletons() for stem in stems)),
        surname="Surn" in names or (guessed and bool(_SURNAME_END.search(word))),
        patronymic=not plain and ("Patr" in names or bool(_PATRONYMIC_END.search(word))),
        familiar=bool(names),
        place=any("Geox" in parse.tag for parse in known),
        ordinary=bool(plain),
        thing=any({"NOUN", "inan"} in parse.tag and parse.score >= likeliest / 2 for parse in plain),
        human=bool(plain)
        and any({"NOUN", "anim"} in p.tag and (p.score > 0.25 or p is parses(word)[0]) for p in parses(word)),
        frequent=sum(parse.score for parse in plain) > 0.9
        or any(parse.tag.POS in ("PREP", "CONJ", "PRCL", "NPRO") for parse in plain),
    )


def _latin(word: str) -> Entry:
    marks = english().get(word, "")
    ordinary = "w" in marks
    familiar = {part: word in listed(part, "en_US", "en_GB") for part in ("first", "last")}
    # Somewhere in the world, almost every short word is a name.
    foreign = not ordinary and len(word) > 1
    return Entry(
        given=familiar["first"]
        or word in _nicknamed()
        or (foreign and (word in listed("first") or skeleton(word) in _russian_skeletons())),
        surname=familiar["last"] or (foreign and (word in listed("last") or bool(_SURNAME_END.search(word)))),
        patronymic=foreign and bool(_PATRONYMIC_END.search(word)),
        familiar=any(familiar.values()),
        place="p" in marks,
        ordinary=ordinary,
        frequent="f" in marks,
        goods="g" in marks,
        thing="t" in marks,
        human="h" in marks,
    )


@cache
def english() -> dict[str, str]:
    """Marks: (w)ord, (f)requent, (g)oods, (t)hing, (h)uman, (p)lace. Made by scripts/build_lexicon.py."""
    lines = gzip.decompress((DATA / "en.tsv.gz").read_bytes()).decode().splitlines()
    return dict(line.split("\t") for line in lines)


@cache
def brands() -> frozenset[str]:
    """The `brand_key` of chains, makes and famous names. Made by scripts/build_brands.py."""
    return frozenset(gzip.decompress((DATA / "brands.txt.gz").read_bytes()).decode().splitlines())


def brand_key(name: str) -> str:
    """The same for «Киа» and "Kia"."""
    words = re.findall(r"[^\W\d_]+", re.sub("['’]", "", folded(name)))
    return " ".join(skeleton(word).replace("ck", "k").replace("c", "k") for word in words)


def is_famous(name: str) -> bool:
    """In any grammatical case."""
    return _stems(name) in _famous()


@cache
def _famous() -> frozenset[str]:
    text = re.sub("#.*", "", (DATA / "famous.txt").read_text(encoding="utf-8"))
    return frozenset(_stems(name) for name in text.split(",") if name.strip())


def _stems(name: str) -> str:
    return " ".join(_CASE_END.sub("", word) for word in re.findall(r"[^\W\d_]+", folded(name)))


def is_common_surname(word: str) -> bool:
    """Whether so many bear it that a customer is likelier than anyone famous."""
    if is_cyrillic(word):
        return any(parse.normal_form in listed("last", "ru_RU") for parse in parses(word))
    return word in _commonest_surnames()


@cache
def _commonest_surnames() -> frozenset[str]:
    shares = provider("person", "en_US").last_names
    return frozenset(name.lower() for name in sorted(shares, key=shares.get)[-_COMMON_SURNAMES:])


@cache
def listed(part: str, *locales: str) -> frozenset[str]:
    """Faker's "first" or "last" names, of every locale unless some are named."""
    from faker.providers import person

    names: set[str] = set()
    for locale in locales or [module.name for module in pkgutil.iter_modules(person.__path__)]:
        for attribute, value in vars(provider("person", locale)).items():
            if part in attribute and "names" in attribute and isinstance(value, Iterable):
                names.update(folded(name) for name in value if isinstance(name, str))
    return frozenset(names)


def provider(subject: str, locale: str) -> Any:
    return import_module(f"faker.providers.{subject}.{locale}").Provider


@cache
def nicknames() -> NickNamer:
    return NickNamer()


@cache
def _nicknamed() -> frozenset[str]:
    """The short forms of the familiar names."""
    full = listed("first", "en_US", "en_GB")
    return frozenset(short for name in full for short in nicknames().nicknames_of(name) if len(short) > 2)


@cache
def short_names() -> dict[Reading, tuple[str, ...]]:
    rows = [line.split() for line in (DATA / "short_names.txt").read_text(encoding="utf-8").splitlines()[1:]]
    return {
        Reading(full, "masc" if gender == "m" else "femn"): (*short, *_pet_forms(short))
        for gender, full, *short in rows
    }


def _pet_forms(short: list[str]) -> list[str]:
    """Танюша → Танюшка, Таня → Танечка and Танюля."""
    endings = {"а": ("ка", "очка", "ечка", "енька", "уля"), "я": ("ька", "ечка", "енька", "юля", "юша")}
    return [name[:-1] + ending for name in short for ending in endings.get(name[-1], ())]


@cache
def short_name_forms() -> dict[str, list[Reading]]:
    """For each form of a common name or of its short names, what it is a form of."""
    found: dict[str, list[Reading]] = {}
    for (full, gender), short in short_names().items():
        for name in (full, *short):
            for form in set(declined(name, "given", gender)):
                found.setdefault(form, []).append(Reading(name, gender))
    return found


def is_common_russian_name(word: str) -> bool:
    """In the nominative."""
    short = short_name_forms().get(word, ())
    return word in listed("first", "ru_RU") or any(reading.nominative == word for reading in short)


def is_rather_given(word: str) -> bool:
    """Whether the Russian dictionary takes it for a given name at least as often as for anything else."""
    return is_cyrillic(word) and sum(parse.score for parse in parses(word) if "Name" in parse.tag) > 0.45


@cache
def _skeletons() -> frozenset[str]:
    return frozenset(
        skeleton.__wrapped__(name) for name in listed("first") if len(name) > 3 and name.isascii()
    )


@cache
def _russian_skeletons() -> frozenset[str]:
    short = (name for names in short_names().values() for name in names)
    return frozenset(map(skeleton, [*listed("first", "ru_RU"), *short]))
