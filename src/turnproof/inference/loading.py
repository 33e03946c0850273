"""Loading each model once a process."""

import json
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from turnproof.errors import ModelError, TurnproofError

Arguments = ParamSpec("Arguments")
Loaded = TypeVar("Loaded")


def load_once(
    load: Callable[Concatenate[str, Arguments], Loaded],
) -> Callable[Concatenate[str, Arguments], Loaded]:
    """Threads that ask for a model together wait for one copy, and any failure becomes a ModelError."""
    lock = threading.Lock()
    remembered: Callable[..., Loaded] = cache(load)

    def loader(model: str, /, *arguments: Arguments.args, **options: Arguments.kwargs) -> Loaded:
        with lock:
            try:
                return remembered(model, *arguments, **options)
            except TurnproofError:
                raise
            except Exception as error:  # tokenizers and onnxruntime raise direct kinds of Exception
                raise ModelError(
                    "Could not load the model {model}: {kind}: {error}\n"
                    "If its files are damaged, delete them and run again.",
                    model,
                    type(error).__name__,
                    error,
                ) from error

    return loader


def read_settings(path: Path) -> Any:
    return json.loads(path.read_bytes())
