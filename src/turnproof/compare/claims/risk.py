"""From a claim's features to the risk that it failed. The weights come from scripts/fit_verdict.py."""

import json
import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
#: Only a rule is ever sure.
_CEILING = 0.97


@cache
def weights() -> dict[str, dict[str, float]]:
    loaded: dict[str, dict[str, float]] = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
    return loaded


def applies(failure: str, features: Mapping[str, float]) -> bool:
    """Entailment means little between questions, so they have weights of their own."""
    if features["open"]:
        return failure == "question"
    if failure == "shortening":
        return bool(features["retold"])
    return failure in ("conflict", "replacement", "deletion" if features["nothing_new"] else "omission")


def likeliest_failure(features: Mapping[str, float]) -> tuple[str, float]:
    scores = {
        failure: sum(weight * features[name] for name, weight in row.items())
        for failure, row in weights().items()
        if applies(failure, features)
    }
    failure = max(scores, key=lambda name: scores[name])
    return failure, min(_CEILING, 1 / (1 + math.exp(-scores[failure])))
