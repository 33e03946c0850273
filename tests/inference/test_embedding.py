from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from turnproof.inference.embedding import embed


def test_rows_are_unit_vectors_in_the_order_asked():
    vectors = embed(["кошка", "", "cat", "кошка", "invoice"])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-6)
    assert (vectors[0] == vectors[3]).all()
    assert vectors[0] @ vectors[2] > 0.9 > vectors[0] @ vectors[4]


def test_text_past_the_window_is_read():
    start = "The parcel is on its way to you. " * 15
    refund, weather = embed([start + "We refunded your money. " * 8, start + "Heavy snow is forecast. " * 8])
    assert refund @ weather < 0.95


def test_threads_get_their_own_results():
    texts = [f"Order number {number}" for number in range(8)]
    with ThreadPoolExecutor(4) as pool:
        apart = list(pool.map(lambda text: embed([text], cache=False)[0], texts))
    assert np.array_equal(apart, embed(texts, cache=False))
