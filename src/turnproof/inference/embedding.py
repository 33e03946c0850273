"""Sentence embeddings from a sentence-transformers model."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from turnproof.errors import ModelError
from turnproof.inference.cache import cached
from turnproof.inference.catalog import DEFAULT_EMBEDDING_MODEL
from turnproof.inference.hub import MODEL_FILES, WEIGHTS, fingerprint, model_folder
from turnproof.inference.loading import load_once, read_settings
from turnproof.inference.threads import side_by_side
from turnproof.inference.tokens import Tokenizer
from turnproof.inference.weights import Array, map_weights

if TYPE_CHECKING:
    from turnproof.inference.encoder import Encoder

FILES = (
    "modules.json",
    "sentence_bert_config.json",
    "tokenizer_config.json",
    "1_Pooling/config.json",
    *MODEL_FILES,
)
_NUMERICS = "embedding 1"  # raise it when the same model starts to give other numbers


def embed(texts: Sequence[str], model: str = DEFAULT_EMBEDDING_MODEL, *, cache: bool = True) -> Array:
    """A unit vector for each text. A text longer than the model's window is the mean of its pieces."""
    if not texts:
        return np.empty((0, 0), np.float32)

    def compute(missing: list[str]) -> list[bytes]:
        model_folder(model, FILES)  # download on this thread, where Ctrl-C can stop it
        tokenizer, encoder = side_by_side(lambda: _tokenizer(model), lambda: _encoder(model))
        split = [tokenizer.pieces(text) for text in missing]
        vectors = iter(encoder.run([piece for pieces in split for piece in pieces]))
        sums = (np.sum([next(vectors) for _ in pieces], axis=0) for pieces in split)
        return [(total / np.linalg.norm(total)).tobytes() for total in sums]

    rows = cached(signature(model), texts, compute, enabled=cache)
    return np.stack([np.frombuffer(row, np.float32) for row in rows])


def signature(model: str) -> str:
    """Everything besides the text that an embedding depends on."""
    return f"{_NUMERICS} {fingerprint(model, FILES)}"


def fits_window(text: str, model: str) -> bool:
    return len(_tokenizer(model).pieces(text)) == 1


@load_once
def _tokenizer(model: str) -> Tokenizer:
    folder = model_folder(model, FILES)
    window = read_settings(folder / "sentence_bert_config.json").get("max_seq_length")
    return Tokenizer(folder, window or read_settings(folder / "tokenizer_config.json")["model_max_length"])


@load_once
def _encoder(model: str) -> "Encoder":
    from turnproof.inference.bert import Bert

    folder = model_folder(model, FILES)
    config = read_settings(folder / "config.json") | {"pooling": _pooling(folder)}
    if not Bert.fits(config):
        raise ModelError(
            "The embedding model {model} is of a kind that Turnproof cannot run. Choose a BERT, RoBERTa or "
            "XLM-RoBERTa model with mean or first-token pooling, such as {default}.",
            model,
            DEFAULT_EMBEDDING_MODEL,
        )
    # In 8-bit integers a cosine can move by more than 0.01.
    return Bert(config, map_weights(folder / WEIGHTS), rounded=False)


def _pooling(folder: Path) -> list[str]:
    """The steps between the transformer and the final scaling to unit length."""
    settings = read_settings(folder / "1_Pooling/config.json")
    # The hub's copies have a flag for each mode; sentence-transformers 6 saves the mode's name.
    flags = [name for name, on in settings.items() if name.startswith("pooling_mode_") and on]
    names = {"pooling_mode_mean_tokens": "mean", "pooling_mode_cls_token": "cls"}
    modes = [names.get(flag, flag) for flag in flags] or [settings.get("pooling_mode")]
    modules = [module["type"].rpartition(".")[2] for module in read_settings(folder / "modules.json")]
    return modes + [name for name in modules if name not in ("Transformer", "Pooling", "Normalize")]
