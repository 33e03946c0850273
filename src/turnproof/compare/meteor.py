"""NLTK's METEOR, given Russian word forms and the synonyms that ship with Turnproof."""

import re
from functools import lru_cache
from types import SimpleNamespace

from nltk.stem.porter import PorterStemmer
from nltk.stem.snowball import RussianStemmer
from nltk.tokenize import NLTKWordTokenizer
from nltk.translate.meteor_score import single_meteor_score

from turnproof.compare.synonyms import RUSSIAN_WORD, synonyms
from turnproof.text.morphology import morphology

# NLTK's own sentence splitter needs a download. It matters only in whether a full stop is a token.
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!(?<![\w°])[A-Z]\.)(?<!\.[a-z]\.)"  # not after an initial or "p.m."
    r"(?<!\b(?:Mr|Ms|Dr|St|Co|vs)\.)(?<!\b(?:Mrs|Ave|Inc|Ltd)\.)\s+"
    r"|(?<=[.!?][\"')])\s+"
)
_TOKENIZER = NLTKWordTokenizer()
_PORTER = PorterStemmer()
_SNOWBALL = RussianStemmer()


def meteor(expected: str, actual: str) -> float:
    stemmer = SimpleNamespace(stem=stem)
    return float(single_meteor_score(tokens(expected), tokens(actual), stemmer=stemmer, wordnet=_Thesaurus))


def tokens(text: str) -> list[str]:
    return [token for sentence in _SENTENCE_END.split(text) for token in _TOKENIZER.tokenize(sentence)]


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    if RUSSIAN_WORD.fullmatch(word):
        # The dictionary form joins «шла» and «идёт»; its stem joins the readings of a word like «отменен».
        return str(_SNOWBALL.stem(morphology().parse(word)[0].normal_form.replace("ё", "е")))
    return str(_PORTER.stem(word))


class _Thesaurus:
    """As much of NLTK's WordNet interface as METEOR uses: synsets(word), their lemmas(), their name()."""

    def __init__(self, word: str) -> None:
        self._word = word

    @classmethod
    def synsets(cls, word: str) -> list["_Thesaurus"]:
        return [cls(word)]

    def lemmas(self) -> list["_Thesaurus"]:
        return [_Thesaurus(synonym) for synonym in synonyms(self._word)]

    def name(self) -> str:
        return self._word
