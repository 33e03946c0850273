import json
from pathlib import Path

import numpy as np
import pytest

from turnproof.errors import InputError
from turnproof.inference.catalog import ENTAILMENT_MODEL
from turnproof.inference.entailment import _tokenizer, entailment, entailment_model

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_bytes())
PAIRS = [tuple(row["texts"]) for row in REFERENCE]
TRANSFORMERS = np.array([row[ENTAILMENT_MODEL] for row in REFERENCE])


def test_float32_equals_transformers(monkeypatch):
    entailment(PAIRS[:1])  # a cached int8 score must not be served for it
    monkeypatch.setenv("TURNPROOF_PRECISION", "float32")
    assert entailment(PAIRS) == pytest.approx(TRANSFORMERS, abs=1e-3)


def test_int8_stays_close_to_transformers():
    scores = entailment(PAIRS)
    sure = TRANSFORMERS.max(axis=1) > 0.8
    assert (scores.argmax(axis=1) == TRANSFORMERS.argmax(axis=1))[sure].all()
    assert np.abs(scores - TRANSFORMERS).max(axis=1).mean() < 0.04


def test_the_batch_changes_nothing():
    pairs = [(f"The refund takes {days} days.", "The refund takes 3 days.") for days in range(2, 8)]
    alone = [entailment([pair], cache=False)[0] for pair in pairs]
    assert np.array_equal(entailment(pairs, cache=False), alone)


def test_empty_and_overlong_texts_get_probabilities():
    long = "word " * 2000
    tokenizer = _tokenizer(entailment_model())
    assert len(tokenizer.pieces(long)) > 1
    assert [len(piece) for piece in tokenizer.pieces("")] == [2]
    assert entailment([("", ""), ("\ud83d", "a"), (long, "word")]).sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert entailment([]).shape == (0, 3)


def test_an_unknown_precision_is_refused(monkeypatch):
    monkeypatch.setenv("TURNPROOF_PRECISION", "fp16")
    with pytest.raises(InputError, match="int8 or float32"):
        entailment(PAIRS)
