"""Stretches of words that may be a name, how much their words say so, and which word is which part."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from turnproof.logs.curation.personal.found import Found, Kind, before
from turnproof.logs.curation.personal.lexicon import (
    Entry,
    folded,
    is_common_russian_name,
    is_rather_given,
    look_up,
)
from turnproof.logs.curation.personal.russian import TAGS, readings
from turnproof.text.words import FUNCTION_WORDS, is_cyrillic, word_set

WORD = re.compile(r"(?<![^\W\d_])(?<!\w')(?:[OoDd]'(?=\w{3}))?[^\W\d_]++(?!'t\b)")
_SENTENCE_START = re.compile(r"(?:^|[!?\n]|(?<!\bdr)(?<!\bm[rs])(?<!\bmrs)\.)[\s*\"«(-]*$", re.IGNORECASE)
PARTICLES = word_set("de del della di da dos du van von der den la le al el bin ibn bint оглы кызы угли ибн")
#: Words of grammar that are surnames too.
SHORT_SURNAMES = word_set("an do he so ли ни")
# The article has no capital inside a sentence.
_MIDDLE_A = re.compile(r"(?<=\w )A [A-Z]")
# As in "didnt" and "thats".
_CLIPPED = re.compile("(?:nt|ve|ll|re|s)$")
#: Chat spellings and calendar words, which dictionaries leave out or list as names.
NOT_NAMES = word_set(
    """
    hi hey ok pls plz thx im ive dont cant id ur app dob ssn mr mrs ms mx dr prof jr sr tel email online wifi
    btw asap lol yep nope hmm etc monday tuesday wednesday thursday friday saturday sunday january february
    march july september october november december спс плз пж пжл пжлст ок тел фио инн снилс др ип смс здрасте
    """
)


class Token(NamedTuple):
    start: int
    end: int
    text: str
    key: str
    entry: Entry

    @property
    def titled(self) -> bool:
        return self.text[0].isupper()

    @property
    def russian(self) -> bool:
        return is_cyrillic(self.key)

    @property
    def is_grammar(self) -> bool:
        if self.key in FUNCTION_WORDS or self.key in NOT_NAMES:
            return True
        return not self.entry.is_name and _CLIPPED.sub("", self.text) in FUNCTION_WORDS


def tokens(text: str, start: int = 0, end: int | None = None) -> list[Token]:
    matches = WORD.finditer(text, start, len(text) if end is None else end)
    return [Token(*match.span(), match[0], key := folded(match[0]), look_up(key)) for match in matches]


def starts_sentence(text: str, word: Token) -> bool:
    return bool(_SENTENCE_START.search(before(text, word.start, 12)))


def adjoin(text: str, left: Token, right: Token) -> bool:
    gap = text[left.end : right.start]
    after_initial = len(left.key) == 1 and gap in (".", ". ")
    on_ticket = gap == "/" and left.text.isupper() and right.text.isupper() and len(left.key) > 3
    return (gap in (" ", "-") or after_initial or on_ticket) and left.russian == right.russian


def may_be_name(text: str, word: Token) -> bool:
    entry = word.entry
    if len(word.key) == 1:
        is_word = word.key in "iaявскуоиа" and not _MIDDLE_A.match(text, word.start)
        return text[word.end : word.end + 1] == "." or (word.titled and not is_word)
    if word.is_grammar:
        inside = word.key in SHORT_SURNAMES and not starts_sentence(text, word)
        return word.text.istitle() and (inside or word.key in ("will", "may"))
    if entry.ordinary and not entry.is_name and word.key not in PARTICLES:
        return False
    return not re.search(r"[\d_]", text[word.start - 1 : word.start] + text[word.end : word.end + 1])


def runs(text: str, words: Sequence[Token], possible: Sequence[bool]) -> Iterator[range]:
    """The positions in `words` of each stretch that may be one name."""
    first = None
    for index in range(len(words) + 1):
        fits = index < len(words) and possible[index]
        if first is not None and not (fits and _continues(text, words[index - 1], words[index])):
            yield from _trimmed(text, words, first, index - 1)
            first = None
        if fits and first is None:
            first = index


def _continues(text: str, left: Token, right: Token) -> bool:
    if not adjoin(text, left, right):
        return False
    if left.titled == right.titled or left.key in PARTICLES or right.key in PARTICLES:
        return True
    lower = right if left.titled else left
    return text[left.end] == "-" or (lower.entry.is_name and not lower.entry.ordinary)


def _trimmed(text: str, words: Sequence[Token], first: int, last: int) -> Iterator[range]:
    """Without the words at its ends that are beside a name by chance, as in "anna bill" and "Call Anna"."""

    def is_chance(word: Token, completes: bool) -> bool:
        if word.titled:
            is_verb = word.entry.frequent and not (word.entry.given or word.russian)
            return is_verb and starts_sentence(text, word)
        return word.key in PARTICLES or (word.entry.frequent and (word.russian or not completes))

    def is_pair(given: Token, surname: Token) -> bool:
        return given.entry.given and (surname.entry.surname or not surname.entry.ordinary)

    # A name that is the whole text has nothing beside it.
    is_all = (
        last - first + 1 == len(words) == 2 and words[first].entry.given and not words[first].entry.ordinary
    )
    while first < last and not is_all and is_chance(words[last], is_pair(words[last - 1], words[last])):
        last -= 1
    while first < last and is_chance(words[first], is_pair(words[first], words[first + 1])):
        first += 1
    if last - first < 8 and any(len(word.key) > 1 for word in words[first : last + 1]):
        yield range(first, last + 1)


def weight(text: str, word: Token, alone: bool) -> float:
    """How far the word itself says that it is a name: 2 is enough without any other sign."""
    entry = word.entry
    if len(word.key) == 1:
        return 0.25 if not word.titled else 1.25 if text[word.end : word.end + 1] == "." else 0.75
    # Airports, booking codes and abbreviations.
    if (
        alone
        and word.text[:2].isupper()
        and not (word.text.isupper() and len(word.key) > (3 if entry.familiar else 6) and entry.is_name)
    ):
        return 0.25
    if not entry.is_name and not re.fullmatch(r"(?:Ma?c|De|La|O'|D')?.(?:[^A-Z]*|[^a-z]*)", word.text):
        return 0.25  # PayPal
    if word.key in ("april", "june", "august"):
        return 1
    if not entry.is_name:
        return 0 if entry.place else 0.75 if word.titled else 0.5 * (not entry.ordinary)
    if entry.ordinary and not word.titled:
        return (0.25 if entry.frequent else 0.75) + 0.5 * is_common_russian_name(word.key)
    if entry.ordinary:
        telling = word.russian or (
            entry.given and entry.familiar and not entry.place and (alone or not entry.frequent)
        )
        return 2 if telling and (is_rather_given(word.key) or not starts_sentence(text, word)) else 1
    if entry.place:
        return 1 if not (word.russian and entry.familiar) else 2 if entry.given else 1.5
    if entry.patronymic or (entry.familiar and (entry.given or word.russian)):
        return 2 if word.titled or len(word.key) > 2 + (not word.russian) else 1
    if word.titled and word.russian:
        return 2 if re.search("(?:ов|ев|енк|швил|дз)[а-я]{0,2}$", word.key) else 1.5
    # Lower case says nothing against a name if the writer uses no capitals.
    if entry.given and (word.titled or (len(word.key) > 3 and text.islower())):
        return 2 if not starts_sentence(text, word) else 1.5 if word.titled else 1
    return 1


def parts(run: Sequence[Token], field: Kind | None = None, sure: bool = True) -> list[Found]:
    words = [word for word in run if word.titled or word.key not in PARTICLES or len(run) == 1]
    kinds = [field if field and field in TAGS and len(word.key) > 1 else _kind(word, words) for word in words]
    genders, oblique = {"masc", "femn"}, False
    for word, kind in zip(words, kinds, strict=True):
        if word.russian and kind == "surname" and word.key.endswith(("ов", "ев", "ин", "ий")):
            genders &= {"masc"}
        elif word.russian and kind in ("given", "patronymic") and word.entry.familiar:
            genders &= {reading.gender for reading in readings(word.key, kind)}
            oblique |= all(reading.nominative != word.key for reading in readings(word.key, kind))
    gender = genders.pop() if len(genders) == 1 else None
    return [Found(k, w.start, w.end, sure, gender, oblique) for w, k in zip(words, kinds, strict=True)]


def _kind(word: Token, run: Sequence[Token]) -> Kind:
    entry, others = word.entry, [other for other in run if other is not word and len(other.key) > 1]
    if len(word.key) == 1:
        return "initial"
    if entry.patronymic and not (entry.surname and word is run[0] and others):
        return "patronymic"
    if others and not word.russian:
        surname_first = not run[0].entry.given and run[0].entry.surname and not run[-1].entry.surname
        return "given" if (word is run[0]) != (surname_first and run[-1].entry.given) else "surname"
    if entry.given != entry.surname:
        return "given" if entry.given else "surname"
    has_given = any(o.entry.given and (not o.entry.surname or o.start < word.start) for o in others)
    return "surname" if has_given or len(others) < len(run) - 1 else "given"
