"""Which language a passage is in, as far as its script and commonest words tell."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from turnproof.text.words import Word, is_known, word_set

_COMMON_WORDS = {
    "English": "the a an is are was were be been has have had will would can could you your we our it its "
    "this that to of in on at for with and or not no yes do does i me my please there what "
    "which when how from by as so",
    "Spanish": "el la los las un una es son está están fue ha han su sus tu de del en con por para y o "
    "que se no sí a al lo le hoy puede pero más muy gracias hola será usted hay",
    "Portuguese": "o a os as um uma é são está foi tem seu sua de do da dos em no na com por para e ou "
    "que se não sim você hoje pode mas mais obrigado olá será às ao",
    "French": "le la les un une est sont été a ont votre vos vous nous de du des en dans avec pour et ou "
    "que qui ne pas oui il à au aux sur sera merci bonjour je ce",
    "German": "der die das den dem ein eine einen ist sind wurde wird hat haben ihr ihre ihnen sie wir "
    "von in im mit für und oder nicht ja nein am um zu zum auf bitte ich es kann können uhr bis",
    "Italian": "il lo la i gli le un una è sono stato stata ha suo sua tuo tua di del della in con per e "
    "o che si non sì a al alle oggi può grazie sarà",
    "Dutch": "de het een is zijn werd wordt heeft uw je u wij we van in met voor en of niet ja nee op om "
    "naar kunt",
    "Polish": "jest są został zostało została będzie twoje twój twoja w na z do i lub nie tak się że o od "
    "dla proszę",
    "Turkish": "bir ve bu için ile değil evet hayır olarak saat var yok lütfen içinde gün",
    "Indonesian": "yang dan di ke dari anda ini itu tidak akan telah sudah untuk dengan pada kami",
}
_LATIN = {language: word_set(words) for language, words in _COMMON_WORDS.items()}
_SCRIPT_NAMES = {"CJK": "Chinese or Japanese", "HIRAGANA": "Chinese or Japanese", "HANGUL": "Korean"}
_SCRIPT_NAMES["KATAKANA"] = _SCRIPT_NAMES["HIRAGANA"]
LATIN = "another language in Latin script"
CYRILLIC = "another language in Cyrillic script"


@lru_cache(maxsize=4096)
def script(letter: str) -> str:
    return unicodedata.name(letter, "?").split()[0] if letter.isalpha() else ""


def language_of(words: Sequence[Word]) -> str | None:
    """None when there is too little to tell. Names are left out: they keep their script in any language."""
    plain = [
        word
        for i, word in enumerate(words)
        if script(word.text[0]) and (i == 0 or not word.text[0].isupper())
    ]
    # Latin words turn up in every language, and seldom the other way round.
    weights: Counter[str] = Counter()
    for word in plain:
        weights[script(word.text[0])] += 1 if script(word.text[0]) == "LATIN" else 3
    if not weights:
        return None
    main = weights.most_common(1)[0][0]
    texts = [word.text.lower() for word in plain if script(word.text[0]) == main]
    if main == "LATIN":
        return _latin_language(texts)
    if main == "CYRILLIC":
        return _cyrillic_language(texts)
    return _SCRIPT_NAMES.get(main, main.title())


def _latin_language(words: Sequence[str]) -> str | None:
    hits = {
        language: sum(word in common or word.partition("'")[0] in common for word in words)
        for language, common in _LATIN.items()
    }
    best = max(hits, key=lambda language: hits[language])  # English wins a tie
    accented = sum(not word.isascii() for word in words)
    only_english = any(word in _LATIN["English"] and word not in _LATIN[best] for word in words)
    if best != "English" and hits[best] + accented >= (hits["English"] + 2 if only_english else 2):
        return best
    if hits["English"] and hits["English"] >= accented:
        return "English"
    return LATIN if len(words) >= 3 else None


def _cyrillic_language(words: Sequence[str]) -> str:
    unknown = [word for word in words if not is_known(word)]
    foreign_letters = any(
        not "а" <= letter <= "я" and letter.isalpha() for word in unknown for letter in word
    )
    if foreign_letters and len(unknown) >= len(words) / 5:
        return CYRILLIC
    return CYRILLIC if len(unknown) >= max(3, len(words) / 2) else "Russian"


def is_other_language(one: str | None, other: str | None) -> bool:
    """Whether two results of `language_of` rule each other out."""
    if one is None or other is None or one == other:
        return False
    return not (LATIN in (one, other) and (one in _LATIN or other in _LATIN))
