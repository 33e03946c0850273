"""DeBERTa-v3 with a classifier on its first token."""

import math
from typing import Any

import numpy as np
from onnx import TensorProto

from turnproof.inference.encoder import Encoder
from turnproof.inference.graph import Graph
from turnproof.inference.threads import in_parallel
from turnproof.inference.weights import Array

_V3_SETTINGS = {
    "model_type": "deberta-v2",
    "hidden_act": "gelu",
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
    "share_att_key": True,
    "type_vocab_size": 0,
}


class Deberta(Encoder):
    @staticmethod
    def fits(config: dict[str, Any]) -> bool:
        return _V3_SETTINGS.items() <= config.items() and not config.get("conv_kernel_size")

    def build(self, embedded: str) -> str:
        graph = self.graph
        for name in ("falling", "rising", "start", "end", "skewed", "length"):
            graph.input(name, np.int64, rank=1)
        distances = self._distance_tables()
        x = self.normalize(embedded, "embeddings.LayerNorm")
        count = self.config["num_hidden_layers"]
        for number in range(count):
            layer = f"encoder.layer.{number}"
            attended = self._attention(x, distances, f"{layer}.attention.self")
            if number == count - 1:  # the classifier reads only the first token
                x, attended = (graph("Slice", value, [0], [1], [1]) for value in (x, attended))
            x = self.finish_layer(x, attended, layer)
        pooled = graph("Gelu", self.dense(graph("Squeeze", x, [1]), "pooler.dense"))
        return graph("Softmax", self.dense(pooled, "classifier"))

    def _attention(self, x: str, distances: dict[str, Array], name: str) -> str:
        """A score is the sum of three products: query by key, query by distance and key by distance."""
        graph = self.graph
        parts = [f"{name}.{part}_proj" for part in ("query", "key", "value")]
        queries, keys, values = map(self.split_heads, self.dense_each(x, parts))
        by_query = self._by_distance(queries, distances[f"{name}.key_proj"], "falling")
        by_key = self._by_distance(keys, distances[f"{name}.query_proj"], "rising")
        scores = graph("Add", graph("FusedMatMul", queries, keys, transB=1, alpha=self._scale), by_query)
        return self.attend(graph("Add", scores, graph("Transpose", by_key, perm=[0, 1, 3, 2])), values)

    def _by_distance(self, tokens: str, table: Array, order: str) -> str:
        """For each two tokens, the product of the first with the vector of their distance."""
        graph = self.graph
        products = graph("FusedMatMul", tokens, graph("Gather", table, order, axis=1), transB=1)
        # Row i holds all 2n distances and needs the n that start at column n-1-i. Reading the same memory
        # as rows that are one shorter shifts each row by one more, far faster than picking single values.
        flat = graph("Slice", graph("Reshape", products, [0, 0, -1]), "start", "end", [2])
        return graph("Slice", graph("Reshape", flat, "skewed"), [0], "length", [3])

    def _distance_tables(self) -> dict[str, Array]:
        """The queries and keys of all distances, as [head, distance, head size]. No text affects them."""
        graph = Graph()
        dtype = self.weights["encoder.rel_embeddings.weight"].dtype.type
        weight = graph("Cast", graph.input("weight", dtype, rank=2), to=TensorProto.FLOAT)
        bias = graph("Cast", graph.input("bias", dtype, rank=1), to=TensorProto.FLOAT)
        parts = ("rel_embeddings.weight", "LayerNorm.weight", "LayerNorm.bias")
        distances = graph(
            "LayerNormalization",
            *(self.weights[f"encoder.{part}"] for part in parts),
            epsilon=self.config["layer_norm_eps"],
        )
        table = graph("Gemm", distances, weight, bias, transB=1, alpha=self._scale, beta=self._scale)
        table = graph("Transpose", graph("Reshape", table, [0, self.heads, -1]), perm=[1, 0, 2])
        session = graph.compile(table)

        def project(name: str) -> Array:
            inputs = {part: self.weights[f"{name}.{part}"] for part in ("weight", "bias")}
            return np.asarray(session.run(None, inputs)[0])

        biases = [name for name in self.weights if name.endswith(("query_proj.bias", "key_proj.bias"))]
        names = [name.removesuffix(".bias") for name in biases]
        return dict(zip(names, in_parallel(project, names), strict=True))

    @property
    def _scale(self) -> float:
        return math.sqrt(1 / (3 * self.head_size))

    def inputs(self, ids: Array) -> dict[str, Array]:
        length = ids.shape[1]
        distances = np.arange(1 - length, length + 1)
        return {
            "embedded": self.word_vectors(ids),
            "rising": self._buckets(distances),
            "falling": self._buckets(-distances),
            "start": np.array([length - 1]),
            "end": np.array([length - 1 + length * (2 * length - 1)]),
            "skewed": np.array([0, 0, length, 2 * length - 1]),
            "length": np.array([length]),
        }

    def _buckets(self, distances: Array) -> Array:
        """Near distances have a row of the table each; far ones share rows on a logarithmic scale."""
        span = self.config["position_buckets"]
        near, farthest = span // 2, self.config["max_position_embeddings"] - 1
        size = np.abs(distances)
        far = near + np.ceil(np.log(np.maximum(size, near) / near) / np.log(farthest / near) * (near - 1))
        rows: Array = span + np.sign(distances) * np.where(size > near, far, size)
        return rows.clip(0, 2 * span - 1).astype(np.int64)
