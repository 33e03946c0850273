"""Words, each with a key that its inflected forms share."""

import re
import unicodedata
from functools import lru_cache
from typing import Any

import Stemmer

from turnproof.read_only import read_only
from turnproof.text.morphology import morphology

# Chinese and Japanese have no spaces, so each of their signs counts as a word.
_SIGNS = "\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"(?:[^\W\d_{_SIGNS}]|[\u0300-\u036f\u0900-\u0963])"
_WORD = re.compile(rf"[{_SIGNS}❌✗✘]|\d+|{_LETTER}+(?:'{_LETTER}+)?")
# Without it «ночной» meets «ночь».
_ADJECTIVE_SUFFIX = re.compile("(?<=[а-я]{2}[бвгджзклмпрстфхцчшщ])(?:н|ск|ов)$")
_CYRILLIC = re.compile("[а-яА-Я]")


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def phrases(lines: str) -> re.Pattern[str]:
    """A pattern for any of the lines, each a regular expression, as whole words in any case."""
    alternatives = "|".join(line.strip() for line in lines.strip().splitlines())
    return re.compile(rf"(?<!\w)(?:{alternatives})(?!\w)", re.IGNORECASE)


NEGATIONS = word_set(
    "not no never none nothing neither nor cannot without unable не нет ни нельзя без невозможно ❌ ✗ ✘"
)
#: Words that carry grammar or manners rather than content.
FUNCTION_WORDS = word_set(
    """
    a an the this that these those there here it its i me my we us our you your yours he him his she her
    they them their is are am was were be been being do does did have has had having will would shall should
    can could may might to of in on at by for from with as into onto about via per and or but so then than
    also too just very really please kindly which who whom whose what when where how why if whether while
    any some such like let get got now well ok okay yes sure s t
    я мы вы ты он она оно они мне меня нам нас вам вас вами тебе тебя его ее их ему ей им ним ней него нее
    них мой наш ваш твой свой этот тот такой который какой весь сам себя это то там тут здесь вот в во на с
    со к ко по о об от до из у за для при про через и а но или либо да же ли бы что чтобы как так также тоже
    уже еще ведь если когда где куда откуда сколько быть есть являться пожалуйста просто очень сейчас теперь
    итак
    """
)


@read_only
class Word:
    text: str
    start: int
    end: int
    #: The dictionary form in lower case for Russian; otherwise the word without 's, 'll and the like.
    lemma: str
    key: str

    @property
    def is_content(self) -> bool:
        return self.lemma not in FUNCTION_WORDS and self.text.lower() not in FUNCTION_WORDS

    @property
    def negates(self) -> bool:
        return self.lemma in NEGATIONS


def find_words(text: str) -> list[Word]:
    return [Word(m.group(), m.start(), m.end(), *_forms(m.group().lower())) for m in _WORD.finditer(text)]


def spellings(text: str) -> list[str]:
    """The words as they are written, which takes no dictionary."""
    return _WORD.findall(text)


def is_cyrillic(word: str) -> bool:
    return _CYRILLIC.match(word) is not None


@lru_cache(maxsize=100_000)
def _forms(word: str) -> tuple[str, str]:
    word = unicodedata.normalize("NFC", word)
    if is_cyrillic(word):
        lemma, language = parses(word)[0].normal_form.replace("ё", "е"), "russian"
    else:
        lemma, language = "not" if word.endswith("n't") else word.partition("'")[0], "english"
        if len(lemma) == 1 and len(word) > 4:  # O'Hare
            lemma = word
    # A stemmer is not safe to share between threads, and costs next to nothing to make.
    stem = Stemmer.Stemmer(language, 0).stemWord(lemma)
    return lemma, "not" if lemma in NEGATIONS else _ADJECTIVE_SUFFIX.sub("", stem)


@lru_cache(maxsize=100_000)
def parses(word: str) -> tuple[Any, ...]:
    """What a Russian word may be, likeliest first."""
    return tuple(morphology().parse(word[:50]))


@lru_cache(maxsize=100_000)
def is_known(word: str) -> bool:
    """Whether the Russian dictionary has a word."""
    return bool(parses(word)[0].is_known)
