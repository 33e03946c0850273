"""The forms that a Russian or an English word takes."""

import Stemmer

from turnproof.text.words import is_cyrillic, parses

_ENGLISH_ENDINGS = ("", "e", "y", "s", "es", "ies", "ed", "ied", "ing")
#: A reading that is rarer than this beside the likeliest is left out: «при» is also a form of «переть».
_RARE_READING = 0.1


def forms(word: str) -> set[str]:
    """In lower case, and with е for ё. English gets regular endings only, and some that no word has."""
    if is_cyrillic(word):
        readings = [each for each in parses(word) if each.score >= _RARE_READING * parses(word)[0].score]
        return {form.word.replace("ё", "е") for reading in readings for form in reading.lexeme}
    if not (word.isascii() and word.isalpha() and len(word) > 2):
        return {word}
    stem_of = Stemmer.Stemmer("english", 0).stemWord
    stem = stem_of(word)
    bases = {word[:length] for length in range(len(stem) - 1, len(word) + 1)} | {
        word + word[-1],
        stem + stem[-1],
    }
    spellings = (base + ending for base in bases for ending in _ENGLISH_ENDINGS)
    return {form for form in spellings if stem_of(form) == stem}
