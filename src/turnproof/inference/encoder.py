"""A transformer encoder on ONNX Runtime: the layers that BERT and DeBERTa share, and the batching."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from turnproof.inference import int8
from turnproof.inference.graph import Graph
from turnproof.inference.threads import in_parallel
from turnproof.inference.weights import Array

_TOKENS_A_BATCH = 192  # more would push a layer's values out of the core's cache


class Encoder(ABC):
    """Turns each sequence of token ids into one vector."""

    def __init__(self, config: dict[str, Any], weights: dict[str, Array], *, rounded: bool) -> None:
        self.config = config
        self.weights = weights
        self.heads: int = config["num_attention_heads"]
        self.head_size: int = config["hidden_size"] // self.heads
        self._rounded = int8.round_layers(weights) if rounded else {}
        self.graph = Graph()
        output = self.build(self.graph.input("embedded", np.float32, rank=3))
        self._session = self.graph.compile(output)
        del self.graph, self._rounded  # the session has its own copy of the weights

    @abstractmethod
    def build(self, embedded: str) -> str:
        """Add the whole model to the graph and return its output."""

    @abstractmethod
    def inputs(self, ids: Array) -> dict[str, Array]:
        """The graph's inputs for a batch of token ids."""

    def run(self, sequences: Sequence[Sequence[int]]) -> list[Array]:
        """Only sequences of one length share a batch: nothing is padded, and none affects another."""
        by_length = defaultdict(list)
        for index, sequence in enumerate(sequences):
            by_length[len(sequence)].append(index)
        batches = []
        for length, indices in sorted(by_length.items(), reverse=True):  # short ones last, to end together
            size = max(1, _TOKENS_A_BATCH // length)
            batches += [indices[start : start + size] for start in range(0, len(indices), size)]

        def run_batch(batch: list[int]) -> dict[int, Array]:
            (vectors,) = self._session.run(None, self.inputs(np.array([sequences[i] for i in batch])))
            return dict(zip(batch, vectors, strict=True))

        results = {index: row for done in in_parallel(run_batch, batches) for index, row in done.items()}
        return [results[index] for index in range(len(sequences))]

    def word_vectors(self, ids: Array) -> Array:
        return self.weights["embeddings.word_embeddings.weight"][ids].astype(np.float32)

    def dense(self, x: str, name: str) -> str:
        return self.dense_each(x, [name])[0]

    def dense_each(self, x: str, names: list[str]) -> list[str]:
        if f"{names[0]}.weight" in self._rounded:
            products = int8.products(self.graph, x, [self._rounded[f"{name}.weight"] for name in names])
        else:
            products = [self.graph("MatMul", x, self.weights[f"{name}.weight"].T) for name in names]
        biases = [self.weights[f"{name}.bias"] for name in names]
        return [self.graph("Add", *terms) for terms in zip(products, biases, strict=True)]

    def normalize(self, x: str, name: str) -> str:
        scale, shift = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return self.graph("LayerNormalization", x, scale, shift, epsilon=self.config["layer_norm_eps"])

    def split_heads(self, x: str) -> str:
        """[batch, token, hidden] to [batch, head, token, head size]."""
        split = self.graph("Reshape", x, [0, 0, self.heads, self.head_size])
        return self.graph("Transpose", split, perm=[0, 2, 1, 3])

    def attend(self, scores: str, values: str) -> str:
        mixed = self.graph("MatMul", self.graph("Softmax", scores), values)
        return self.graph("Reshape", self.graph("Transpose", mixed, perm=[0, 2, 1, 3]), [0, 0, -1])

    def finish_layer(self, x: str, attended: str, layer: str) -> str:
        """Everything in a layer that follows attention."""
        x = self.graph("Add", x, self.dense(attended, f"{layer}.attention.output.dense"))
        x = self.normalize(x, f"{layer}.attention.output.LayerNorm")
        wide = self.graph("Gelu", self.dense(x, f"{layer}.intermediate.dense"))
        x = self.graph("Add", x, self.dense(wide, f"{layer}.output.dense"))
        return self.normalize(x, f"{layer}.output.LayerNorm")
