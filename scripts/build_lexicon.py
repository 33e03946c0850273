"""Build the list of English words and places that tells them from people's names.

apt-get install scowl wordnet-base
python scripts/build_lexicon.py /usr/share/dict/scowl /usr/share/wordnet
"""

import gzip
import sys
from collections import Counter, defaultdict
from pathlib import Path

from turnproof.logs.curation.personal.lexicon import DATA

#: SCOWL's sizes: the smaller, the commoner the word.
MARKS = {10: "wf", 20: "wf", 35: "w", 40: "w", 50: "w"}
#: WordNet's files noun.location and noun.object, which has the continents, islands and rivers.
PLACES = ("15", "17")
#: noun.artifact and noun.food.
GOODS = ("06", "13")
#: noun.person and noun.communication.
PEOPLE, PAPERS = "18", "10"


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


def uses(wordnet):
    """How often each word was met as a noun (1), a verb (2), an adjective (3 and 5) and an adverb (4)."""
    counts = defaultdict(Counter)
    for key, _, count in rows(wordnet / "cntlist.rev"):
        word, _, sense = key.partition("%")
        counts[word][sense[0]] += int(count)
    return counts


def main(scowl, wordnet):
    marks = defaultdict(set)
    sizes = list(words(scowl, "*-words.*"))
    for word, size in sizes:
        marks[word].update(MARKS[size])
    for word, _ in words(scowl, "*-abbreviations.*"):
        marks[word].add("w")
    files, common_nouns = {}, set()
    for offset, file, _, count, *rest in rows(wordnet / "data.noun"):
        files[offset] = file
        for name in rest[: 2 * int(count, 16) : 2]:
            common_nouns.add((offset, name))
            if file in PLACES and name[0].isupper():
                marks[name.lower().replace("_", " ")].add("p")
    commonest = {word for word, size in sizes if size == min(MARKS)}
    counts = uses(wordnet)
    for word, _, senses, *rest in rows(wordnet / "index.noun"):
        offsets = [offset for offset in rest[-int(senses) :] if (offset, word) in common_nouns]
        own = {"g"} if files[rest[-int(senses)]] in GOODS and word not in commonest else set()
        if offsets and 3 * counts[word]["1"] >= counts[word].total():
            # The senses of a word that was never met are in no order, and a router is hardly a person.
            likely = offsets[:1] if counts[word]["1"] else offsets
            is_goods = any(files[offset] in (*GOODS, PAPERS) for offset in likely)
            own.add("h" if files[offsets[0]] == PEOPLE and not is_goods else "t")
        for form in {word, f"{word}s", f"{word}es"} & marks.keys():
            marks[form] |= own
        if word not in marks and word.isalpha() and offsets and files[offsets[0]] == GOODS[0]:
            marks[word].add("t")  # a rare device
    lines = "".join(f"{word}\t{''.join(sorted(marks[word]))}\n" for word in sorted(marks))
    (DATA / "en.tsv.gz").write_bytes(gzip.compress(lines.encode(), mtime=0))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
