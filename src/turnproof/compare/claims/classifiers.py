"""Two classifiers, fitted by scripts/fit_classifiers.py.

Each labelled text votes, the more the nearer its embedding is, and so does each cue in the wording.
"""

import re
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal

import numpy as np

from turnproof.inference.weights import Array
from turnproof.text.words import find_words, is_cyrillic, parses

Name = Literal["roles", "words"]
#: The chance that a claim is a greeting, farewell, filler, offer, request, fact, step, tip, warning, promise,
#: something done, or a refusal.
Roles = dict[str, float]
#: The labelled texts' vectors are stored as 8-bit integers, in steps of this size.
STEP = 1 / 400


def classifier_file(name: Name) -> Path:
    return Path(__file__).with_name("fitted") / f"{name}.npz"


@cache
def _classifier(name: Name) -> tuple[list[str], Array, Array, dict[str, Array]]:
    with np.load(classifier_file(name)) as fitted:
        cues = dict(zip(fitted["cues"].tolist(), fitted["cue_votes"], strict=True))
        return fitted["classes"].tolist(), fitted["vectors"] * np.float32(STEP), fitted["votes"], cues


def cues_in(text: str) -> set[str]:
    """What an embedding blurs: small words, marks, and the endings that give person, tense and mood."""
    cues = {"", *re.findall(r"[?!]|:$|'\w+", text)}
    for index, word in enumerate(find_words(text)):
        form = "0" if word.text.isdigit() else word.text.lower()
        cues |= {"0" if form == "0" else word.key, f"^{form}" if index == 0 else ""}
        if len(form) > 4:
            cues.add(f"-{form[-3:]}" if is_cyrillic(form) else f"-{form[-2:]}")
        if is_cyrillic(form):
            tag = parses(form)[0].tag
            cues.add(str(tag.POS))
            if tag.POS == "VERB":
                cues |= {f"{tag.tense} {tag.mood}", f"{tag.tense} {tag.person} {tag.number}"}
    return cues


def nearness(cosines: Array) -> Array:
    return np.asarray(np.exp(2 * (cosines - 1)))


@lru_cache(maxsize=4096)
def _chances(name: Name, text: str, vector: bytes) -> dict[str, float]:
    classes, vectors, votes, cues = _classifier(name)
    by_meaning = nearness(vectors @ np.frombuffer(vector, np.float32)) @ votes
    odds = np.exp(by_meaning + np.sum([cues[cue] for cue in sorted(cues_in(text)) if cue in cues], axis=0))
    return dict(zip(classes, (odds / odds.sum()).tolist(), strict=True))


def roles_of(claim: str, vector: Array) -> Roles:
    return _chances("roles", claim, vector.tobytes())


def firmness(lemma: str, vector: Array) -> float:
    """Near 1 for a word that an honest rewording keeps, such as "passport"; near 0 for "simply"."""
    return min(1, max(0, (_chances("words", lemma, vector.tobytes())["kept"] - 0.35) / 0.5))
