"""Whether a text mentions the words of a name, in any grammatical case or script."""

import re
import unicodedata
from collections import defaultdict
from functools import lru_cache

from rapidfuzz import fuzz, process

from turnproof.text.answer import Answer
from turnproof.text.words import Word, is_cyrillic, parses

_ADJECTIVE = "ого|его|ому|ему|ими|ой|ей|ом|ем|ым|им|их|ую|ая|ий|ый|ое|ие"
_ENDING = re.compile(f"(?:(?:(?:[ое]в|ин)?ск)?(?:{_ADJECTIVE})|ами|ями|ах|ях|ам|ии|ия|ию|[аяуюыиеоьй])$")
_LATIN_ENDING = re.compile("(?:(?<=a)n|an|ian)?s?$")  # so that Europe meets European
_SHORT_FORMS = {"street": "st", "saint": "st", "avenue": "ave", "road": "rd", "boulevard": "blvd"}
_SHORT_FORMS |= {"петербург": "питер", "спб": "питер", "мск": "москв"}
_LETTERS = dict(zip("абвгдезийклмнопрстуфхцыэ", "abvgdeziiklmnoprstufhcie", strict=True))
_LATIN = str.maketrans(
    {**_LETTERS, "ж": "j", "ч": "ch", "ш": "sh", "щ": "sh", "ю": "u", "я": "a", "ь": "", "ъ": ""}
)
# Letters that sound alike, or are put for one another in transcription.
_SOUNDS = [
    ("dj|dzh|zh|j", "g"),
    ("ph", "f"),
    ("th", "t"),
    ("x", "ks"),
    ("[sc]h", "S"),
    ("c(?=[eiy])|t?[zs]", "s"),
    ("ck|[cq]", "k"),
    ("kh|h|w", ""),
    ("[aeiouy]+", "a"),
    (r"(.)\1", r"\1"),
]


@lru_cache(maxsize=50_000)
def _forms(text: str) -> frozenset[str]:
    text = text.lower().removesuffix("'s")
    if not is_cyrillic(text):
        bare = re.sub("['\u0300-\u036f]", "", unicodedata.normalize("NFD", text))
        bare = _SHORT_FORMS.get(bare, bare).replace("our", "or")
        stem = _LATIN_ENDING.sub("", bare)
        return frozenset([bare, stem if len(stem) > 3 else bare])
    stem = _ENDING.sub("", text).removesuffix("ь")
    lemmas = [parse.normal_form.replace("ё", "е") for parse in parses(text) if parse.is_known]
    stems = {_SHORT_FORMS.get(stem, stem), re.sub("(?<=[кт])в$", "", stem)}  # «Москва», «московский»
    return frozenset([text, *lemmas, *(stem for stem in stems if len(stem) >= 3)])


@lru_cache(maxsize=50_000)
def _sound(text: str) -> str:
    text = text.lower().removesuffix("'s")
    text = (_ENDING.sub("", text) if len(text) > 4 else text).translate(_LATIN) if is_cyrillic(text) else text
    for letters, sound in _SOUNDS:
        text = re.sub(letters, sound, text)
    return text.rstrip("a")


def _sounds(text: str) -> set[str]:
    return {_sound(text), _sound(re.sub("[jJ]", "h", text))}  # Jose is «Хосе»


class Mentions:
    def __init__(self, answer: Answer) -> None:
        self._keys = {word.key for word in answer.words if not is_cyrillic(word.text)}
        self._forms = {form for word in answer.words for form in _forms(word.text)}
        self._sounds: dict[tuple[bool, str], set[str]] = defaultdict(set)
        capitals = [word for word in answer.words if word.text[0].isupper()]
        for word in capitals if answer.language == "Russian" else ():
            for sound in _sounds(word.text):
                self._sounds[is_cyrillic(word.text), sound[:1]].add(sound)
        self._initials = "".join(word.text[0] if word.text[0].isupper() else " " for word in answer.words)
        self._acronyms = {word.text for word in capitals if word.text.isupper()}

    def has(self, word: Word) -> bool:
        if len(word.text) == 1:
            return word.text in self._acronyms or (word.is_content and word.text.lower() in self._forms)
        if word.key in self._keys or not self._forms.isdisjoint(_forms(word.text)):
            return True
        if word.text.isupper() and len(word.text) <= 4 and word.text in self._initials:
            return True
        return any(self._has_sound(word, sound) for sound in _sounds(word.text))

    def _has_sound(self, word: Word, sound: str) -> bool:
        others = self._sounds.get((not is_cyrillic(word.text), sound[:1]), ())
        return process.extractOne(sound, others, scorer=fuzz.ratio, score_cutoff=80) is not None

    def abbreviates(self, words: list[Word]) -> bool:
        initials = "".join(word.text[0] for word in words)
        return len(initials) > 1 and (initials in self._acronyms or f"{initials}C" in self._acronyms)
