"""What a dialog is about, told from its first words and with no model."""

import re
from collections.abc import Container, Iterable
from dataclasses import dataclass

from turnproof.dialog import Dialog
from turnproof.logs.curation.summary import called_tools
from turnproof.text.gist import placed_words
from turnproof.text.language import CYRILLIC, LATIN, language_of
from turnproof.text.words import Word, is_cyrillic, parses, word_set

_ENOUGH_WORDS, _MOST_CHARACTERS = 3, 240

# Addresses, links and ids such as mia_li_3668.
_CODE = re.compile(r"\S*(?:[@_/]|\d{4}|[^\W\d]\d|\d[^\W\d])\S*")
# People say these whatever they want.
_FILLER = word_set(
    """
    hi hello hey dear good morning afternoon evening thanks thank sorry help assist assistance need want wish
    hope try look find search make give tell know think see say ask question wonder interest able possible
    go come take put use keep thing something anything someone somewhere one two three four five all other
    more most much many bit little lot few still already actually right nice great new next last first today
    tomorrow yesterday time day week name user id number because before after out over off back only even
    again upcoming recent recently regarding went came took made said told another each every both around
    enough anyone monday tuesday wednesday thursday friday saturday sunday
    привет здравствуйте здравствовать добрый день утро вечер спасибо извинить подсказать сказать помочь помощь
    хотеть хотеться мочь нужный нужно надо знать узнать вопрос делать сделать дать звать имя номер один два
    три другой новый сегодня завтра вчера раз год неделя почему пока стать идти остаться думать казаться месяц
    час понедельник вторник среда четверг пятница суббота воскресенье январь февраль март апрель май июнь июль
    август сентябрь октябрь ноябрь декабрь
    """
)
_TOPICAL_PARTS = ("NOUN", "VERB", "INFN")
_PROPER = frozenset({"Name", "Surn", "Patr", "Geox", "Apro"})


@dataclass(frozen=True, slots=True)
class Subject:
    """What the user came for, from the first messages that say it."""

    text: str
    #: None where there is too little to tell.
    language: str | None
    #: The keys of the words that may name a topic.
    keys: tuple[str, ...]
    tools: tuple[str, ...]

    @classmethod
    def of(cls, dialog: Dialog) -> "Subject":
        text, words = _opening(dialog)
        language = language_of(words)
        if language in (None, LATIN, CYRILLIC):  # a few keywords tell little, and the agent answers in kind
            language = language_of(placed_words(" ".join(t.answer for t in dialog.turns)[:_MOST_CHARACTERS]))
        return cls(
            text,
            language,
            tuple(sorted({word.key for word in _topical(text, words)})),
            called_tools([dialog]),
        )


def _opening(dialog: Dialog) -> tuple[str, list[Word]]:
    text, words = "", []
    for turn in dialog.turns:
        said = " ".join(_CODE.sub("", turn.user[: 2 * _MOST_CHARACTERS]).split())
        text = f"{text}\n{said}".lstrip()[:_MOST_CHARACTERS]
        words = placed_words(text)
        if len(_topical(text, words)) >= _ENOUGH_WORDS or len(text) == _MOST_CHARACTERS:
            break
    return text, words


def _topical(text: str, words: Iterable[Word]) -> list[Word]:
    """Without names: a capital letter counts only where a sentence begins."""
    return [
        word
        for word in words
        if len(word.lemma) > 2
        and word.is_content
        and not word.text.isdigit()
        and not word.negates
        and _FILLER.isdisjoint((word.lemma, word.key))
        and (not word.text[0].isupper() or text[: word.start].rstrip(" ")[-1:] in ".!?\n")
        and (not is_cyrillic(word.text) or _is_common(word))
    ]


def _is_common(word: Word) -> bool:
    parse = parses(word.text.lower())[0]
    return parse.is_known and parse.tag.POS in _TOPICAL_PARTS and _PROPER.isdisjoint(parse.tag.grammemes)


def tag_words(example: Dialog, keys: Container[str]) -> dict[str, str]:
    """The example's first words that have these keys, in their order and as a tag spells them."""
    return {word.key: _headword(word) for word in _opening(example)[1] if word.key in keys}


def _headword(word: Word) -> str:
    """A Russian noun keeps its number: the lemma of «деньги» is «деньга»."""
    if not is_cyrillic(word.text):
        return word.lemma
    parse = parses(word.text.lower())[0]
    nominative = parse.tag.POS == "NOUN" and parse.inflect({"nomn"})
    return str(nominative.word if nominative else parse.normal_form).replace("ё", "е")
