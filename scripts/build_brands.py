"""Build the list of brands, titles and famous people, which read as a customer's name.

apt-get install wordnet-base
npm install name-suggestion-index@9.0.20261121 simple-icons@16.38.0
python scripts/build_brands.py node_modules /usr/share/wordnet
"""

import gzip
import json
import sys
from pathlib import Path

from build_lexicon import rows

from turnproof.logs.curation.personal.lexicon import DATA, brand_key, folded, look_up
from turnproof.logs.curation.personal.name_words import WORD

#: WordNet's files noun.artifact, noun.communication, noun.food and noun.person.
NAMED = ("06", "10", "13", "18")


def brands(modules):
    index = json.loads((modules / "name-suggestion-index/dist/json/nsi.min.json").read_bytes())["nsi"]
    for item in (
        item for path, kind in index.items() if path.startswith("brands/") for item in kind["items"]
    ):
        yield from filter(None, map(item["tags"].get, ("brand", "brand:en", "brand:ru")))
    yield from (
        icon["title"] for icon in json.loads((modules / "simple-icons/data/simple-icons.json").read_bytes())
    )


def famous(wordnet):
    for _, file, _, count, *rest in rows(wordnet / "data.noun"):
        for name in rest[: 2 * int(count, 16) : 2]:
            if file in NAMED and "_" in name and name.istitle():
                yield name.replace("_", " ")


def main(modules, wordnet):
    keys = set()
    for name in (*brands(modules), *famous(wordnet)):
        words = [folded(word) for word in WORD.findall(name)]
        entries = [look_up(word) for word in words]
        # A shop called Olga says nothing of the next Olga, and one called Fresh Food is no name anyway.
        is_telling = len(words) > 1 or name.endswith("'s") or not any(entry.familiar for entry in entries)
        if len(words) <= 3 and is_telling and any(entry.is_name or not entry.ordinary for entry in entries):
            keys.add(brand_key(name))
    lines = "".join(f"{key}\n" for key in sorted(keys) if key.isascii() and len(key) > 2)
    (DATA / "brands.txt.gz").write_bytes(gzip.compress(lines.encode(), mtime=0))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
