"""BERT and its RoBERTa variants, pooled to one vector a text."""

from typing import Any

from onnx import TensorProto

from turnproof.inference.encoder import Encoder
from turnproof.inference.weights import Array


class Bert(Encoder):
    @staticmethod
    def fits(config: dict[str, Any]) -> bool:
        return (
            config.get("model_type") in ("bert", "roberta", "xlm-roberta")
            and config.get("hidden_act") == "gelu"
            and config.get("position_embedding_type", "absolute") == "absolute"
            and config["pooling"] in (["mean"], ["cls"])
        )

    def build(self, embedded: str) -> str:
        x = self.normalize(embedded, "embeddings.LayerNorm")
        for number in range(self.config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            parts = [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
            queries, keys, values = map(self.split_heads, self.dense_each(x, parts))
            scores = self.graph("FusedMatMul", queries, keys, transB=1, alpha=self.head_size**-0.5)
            x = self.finish_layer(x, self.attend(scores, values), layer)
        if self.config["pooling"] == ["cls"]:
            x = self.graph("Slice", x, [0], [1], [1])
        # The order of addition depends on the size of the batch. In doubles that leaves no trace.
        mean = self.graph("ReduceMean", self.graph("Cast", x, to=TensorProto.DOUBLE), [1], keepdims=0)
        return self.graph("Cast", mean, to=TensorProto.FLOAT)

    def inputs(self, ids: Array) -> dict[str, Array]:
        first = 0 if self.config["model_type"] == "bert" else self.config["pad_token_id"] + 1
        embedded = self.word_vectors(ids)
        embedded += self.weights["embeddings.token_type_embeddings.weight"][0]
        embedded += self.weights["embeddings.position_embeddings.weight"][first : first + ids.shape[1]]
        return {"embedded": embedded}
