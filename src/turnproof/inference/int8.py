"""Dense layers in 8-bit integers, with the precautions that keep their results close to float32.

- A few channels of DeBERTa are up to a hundred times the rest, and rounding to their scale erases
  the others. So inputs and weights are first turned by the same Hadamard rotation, which leaves their
  product as it is and spreads each large value over a block of channels.
- Each token has its own scale, so a result never depends on the rest of its batch.
- Processors without VNNI add two neighbouring products in 16 bits and clip the sum. The weights' scale
  keeps each such sum in range.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from onnx import TensorProto
from onnxruntime import InferenceSession

from turnproof.inference.graph import Graph
from turnproof.inference.threads import in_parallel
from turnproof.inference.weights import Array

_BLOCK = 32
_STEP = np.array(1 / 127)
_ZERO = np.array(128, np.uint8)
_TINY = np.array(1e-20)  # keeps a row of zeros from being divided by zero


class Weight(NamedTuple):
    integers: Array  # [input, output]
    scales: Array  # [output]


def round_layers(weights: dict[str, Array]) -> dict[str, Weight]:
    """Round the dense weights of the encoder's layers."""
    dense = {name: weight for name, weight in weights.items() if ".layer." in name and weight.ndim == 2}
    return dict(zip(dense, in_parallel(_round, dense.values()), strict=True))


def _round(weight: Array) -> Weight:
    """`weight` is [output, input], as PyTorch stores it."""
    integers, peaks = _weight_rounder(weight.dtype.name).run(None, {"weight": weight})
    return Weight(integers, peaks.ravel() / 127)


def products(graph: Graph, x: str, weights: list[Weight]) -> list[str]:
    """Round `x` once and multiply it by each of the weights."""
    x = _rotated(graph, x)
    peaks = _peaks(graph, x)
    rounded = graph("QuantizeLinear", graph("Mul", x, graph("Reciprocal", peaks)), _STEP, _ZERO)
    return [
        graph("Mul", graph("MatMulIntegerToFloat", rounded, integers, _STEP, scales, _ZERO), peaks)
        for integers, scales in weights
    ]


@cache
def _weight_rounder(dtype: str) -> InferenceSession:
    # A graph, since NumPy takes several times as long over this and it delays every start.
    graph = Graph()
    weight = _rotated(graph, graph("Cast", graph.input("weight", dtype, rank=2), to=TensorProto.FLOAT))
    sums = graph("MatMul", graph("Reshape", weight, [-1, _BLOCK]), np.eye(_BLOCK // 2).repeat(2, axis=0))
    sums = graph("Reshape", sums, graph("Div", graph("Shape", weight), [1, 2]))
    peaks = graph("Max", _peaks(graph, weight), _peaks(graph, sums))
    integers = graph("QuantizeLinear", graph("Div", weight, peaks), _STEP, np.array(0, np.int8))
    return graph.compile(graph("Transpose", integers), peaks)


def _rotated(graph: Graph, x: str) -> str:
    rotation = np.ones((1, 1))
    while len(rotation) < _BLOCK:
        rotation = np.kron(rotation, [[1, 1], [1, -1]]) / np.sqrt(2)
    return graph("Reshape", graph("MatMul", graph("Reshape", x, [-1, _BLOCK]), rotation), graph("Shape", x))


def _peaks(graph: Graph, x: str) -> str:
    return graph("Add", graph("ReduceMax", graph("Abs", x), [-1]), _TINY)
