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


def main(scowl, wordnet):
    marks = defaultdict(set)
    for size, mark in MARKS.items():
        for spelling in ("english", "american", "british"):
            for word in (scowl / f"{spelling}-words.{size}").read_text("latin-1").split():
                if word.isascii() and word.isalpha():
                    marks[word.lower()].update(mark)
    for line in (wordnet / "data.noun").read_text().splitlines():
        _, file, _, count, *rest = [*line.split(), "", "", ""]
        if file in PLACES and not line.startswith(" "):
            for name in rest[: 2 * int(count, 16) : 2]:
                if name[0].isupper():
                    marks[name.lower().replace("_", " ")].add("p")
    lines = "".join(f"{word}\t{''.join(sorted(marks[word]))}\n" for word in sorted(marks))
    (DATA / "en.tsv.gz").write_bytes(gzip.compress(lines.encode(), mtime=0))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
