"""Whether one text follows from another, says something else, or contradicts it."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from turnproof.errors import InputError, ModelError
from turnproof.inference.cache import cached
from turnproof.inference.catalog import ENTAILMENT_MODEL
from turnproof.inference.hub import MODEL_FILES, WEIGHTS, fingerprint, model_folder
from turnproof.inference.loading import load_once, read_settings
from turnproof.inference.threads import side_by_side
from turnproof.inference.tokens import Tokenizer
from turnproof.inference.weights import Array, map_weights

if TYPE_CHECKING:
    from turnproof.inference.encoder import Encoder

LABELS = ("entailment", "neutral", "contradiction")
WINDOW = 512
_NUMERICS = "entailment 1"  # raise it when the same model starts to give other numbers


def entailment(pairs: Sequence[tuple[str, str]], *, cache: bool = True) -> Array:
    """For each (premise, hypothesis), the probabilities of LABELS.

    The two texts share WINDOW - 3 tokens, and the excess is cut off.
    """
    if not pairs:
        return np.empty((0, len(LABELS)), np.float32)
    model, precision = entailment_model(), _precision()

    def compute(missing: list[tuple[str, str]]) -> list[bytes]:
        model_folder(model, MODEL_FILES)  # download on this thread, where Ctrl-C can stop it
        tokenizer, encoder = side_by_side(lambda: _tokenizer(model), lambda: _encoder(model, precision))
        order = [encoder.config["label2id"][label] for label in LABELS]
        return [row[order].tobytes() for row in encoder.run([tokenizer.pair(*pair) for pair in missing])]

    rows = cached(f"{_NUMERICS} {precision} {fingerprint(model, MODEL_FILES)}", pairs, compute, enabled=cache)
    return np.stack([np.frombuffer(row, np.float32) for row in rows])


def entailment_model() -> str:
    return os.environ.get("TURNPROOF_ENTAILMENT_MODEL") or ENTAILMENT_MODEL


def _precision() -> str:
    chosen = os.environ.get("TURNPROOF_PRECISION") or "int8"
    if chosen not in ("int8", "float32"):
        raise InputError("TURNPROOF_PRECISION must be int8 or float32, not {chosen!r}.", chosen)
    return chosen


@load_once
def _tokenizer(model: str) -> Tokenizer:
    return Tokenizer(model_folder(model, MODEL_FILES), WINDOW)


@load_once
def _encoder(model: str, precision: str) -> "Encoder":
    from turnproof.inference.deberta import Deberta

    folder = model_folder(model, MODEL_FILES)
    config = read_settings(folder / "config.json")
    if not Deberta.fits(config) or set(config.get("label2id", ())) != set(LABELS):
        raise ModelError(
            "The entailment model {model} is not a DeBERTa-v3 classifier into {names}. "
            "Point TURNPROOF_ENTAILMENT_MODEL at a copy of {default}, or unset it.",
            model,
            ", ".join(LABELS),
            ENTAILMENT_MODEL,
        )
    weights = {name.removeprefix("deberta."): array for name, array in map_weights(folder / WEIGHTS).items()}
    return Deberta(config, weights, rounded=precision == "int8")
