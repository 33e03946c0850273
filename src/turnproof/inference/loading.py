"""Loading each model once a process."""

import json
import threading
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar

from turnproof.errors import ModelError, TurnproofError

Loaded = TypeVar("Loaded")


def load_once(load: Callable[[str], Loaded]) -> Callable[[str], Loaded]:
    """Threads that ask for a model together wait for one copy, and any failure becomes a ModelError."""
    lock = threading.Lock()
    remembered = cache(load)

    @wraps(load)
    def loader(model: str) -> Loaded:
        with lock:
            try:
                return remembered(model)
            except TurnproofError:
                raise
            except Exception as error:  # tokenizers and onnxruntime raise direct kinds of Exception
                raise ModelError(
                    f"Could not load the model {model}: {type(error).__name__}: {error}\n"
                    "If its files are damaged, delete them and run again."
                ) from error

    return loader


def read_settings(path: Path) -> Any:
    return json.loads(path.read_bytes())
