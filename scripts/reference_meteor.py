"""Record NLTK's METEOR with the real WordNet and sentence splitter, so that the tests need neither.

    python -m nltk.downloader wordnet omw-1.4 punkt_tab
    python scripts/reference_meteor.py

It rewrites the scores in tests/compare/nltk_meteor.json and keeps the texts.
"""

import json
from pathlib import Path

from nltk import word_tokenize
from nltk.translate.meteor_score import single_meteor_score

REFERENCE = Path(__file__).parents[1] / "tests/compare/nltk_meteor.json"

if __name__ == "__main__":
    rows = [
        [expected, actual, round(single_meteor_score(word_tokenize(expected), word_tokenize(actual)), 6)]
        for expected, actual, *_ in json.loads(REFERENCE.read_bytes())
    ]
    REFERENCE.write_text("[\n" + ",\n".join(map(json.dumps, rows)) + "\n]\n", encoding="utf-8")
