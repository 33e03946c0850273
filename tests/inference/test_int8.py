import numpy as np

from turnproof.inference import int8
from turnproof.inference.graph import Graph

NAME = "encoder.layer.0.dense.weight"
WEIGHT = np.random.default_rng(0).normal(size=(96, 256)).astype(np.float32)


def test_no_two_neighbouring_products_can_overflow_16_bits():
    weight = WEIGHT.copy()
    weight[0] = np.eye(256)[0]  # rotates into a run of equal values, the worst case
    integers = int8.round_layers({NAME: weight})[NAME].integers.astype(int)
    assert 255 * np.abs(integers[0::2] + integers[1::2]).max() < 2**15


def test_a_huge_token_does_not_blur_the_others():
    tokens = np.random.default_rng(1).normal(size=(1, 4, 256)).astype(np.float32)
    tokens[0, 0, 7] = 1000
    tokens[0, 3] = 0
    graph = Graph()
    (product,) = int8.products(
        graph, graph.input("x", np.float32, 3), [int8.round_layers({NAME: WEIGHT})[NAME]]
    )
    (result,) = graph.compile(product).run(None, {"x": tokens})
    exact = tokens @ WEIGHT.T
    assert (np.linalg.norm(result - exact, axis=2) <= 0.02 * np.linalg.norm(exact, axis=2)).all()
