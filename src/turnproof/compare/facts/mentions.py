"""Whether a text mentions the words of a name, in any grammatical case or script."""

import re
from collections import defaultdict
from functools import lru_cache

from rapidfuzz import fuzz, process

from turnproof.compare.prose.answer import Answer
from turnproof.compare.prose.words import Word, is_cyrillic, parses

_ENDING = re.compile(
    r"(?:[ое]в|ин)?ск[а-я]{2,3}$|(?:ами|ями|ого|его|ому|ему|ой|ей|ом|ем|ым|им|ах|ях|ам|ую|ая|ий|ый|ое|ии|ия|ию|[аяуюыиеоьй])$"
)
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
        return frozenset([text.replace("'", ""), text.removesuffix("s") if len(text) > 3 else text])
    stem = _ENDING.sub("", text).removesuffix("ь")
    lemmas = [parse.normal_form.replace("ё", "е") for parse in parses(text) if parse.is_known]
    return frozenset([text, *lemmas, *([stem] if len(stem) >= 3 else [])])


@lru_cache(maxsize=50_000)
def _sound(text: str) -> str:
    text = text.lower().removesuffix("'s")
    text = (_ENDING.sub("", text) if len(text) > 4 else text).translate(_LATIN) if is_cyrillic(text) else text
    for letters, sound in _SOUNDS:
        text = re.sub(letters, sound, text)
    return text.rstrip("a")


class Mentions:
    def __init__(self, answer: Answer) -> None:
        self._keys = {word.key for word in answer.words if not is_cyrillic(word.text)}
        self._forms = {form for word in answer.words for form in _forms(word.text)}
        self._sounds: dict[tuple[bool, str], set[str]] = defaultdict(set)
        capitals = [word for word in answer.words if word.text[0].isupper()]
        for word in capitals if answer.language == "Russian" else ():
            self._sounds[is_cyrillic(word.text), _sound(word.text)[:1]].add(_sound(word.text))
        self._initials = "".join(word.text[0] if word.text[0].isupper() else " " for word in answer.words)
        self._acronyms = {word.text for word in capitals if word.text.isupper()}

    def has(self, word: Word) -> bool:
        if len(word.text) == 1:
            return word.text in self._acronyms or (word.is_content and word.text.lower() in self._forms)
        if word.key in self._keys or not self._forms.isdisjoint(_forms(word.text)):
            return True
        if word.text.isupper() and len(word.text) <= 4 and word.text in self._initials:
            return True
        sound = _sound(word.text)
        others = self._sounds.get((not is_cyrillic(word.text), sound[:1]), ())
        return process.extractOne(sound, others, scorer=fuzz.ratio, score_cutoff=80) is not None

    def abbreviates(self, words: list[Word]) -> bool:
        initials = "".join(word.text[0] for word in words)
        return len(initials) > 1 and (initials in self._acronyms or f"{initials}C" in self._acronyms)
