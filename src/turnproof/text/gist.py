"""Rough views of a whole text, enough to tell what a message, goal or rule is about."""

import re
from functools import lru_cache
from typing import Literal

from turnproof.text import language, markup
from turnproof.text import sentences as spans
from turnproof.text.words import Word, find_words, spellings, word_set

Language = Literal["ru", "en"]

_REQUEST = re.compile(
    r"\?|\b(назовите|укажите|уточните|сообщите|напишите|подтвердите|подскажите|введите|пришлите|выберите"
    r"|please (provide|confirm|tell|give|enter|share|send|specify|choose)|tell me|i need your)\b"
)
# Goals and rules have these whatever their topic.
_FRAMING = word_set(
    """must try ask want find out agent customer user client always
    можно попытаться попробовать попросить узнать спросить хотеть агент клиент всегда никогда"""
)


def folded(text: str) -> str:
    return text.lower().replace("ё", "е").replace("’", "'")


def placed_words(text: str) -> list[Word]:
    return [word for word in find_words(text.replace("’", "'")) if word.text[0].isalnum()]


@lru_cache(maxsize=256)  # each new message is held against all the earlier ones
def words(text: str) -> tuple[str, ...]:
    """In lower case, with contractions taken apart: "don't" is "do not", and "I've" is "i ve"."""
    spelled = folded(text).replace("can't", "cannot").replace("n't", " not").replace("'", " ")
    return tuple(word for word in spellings(spelled) if word[0].isalnum())


def sentences(text: str) -> list[str]:
    """With their markup, since they are quoted."""
    lines = (" ".join(line.split()) for line in text.splitlines())
    found = (
        line[start:end].strip() for line in lines for start, end in spans.sentences(line, (0, len(line)))
    )
    return list(filter(None, found))


@lru_cache(maxsize=256)
def language_of(text: str) -> Language:
    return "ru" if language.language_of(placed_words(text)) in ("Russian", language.CYRILLIC) else "en"


def asks(text: str) -> bool:
    """Whether the text wants an answer, with or without a question mark."""
    return bool(_REQUEST.search(folded(text)))


@lru_cache(maxsize=10_000)
def stem(word: str) -> str:
    """Cut to five letters, which joins «отмена» with «отменить» and "cancel" with "cancellation"."""
    found = find_words(word)[0]
    return (found.lemma[:-1] if found.lemma.endswith("ена") else found.key)[:5]  # its key is «отм»


def stems(text: str) -> set[str]:
    """Of the words that carry meaning, also inside `snake_case` and `camelCase`."""
    found = find_words(markup.plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)))
    return {stem(w.text) for w in found if w.is_content and not w.negates and w.lemma not in _FRAMING}


def other_than(found: set[str], known: str) -> set[str]:
    """The stems that no word of `known` has. English ones are told without loading the Russian dictionary."""
    english = all(map(str.isascii, found))
    return found - {stem(word) for word in known.split() if word.isascii() or not english}
