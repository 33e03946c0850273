"""From a candidate's features to its risk. scripts/fit_verdict.py fits the weights.

A way to fail has a few conditions, such as "the claim is gone" and "it mattered". Each is a logistic model,
and the risk is the chance that all of them hold.
"""

import json
import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from turnproof.compare.suspicion import Features

WEIGHTS_FILE = Path(__file__).with_name("fitted") / "weights.json"

#: By the sort of candidate, each way in which it can fail, as the weights of its conditions.
Model = Mapping[str, Mapping[str, list[Features]]]


class Risk(NamedTuple):
    chance: float
    way: str


@cache
def fitted(name: Literal["screen", "decision"], weights: Path | None = None) -> Model:
    """The screen weighs the candidates before the entailment model has read any."""
    model: Model = json.loads((weights or WEIGHTS_FILE).read_bytes())[name]
    return model


def risk_of(sort: str, features: Features, model: Model) -> Risk:
    def chance(condition: Features) -> float:
        return (
            0.5 + math.tanh(sum(weight * features.get(name, 0) for name, weight in condition.items()) / 2) / 2
        )

    return max(Risk(math.prod(map(chance, conditions)), way) for way, conditions in model[sort].items())
