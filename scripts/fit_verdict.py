"""Fit the verdict's weights on the development pairs: python -m scripts.fit_verdict

Each way in which a claim can fail has a small logistic model. A pair is as risky as its riskiest claim, so
the labels of whole pairs are enough. Run this after any change to the features or to a model's numbers.
"""

import json

import numpy as np

from benchmarks.pair_sets import as_pair, pair_sets, reference_hash
from turnproof.compare.claims.comparison import Comparison
from turnproof.compare.claims.evidence import gather
from turnproof.compare.claims.features import measure
from turnproof.compare.claims.risk import WEIGHTS_FILE, applies
from turnproof.compare.meaning import THRESHOLD
from turnproof.compare.rules import read_pair

# Where each weight starts. It may shrink to zero but keeps its sign, so that no quirk of the data can make
# more conflict count as less risk.
START = {
    "conflict": {
        "bias": -2, "conflicts": 2, "conflicts_back": 2, "similarity": 1, "maybe_swapped": 1, "negation": -1,
        "setback": 2, "reworded": -1, "nominal_gap": 1, "same_slot": 1,
    },
    "replacement": {
        "bias": -4, "follows_either": -2, "near_copy": 1, "replaced": 1, "traded": 1, "action": 1, "doubt": 1,
        "reworded": -1,
    },
    "omission": {
        "bias": -3, "follows": -2, "gap": 1, "echoed": -1, "values": -1, "polite": -1, "unsupported": 1,
    },
    "shortening": {
        "bias": -3, "follows": -1, "follows_back": 1, "nominal_gap": 1, "lost_clause": 1, "shorter": 1,
        "values": -1, "polite": -1, "reworded": -1,
    },
    "deletion": {
        "bias": -3, "follows": -2, "gap": 1, "values": -1, "polite": -1, "exclaims": -1, "reworded": -1,
        "plain_loss": 1,
    },
    "question": {"bias": -1, "follows": -1, "similarity": -1, "asks_other": 1, "asks_same": -1, "cut": 1},
}  # fmt: skip
# Their labels also hold with the two answers exchanged.
REVERSIBLE = {
    "paraphrase", "paraphrase-no-values", "negation-form", "question", "markdown", "polarity", "entity",
    "wrong-action", "value", "value-reworded", "swap", "courtesy",
}  # fmt: skip
NOT_CHAT = "demetr_en"
FALSE_ALARM_COST = 1.5
PENALTY = 0.1
STEPS = 400
FOLDS = 5


def development_rows():
    rows = [row for name, rows in pair_sets(held_out=False).items() if name != NOT_CHAT for row in rows]
    rows = [row | {"weight": 1, "fold": reference_hash(row) % 997 % FOLDS} for row in rows]
    return rows + [
        row | {"reference": row["actual"], "actual": row["reference"], "weight": 0.5}
        for row in rows
        if row["kind"] in REVERSIBLE
    ]


def open_examples(rows):
    """The pairs that the rules leave open, each with the features of its claims."""
    comparisons = [(row, Comparison(read_pair(as_pair(row)))) for row in rows if row["kind"] != "restriction"]
    left = [
        (row, comparison)
        for row, comparison in comparisons
        if comparison.needs_models and comparison.claims
        if all(finding.risk < THRESHOLD for finding in comparison.reading.findings)
    ]
    evidence = gather([comparison for _, comparison in left], cache=True)
    return [(row, measure(item)) for (row, _), item in zip(left, evidence, strict=True)]


class Problem:
    """A line for each claim and each failure that applies to it; a column for each weight."""

    def __init__(self, examples):
        self.names = [(failure, name) for failure, row in START.items() for name in row]
        lines = [
            (index, [features[name] if owner == failure else 0 for owner, name in self.names])
            for index, (_, claims) in enumerate(examples)
            for features in claims
            for failure in START
            if applies(failure, features)
        ]
        self.pair = np.array([index for index, _ in lines])
        self.features = np.array([line for _, line in lines], float)
        self.degraded = np.array([row["label"] == "degraded" for row, _ in examples])
        self.cost = np.array([row["weight"] for row, _ in examples]) * np.where(
            self.degraded, 1, FALSE_ALARM_COST
        )
        self.fold = np.array([row["fold"] for row, _ in examples])

    def fit(self, used):
        """Adam on the logistic loss, with a soft maximum over each pair's lines."""
        start = np.array([START[failure][name] for failure, name in self.names], float)
        free = np.array([name == "bias" for _, name in self.names])
        weights, mean, square = start.copy(), 0, 0
        for step in range(1, STEPS + 1):
            strength = np.exp(2 * self.features @ weights)
            total = np.bincount(self.pair, strength)
            error = (1 / (1 + total**-0.5) - self.degraded) * self.cost * used
            gradient = self.features.T @ ((error / total)[self.pair] * strength) + PENALTY * weights * ~free
            mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2
            weights -= 0.08 * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
            weights[(weights * start < 0) & ~free] = 0
        return weights

    def scores(self, weights):
        scores = np.full(len(self.degraded), -np.inf)
        np.maximum.at(scores, self.pair, self.features @ weights)
        return scores

    def cross_validated_scores(self):
        by_fold = [self.scores(self.fit(self.fold != fold)) for fold in range(FOLDS)]
        return np.choose(self.fold, by_fold)


def main():
    problem = Problem(open_examples(development_rows()))
    flagged, degraded = problem.cross_validated_scores() > 0, problem.degraded
    print(
        f"Cross-validated, on the pairs that the rules leave open: {(~flagged & degraded).sum()} of "
        f"{degraded.sum()} missed, {(flagged & ~degraded).sum()} of {(~degraded).sum()} false alarms"
    )
    fitted = {failure: {} for failure in START}
    for (failure, name), weight in zip(problem.names, problem.fit(used=1), strict=True):
        fitted[failure][name] = round(float(weight), 2)
    WEIGHTS_FILE.write_text(json.dumps(fitted, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
