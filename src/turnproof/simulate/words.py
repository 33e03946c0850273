"""Small facts about Russian and English text."""

import re
from functools import cache
from typing import Any, Literal

Language = Literal["ru", "en"]


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


WORD = re.compile(r"[^\W_]+")
NEGATIONS = word_set("""не нет ни нельзя невозможно никогда not no never cannot t unable without""")

_CYRILLIC = re.compile("[а-я]")
_SENTENCE_END = re.compile(r"(?<=[.!?…])\s+|\n+")
_REQUEST = re.compile(
    r"\?|\b(назовите|укажите|уточните|сообщите|напишите|подтвердите|подскажите|введите|пришлите|выберите"
    r"|please (provide|confirm|tell|give|enter|share|send|specify|choose)|tell me|i need your)\b"
)
_FILLERS = word_set(
    """a an the to of for in on at by with and or is are be it its this that i me my you your we our they
    their he she do does can will would should must if as from has have not no any try ask want get find
    out please agent customer user client what how when about
    always never и в во на с со по к о об у за из от до для
    не ни ли бы же а но или что как это я мой моя мне ты вы ваш мы он она его ее их свой своего если при
    можно пожалуйста попытаться попробовать попросить узнать спросить хочу агент агента клиент клиента
    клиенту
    всегда никогда"""
)


def folded(text: str) -> str:
    return text.lower().replace("ё", "е")


def words(text: str) -> list[str]:
    return WORD.findall(folded(text))


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def language_of(text: str) -> Language:
    """Russian text often holds Latin names, so a third of the words is enough."""
    found = [word for word in words(text) if word.isalpha()]
    return "ru" if 3 * sum(bool(_CYRILLIC.match(word)) for word in found) > len(found) else "en"


def asks(text: str) -> bool:
    """Whether the text wants an answer, with or without a question mark."""
    return bool(_REQUEST.search(folded(text)))


def stem(word: str) -> str:
    """Cut to five letters, which joins «отмена» with «отменить» and "cancel" with "cancellation"."""
    root = str(_stemmer("russian" if _CYRILLIC.match(word) else "english").stemWord(word))
    # «Скидок» has a vowel that «скидка» lacks.
    return (root[:-2] + "к" if len(root) > 4 and root.endswith(("ок", "ек")) else root)[:5]


def stems(text: str) -> set[str]:
    """Of the words that carry meaning, also inside `snake_case` and `camelCase`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    return {stem(word) for word in words(spaced) if word not in _FILLERS}


def overlap(first: set[str], second: set[str]) -> float:
    """Dice's coefficient, from 0 to 1."""
    return 2 * len(first & second) / (len(first) + len(second)) if first or second else 0.0


@cache
def _stemmer(language: str) -> Any:
    import Stemmer

    return Stemmer.Stemmer(language, 0)  # with no cache it can be shared between threads
