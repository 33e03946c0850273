"""Labelled pairs of answers: a development part that may guide changes, and a held-out part."""

import hashlib
import json
import sys
from pathlib import Path

from turnproof.compare.finding import Pair

OWN = Path(__file__).with_name("pairs")
PUBLIC = Path(__file__).parents[2] / "shared/pairs"


def read(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def as_pair(row):
    return Pair(row["reference"], row["actual"], row["user"])


def reference_hash(row):
    """Pairs that share a reference stay on one side of every split."""
    return int(hashlib.sha256(row["reference"].encode()).hexdigest(), 16)


def pair_sets(*, held_out):
    """Rows by the name of their file. A third of each public file is held out."""
    if not PUBLIC.is_dir():
        print("The public pairs are not in ../shared/pairs; going on without them.", file=sys.stderr)
    sets = {
        path.stem: [row for row in read(path) if (reference_hash(row) % 3 == 0) == held_out]
        for path in sorted(PUBLIC.glob("*.jsonl"))
    }
    return sets | {path.stem: read(path) for path in sorted(OWN.glob("heldout_*" if held_out else "dev_*"))}
