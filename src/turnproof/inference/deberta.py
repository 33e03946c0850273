"""DeBERTa-v3 with a classifier on its first token."""

from typing import Any

import numpy as np

from turnproof.inference.encoder import Encoder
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
        distances = self._distance_vectors()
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

    def _attention(self, x: str, distances: Array, name: str) -> str:
        """A score is the sum of three products: query by key, query by distance and key by distance."""
        graph = self.graph
        queries, keys, values = (
            self.split_heads(self.dense(x, f"{name}.{part}_proj")) for part in ("query", "key", "value")
        )
        scale = (3 * self.head_size) ** -0.5
        by_query = self._by_distance(queries, self._project(distances, f"{name}.key_proj") * scale, "falling")
        by_key = self._by_distance(keys, self._project(distances, f"{name}.query_proj") * scale, "rising")
        scores = graph("Add", graph("FusedMatMul", queries, keys, transB=1, alpha=scale), by_query)
        return self.attend(graph("Add", scores, graph("Transpose", by_key, perm=[0, 1, 3, 2])), values)

    def _by_distance(self, tokens: str, table: Array, order: str) -> str:
        """For each two tokens, the product of the first with the vector of their distance."""
        graph = self.graph
        products = graph("FusedMatMul", tokens, graph("Gather", table, order, axis=1), transB=1)
        # Row i holds all 2n distances and needs the n that start at column n-1-i. Reading the same memory
        # as rows that are one shorter shifts each row by one more, far faster than picking single values.
        flat = graph("Slice", graph("Reshape", products, [0, 0, -1]), "start", "end", [2])
        return graph("Slice", graph("Reshape", flat, "skewed"), [0], "length", [3])

    def _distance_vectors(self) -> Array:
        table = self.weights["encoder.rel_embeddings.weight"].astype(np.float32)
        table -= table.mean(axis=1, keepdims=True)
        table /= np.sqrt(table.var(axis=1, keepdims=True) + self.config["layer_norm_eps"])
        table *= self.weights["encoder.LayerNorm.weight"]
        table += self.weights["encoder.LayerNorm.bias"]
        return table

    def _project(self, distances: Array, name: str) -> Array:
        """[head, distance, head size]. It depends on no text, so it is computed once."""
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        projected: Array = distances @ weight.astype(np.float32).T + bias
        return projected.reshape(-1, self.heads, self.head_size).transpose(1, 0, 2)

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
