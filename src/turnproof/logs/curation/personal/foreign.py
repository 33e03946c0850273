"""Text in neither Russian nor English, where a word's absence from the dictionaries says nothing."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from turnproof.logs.curation.personal.found import Context
from turnproof.logs.curation.personal.lexicon import Entry
from turnproof.logs.curation.personal.name_words import PARTICLES, Token, adjoin, tokens

_SENTENCE_END = re.compile(r"[.!?:\n]")
#: Fewer unlisted words are as likely a name that was typed in lower case.
_LEAST_UNLISTED = 3
_LONGEST_NAME = 5
_PLAIN_WORD = Entry(ordinary=True, frequent=True)


@lru_cache(maxsize=16)
def is_foreign(text: str) -> bool:
    return _are_foreign(_sentences(text, tokens(text)))


def in_their_language(text: str, words: Sequence[Token], context: Context) -> Iterator[Token]:
    """The words of a foreign sentence become ordinary ones, but for names that have a capital."""
    is_answer = "name" in context.asked and len(words) <= _LONGEST_NAME
    for sentence in _sentences(text, words):
        if is_answer or not (context.foreign or _are_foreign([sentence])):
            yield from sentence
            continue
        name = None
        for word in sentence:
            entry = word.entry
            is_common = entry.given and entry.familiar and word.key not in PARTICLES
            is_listed = is_common if word is sentence[0] else entry.is_name
            name = word if word.titled and (is_listed or (name and adjoin(text, name, word))) else None
            yield name or word._replace(entry=_PLAIN_WORD)


def _are_foreign(sentences: Sequence[Sequence[Token]]) -> bool:
    """Whether the dictionaries lack most of the words that are no names."""
    listed = [
        word.is_grammar or word.entry.ordinary
        for sentence in sentences
        for word in sentence
        if (len(word.key) > 2 or word.is_grammar) and (word is sentence[0] or not word.titled)
        if not _is_name(word)
    ]
    return listed.count(False) >= max(_LEAST_UNLISTED, listed.count(True) + 1)


def _is_name(word: Token) -> bool:
    """Somewhere in the world, most short words are names, so those do not count."""
    entry = word.entry
    is_telling = word.russian or (len(word.key) > 3 and (entry.familiar or word.text.isascii()))
    return word.key in PARTICLES or ((entry.is_name or entry.place) and is_telling and not entry.ordinary)


def _sentences(text: str, words: Sequence[Token]) -> list[list[Token]]:
    sentences: list[list[Token]] = []
    for word in words:
        if not sentences or _SENTENCE_END.search(text, sentences[-1][-1].end, word.start):
            sentences.append([])
        sentences[-1].append(word)
    return sentences
