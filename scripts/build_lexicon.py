"""Build the list of English words and places that tells them from people's names.

apt-get install scowl wordnet-base
python scripts/build_lexicon.py /usr/share/dict/scowl /usr/share/wordnet
"""

import gzip
import sys
from collections import defaultdict
from pathlib import Path

from turnproof.logs.curation.personal.lexicon import DATA

#: SCOWL's sizes: the smaller, the commoner the word.
MARKS = {10: "wf", 20: "wf", 35: "w", 40: "w", 50: "w"}
#: WordNet's files noun.location and noun.object, which has the continents, islands and rivers.
PLACES = ("15", "17")
#: noun.artifact and noun.food.
GOODS = ("06", "13")


def words(scowl, lists):
    for path in scowl.glob(lists):
        if (size := int(path.suffix[1:])) in MARKS and path.name.startswith(
            ("english", "american", "british-")
        ):
            listed = path.read_text("latin-1").split()
            yield from (
                (word, size) for word in listed if word.isascii() and word.isalpha() and word.islower()
            )


def rows(path):
    return [line.split() for line in path.read_text().splitlines() if not line.startswith(" ")]


def main(scowl, wordnet):
    marks = defaultdict(set)
    sizes = list(words(scowl, "*-words.*"))
    for word, size in sizes:
        marks[word].update(MARKS[size])
    for word, _ in words(scowl, "*-abbreviations.*"):
        marks[word].add("w")
    files = {}
    for offset, file, _, count, *rest in rows(wordnet / "data.noun"):
        files[offset] = file
        for name in rest[: 2 * int(count, 16) : 2]:
            if file in PLACES and name[0].isupper():
                marks[name.lower().replace("_", " ")].add("p")
    commonest = {word for word, size in sizes if size == min(MARKS)}
    for word, _, senses, *rest in rows(wordnet / "index.noun"):
        if files[rest[-int(senses)]] in GOODS and word not in commonest:
            for form in {word, f"{word}s", f"{word}es"} & marks.keys():
                marks[form].add("g")
    lines = "".join(f"{word}\t{''.join(sorted(marks[word]))}\n" for word in sorted(marks))
    (DATA / "en.tsv.gz").write_bytes(gzip.compress(lines.encode(), mtime=0))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
