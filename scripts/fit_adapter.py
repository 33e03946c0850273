"""Adapt the entailment model to agents' claims: python -m scripts.fit_adapter

It needs PyTorch, and about 45 minutes of two cores. The model's own weights stay as they are: each dense
layer of its upper half gains a low-rank term (LoRA, Hu et al. 2021). Run scripts.fit_verdict after it.
"""

import math
import random

import numpy as np
import torch
from torch.nn import functional

from scripts.claim_pairs import lines, pairs_of
from turnproof.compare.claims.evidence import ADAPTER
from turnproof.inference.catalog import ENTAILMENT_MODEL
from turnproof.inference.deberta import Deberta
from turnproof.inference.entailment import WINDOW, published
from turnproof.inference.hub import MODEL_FILES, model_folder
from turnproof.inference.threads import in_parallel
from turnproof.inference.tokens import Tokenizer

FIRST_ADAPTED, RANK = 6, 8
LINES_A_STEP, RATE, WARM_STEPS = 4, 1.2e-3, 25
#: A few labels are wrong, and the verdict needs to know how sure the model is.
SMOOTHING = 0.015


class Model:
    """What inference/deberta.py computes, for the tokens of several pairs laid end to end."""

    def __init__(self):
        config, weights = published(ENTAILMENT_MODEL)
        self.plain = Deberta(config, weights, rounded=True)
        self.distances = {name: torch.tensor(table) for name, table in self.plain.distance_tables().items()}
        self.weights = {
            name: torch.tensor(w).float() for name, w in weights.items() if "word_emb" not in name
        }
        self.layers = [f"encoder.layer.{number}" for number in range(config["num_hidden_layers"])]
        adapted = (*(f"{layer}." for layer in self.layers[FIRST_ADAPTED:]), "pooler", "classifier")
        self.adapter = {}
        for name, weight in self.weights.items():
            if name.startswith(adapted) and weight.ndim == 2:
                dense, (outputs, inputs) = name.removesuffix(".weight"), weight.shape
                self.adapter[f"{dense}.down"] = (
                    torch.randn(inputs, RANK) / math.sqrt(inputs)
                ).requires_grad_()
                self.adapter[f"{dense}.up"] = torch.zeros(RANK, outputs, requires_grad=True)

    def __call__(self, sequences):
        lengths = [len(ids) for ids in sequences]
        x = self.normalize(torch.tensor(self.plain.word_vectors(np.hstack(sequences))), "embeddings")
        for layer in self.layers:
            parts = (self.dense(x, f"{layer}.attention.self.{p}_proj") for p in ("query", "key", "value"))
            each = zip(*(part.split(lengths) for part in parts), strict=True)
            attended = torch.cat([self.attend(f"{layer}.attention.self", *parts) for parts in each])
            if layer == self.layers[-1]:
                firsts = np.cumsum([0, *lengths[:-1]])
                x, attended = x[firsts], attended[firsts]
            x = self.normalize(
                x + self.dense(attended, f"{layer}.attention.output.dense"), f"{layer}.attention.output"
            )
            wide = functional.gelu(self.dense(x, f"{layer}.intermediate.dense"))
            x = self.normalize(x + self.dense(wide, f"{layer}.output.dense"), f"{layer}.output")
        return self.dense(functional.gelu(self.dense(x, "pooler.dense")), "classifier")

    def dense(self, x, name):
        y = functional.linear(x, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])
        if f"{name}.up" in self.adapter:
            return y.addmm(x @ self.adapter[f"{name}.down"], self.adapter[f"{name}.up"])
        return y

    def normalize(self, x, name):
        scale, shift = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(x, scale.shape, scale, shift, self.plain.config["layer_norm_eps"])

    def attend(self, name, *parts):
        length, heads = len(parts[0]), self.plain.heads
        queries, keys, values = (part.view(length, heads, -1).transpose(0, 1) for part in parts)
        places = np.arange(length)
        rows = torch.tensor(self.plain.buckets(places[:, None] - places)).expand(heads, -1, -1)
        first, last = rows[0].min(), rows[0].max()

        def by_distance(tokens, part, rows):
            return (tokens @ self.distances[f"{name}.{part}_proj"][:, first : last + 1].mT).gather(
                2, rows - first
            )

        scores = queries @ keys.mT * self.plain.scale
        scores = scores + by_distance(queries, "key", rows) + by_distance(keys, "query", rows.mT).mT
        return (scores.softmax(-1) @ values).transpose(0, 1).reshape(length, -1)


def fit(model, labelled, rng):
    """One pass, so each step's loss is measured on lines that the model has not seen."""
    tokenizer = Tokenizer(model_folder(ENTAILMENT_MODEL, MODEL_FILES), WINDOW)
    optimizer = torch.optim.AdamW(model.adapter.values(), RATE, betas=(0.9, 0.99))
    steps = len(labelled) // LINES_A_STEP
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda n: min((n + 1) / WARM_STEPS, 1 - n / steps)
    )

    def learn(pairs):
        logits = model([tokenizer.pair(premise, hypothesis) for premise, hypothesis, _ in pairs])
        labels = torch.tensor([label for *_, label in pairs])
        loss = functional.cross_entropy(logits, labels, label_smoothing=SMOOTHING)
        (loss / 2).backward()
        return loss.item(), (logits.argmax(1) == labels).float().mean().item()

    for step in range(steps):
        pairs = [pair for line in labelled[step::steps] for pair in pairs_of(*line, rng)]
        optimizer.zero_grad()
        halves = in_parallel(learn, [pairs[::2], pairs[1::2]])
        torch.nn.utils.clip_grad_norm_(model.adapter.values(), 1)
        optimizer.step()
        schedule.step()
        yield np.mean(halves, axis=0)


def main():
    torch.manual_seed(0)
    torch.set_num_threads(1)  # half of a step on each core is faster than one step on both
    model, labelled, rng = Model(), list(lines()), random.Random(0)
    rng.shuffle(labelled)
    results = []
    for result in fit(model, labelled, rng):
        results.append(result)
        if len(results) % 50 == 0:
            print(
                "step {}: loss {:.3f}, right {:.1%}".format(len(results), *np.mean(results[-50:], 0)),
                flush=True,
            )
    np.savez(ADAPTER, **{name: weight.detach().half().numpy() for name, weight in model.adapter.items()})


if __name__ == "__main__":
    main()
