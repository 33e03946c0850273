"""The Russian dictionary, loaded once for METEOR and the verdict."""

from functools import cache
from typing import Any


@cache
def morphology() -> Any:
    from pymorphy3 import MorphAnalyzer

    return MorphAnalyzer()
