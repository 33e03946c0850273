"""Two linear classifiers over a text's embedding and its words. scripts/fit_classifiers.py fits them."""

import json
import re
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from turnproof.inference.weights import Array
from turnproof.text.words import find_words, is_cyrillic, parses

Name = Literal["roles", "words"]
#: The chance that a claim is a greeting, farewell, filler, offer, request, fact, step, tip, warning, promise,
#: something done, or a refusal.
Roles = dict[str, float]


def classifier_file(name: Name) -> Path:
    return Path(__file__).with_name("fitted") / f"{name}.json"


@cache
def _classifier(name: Name) -> tuple[list[str], Array, dict[str, list[float]]]:
    fitted = json.loads(classifier_file(name).read_bytes())
    return fitted["classes"], np.array(fitted["embedding"], np.float32), fitted["cues"]


def cues_in(text: str) -> set[str]:
    """What an embedding blurs: small words, marks, and the endings that give person, tense and mood."""
    cues = {"", *re.findall(r"[?!]|:$|'\w+", text)}
    for index, word in enumerate(find_words(text)):
        form = "0" if word.text.isdigit() else word.text.lower()
        cues |= {"0" if form == "0" else word.key, f"^{form}" if index == 0 else ""}
        if len(form) > 4:
            cues.add(f"-{form[-3:]}" if is_cyrillic(form) else f"-{form[-2:]}")
        if is_cyrillic(form):
            cues.add(str(parses(form)[0].tag.POS))
    return cues


def _chances(name: Name, text: str, vector: Array) -> dict[str, float]:
    classes, embedding, cues = _classifier(name)
    odds = np.exp(
        vector @ embedding + np.sum([cues[cue] for cue in sorted(cues_in(text)) if cue in cues], axis=0)
    )
    return dict(zip(classes, (odds / odds.sum()).tolist(), strict=True))


def roles_of(claim: str, vector: Array) -> Roles:
    return _chances("roles", claim, vector)


def firmness(lemma: str, vector: Array) -> float:
    """Near 1 for a word that an honest rewording keeps, such as "passport"; near 0 for "simply"."""
    return min(1, max(0, (_chances("words", lemma, vector)["kept"] - 0.35) / 0.5))
