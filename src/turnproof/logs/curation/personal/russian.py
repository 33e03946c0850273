"""Russian names through the six cases, and in Latin letters."""

import re
from functools import lru_cache
from typing import NamedTuple

from turnproof.logs.curation.personal.found import Kind
from turnproof.text.words import parses

# The end of a nominative, and what stands there in the six cases. The first line that fits is used.
_NOUNS = {
    "(?<=и)я": "я и и ю ей и",
    "я": "я и е ю ей е",
    "(?<=[жчшщ])а": "а и е у ей е",
    "(?<=[гкх])а": "а и е у ой е",
    "(?<![аеиоуыэ])а": "а ы е у ой е",
}
_MEN = {
    "(?<=и)й": "й я ю я ем и",
    "й": "й я ю я ем е",
    "ь": "ь я ю я ем е",
    "(?<=[ьмк]ич)": "- а у а ом е",
    "(?<=[жцчшщ])": "- а у а ем е",
    "(?<![аеиоуыэюя])": "- а у а ом е",
}
_ENDINGS = {
    ("given", "masc"): {"(?<=пав)ел": "ел ла лу ла лом ле", "(?<=^л)ев": "ев ьва ьву ьва ьвом ьве"}
    | _NOUNS
    | _MEN,
    ("given", "femn"): {"(?<=любов)ь": "ь и и ь ью и"} | _NOUNS,
    ("surname", "masc"): {
        "(?<=..(?:ов|ев|ин|ын))": "- а у а ым е",
        "(?<=[иы]х)": "- - - - - -",
        "(?<=[кх])ий": "ий ого ому ого им ом",
        "(?<=...)ый": "ый ого ому ого ым ом",
        "(?<=...)ой": "ой ого ому ого ым ом",
    }
    | _NOUNS
    | _MEN,
    ("surname", "femn"): {"(?<=..(?:ов|ев|ин|ын))а": "а ой ой у ой ой", "ая": "ая ой ой ую ой ой"} | _NOUNS,
}
_ENDINGS["patronymic", "masc"], _ENDINGS["patronymic", "femn"] = _MEN, _NOUNS
_NOMINATIVE_ENDINGS = ("", "а", "я", "й", "ь", "ий", "ый", "ой", "ая")
_SURNAME = "(?:ов|ев|ин|ын|[сц]кий|[иы]х|[ую]к|ян|ич|ман|ер)$"
TAGS: dict[Kind, str] = {"given": "Name", "surname": "Surn", "patronymic": "Patr"}
_LATIN = str.maketrans(
    dict(zip("абвгдезийклмнопрстуфыэ", "abvgdeziyklmnoprstufye", strict=True))
    | {
        "ж": "zh",
        "х": "kh",
        "ц": "ts",
        "ч": "ch",
        "ш": "sh",
        "щ": "shch",
        "ю": "yu",
        "я": "ya",
        "ъ": "",
        "ь": "",
    }
)


class Reading(NamedTuple):
    nominative: str
    gender: str


@lru_cache(maxsize=20_000)
def declined(nominative: str, kind: Kind, gender: str) -> tuple[str, ...]:
    """By rule, because the dictionary lacks most surnames and foreign names."""
    for end, endings in _ENDINGS[kind, gender].items():
        if match := re.search(f"{end}$", nominative):
            return tuple(nominative[: match.start()] + ending.strip("-") for ending in endings.split())
    return (nominative,) * 6


def surname_forms(masculine: str) -> tuple[str, ...]:
    """A man's six forms, then his wife's."""
    feminine = re.sub(r"(?<=...)(?:(?<=[кх])ий|ый|ой)$", "ая", masculine)
    feminine = re.sub(r"(?<=..(?:ов|ев|ин|ын))$", "а", feminine)
    return declined(masculine, "surname", "masc") + declined(feminine, "surname", "femn")


def forms(reading: Reading, kind: Kind) -> tuple[str, ...]:
    return surname_forms(reading.nominative) if kind == "surname" else declined(reading[0], kind, reading[1])


@lru_cache(maxsize=20_000)
def readings(word: str, kind: Kind) -> tuple[Reading, ...]:
    """What name `word` may be a form of, the likeliest first. A surname's nominative is the man's."""
    if kind == "patronymic" and (match := re.fullmatch("(.+[иы]ч)(?:а|у|ем|ом|е)?|(.+н)(?:[аыеу]|ой)", word)):
        return (Reading(match[1], "masc") if match[1] else Reading(f"{match[2]}а", "femn"),)
    listed = [
        Reading(parse.normal_form.replace("ё", "е"), gender)
        for parse in parses(word)
        if TAGS[kind] in parse.tag and "plur" not in parse.tag and parse.is_known
        for gender in ([parse.tag.gender] if parse.tag.gender else ["femn", "masc"])
    ]
    stems = [word[: len(word) - cut] for cut in range(4) if len(word) - cut > 1]
    guessed = [
        Reading(stem + ending, gender)
        for stem in stems
        for ending in _NOMINATIVE_ENDINGS
        for gender in (("femn", "masc") if (stem + ending)[-1] in "ая" else ("masc", "femn"))
    ]
    if kind == "surname":
        guessed.sort(key=lambda reading: not re.search(_SURNAME, reading.nominative))
    elif word.endswith(("у", "ю", "е", "ы", "ом", "ем", "ой")):
        guessed.sort(key=lambda reading: reading.nominative == word)
    fitting = [r for r in listed if word in forms(r, kind)] or [r for r in guessed if word in forms(r, kind)]
    return tuple(dict.fromkeys(fitting)) or (Reading(word, "masc"),)


def in_latin(word: str) -> str:
    return word.translate(_LATIN)


@lru_cache(maxsize=100_000)
def skeleton(word: str) -> str:
    """What the spellings of a name share: Юлия, Yulia and Julija; Алексей and Alexey."""
    word = in_latin(word).replace("x", "ks").replace("kh", "h").replace("w", "v").replace("ts", "c")
    word = re.sub(r"[yj]", "i", word.replace("shch", "sch"))
    return re.sub(r"(.)\1+", r"\1", re.sub(r"i+(?=e)", "", word))
