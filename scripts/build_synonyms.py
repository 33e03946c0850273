"""Build the synonym tables that ship with Turnproof.

    python -m nltk.downloader wordnet omw-1.4
    python scripts/build_synonyms.py /usr/share/mythes/th_ru_RU_v2.dat

The argument is LibreOffice's Russian thesaurus, from Debian's mythes-ru.
"""

import gzip
import sys
from collections import defaultdict
from pathlib import Path

from nltk.corpus import wordnet

from turnproof.compare.meteor import stem
from turnproof.compare.synonyms import DATA, RUSSIAN_WORD


def english():
    """NLTK looks up a word's stem and compares the synonyms with stems, so only stems need be kept."""
    words = {word for word in wordnet.all_lemma_names() if "_" not in word}
    inflected = {word + ending for word in words for ending in ("s", "ed", "ing", "er", "est")}
    irregular = {form for forms in wordnet._exception_map.values() for form in forms if "_" not in form}
    stems = {stem(word) for word in words | inflected | irregular}
    return {
        word: {name for synset in wordnet.synsets(word) for name in synset.lemma_names()} & stems
        for word in stems
    }


def russian(thesaurus):
    """Single words marked as synonyms, both ways round, unless they are marked as antonyms too."""
    related = {"(синоним)": defaultdict(set), "(антоним)": defaultdict(set)}
    headword = ""
    for line in thesaurus.read_text(encoding="utf-8-sig").lower().replace("ё", "е").splitlines()[1:]:
        first, *rest = line.split("|")
        if not first.startswith("("):
            headword = first
        elif first in related and RUSSIAN_WORD.fullmatch(headword):
            for word in filter(RUSSIAN_WORD.fullmatch, rest):
                related[first][stem(headword)].add(stem(word))
                related[first][stem(word)].add(stem(headword))
    return {word: others - related["(антоним)"][word] for word, others in related["(синоним)"].items()}


def write(language, table):
    rows = ((word, " ".join(sorted(others - {word}))) for word, others in sorted(table.items()))
    text = "".join(f"{word}\t{others}\n" for word, others in rows if others)
    (DATA / f"{language}.tsv.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    write("ru", russian(Path(sys.argv[1])))
    write("en", english())
