"""What the features share."""

import math
from collections.abc import Iterable

from turnproof.compare.claims.evidence import Inference
from turnproof.compare.suspicion import Features

#: A word or value is steady when this share of the samples has it.
STEADY = 0.75


def odds(probability: float) -> float:
    """Log-odds, cut where the model's certainty stops meaning anything, and scaled to about -1..1."""
    probability = min(max(probability, 0.003), 0.997)
    return math.log(probability / (1 - probability)) / 5


def mean(values: Iterable[float], default: float = 0) -> float:
    return sum(found) / len(found) if (found := list(values)) else default


def inferred(name: str, inference: Inference | None) -> Features:
    if inference is None:
        return {}
    return {
        f"{name}_read": 1,
        f"{name}_follows": odds(inference.follows),
        f"{name}_conflicts": odds(inference.conflicts),
        # The same for where a conflict is one sign of several, and its absence tells nothing.
        f"{name}_denies": max(0, odds(inference.conflicts) + 0.4),
    }
