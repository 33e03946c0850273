"""Fit the two classifiers in compare/claims/classifiers.py: python -m scripts.fit_classifiers

Roles are learnt from the sentences in benchmarks/roles. Which words a rewording keeps is learnt from the
project's own sound answers, never from the shared or the held-out ones. Run scripts.fit_verdict after it.
"""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from benchmarks.labelled import examples
from scripts.fitted import write_fitted
from turnproof.compare.claims.classifiers import classifier_file, cues_in
from turnproof.compare.claims.comparison import Comparison
from turnproof.inference.embedding import embed

SENTENCES = Path(__file__).parents[1] / "benchmarks/roles"
PENALTY = 1e-4
STEPS = 300
FOLDS = 5
#: A cue must be in so many texts, and weighs this much beside the unit vector of the embedding.
MIN_TEXTS, CUE_SIZE = 4, 0.25


def sentences_by_role():
    for path in sorted(SENTENCES.glob("*.txt")):
        for line in filter(None, path.read_text(encoding="utf-8").splitlines()):
            if line.startswith("# "):
                role = line[2:].strip()
            else:
                yield line, {role: 1}


def words_by_fate():
    """Each word of a claim that was reworded, with how often it stayed. No one word may weigh much."""
    fates = defaultdict(Counter)
    for example in examples():
        if example.part == "own" and not example.degraded and not example.row.startswith("5 "):
            comparison = Comparison(example.pairs[0])
            for claim in comparison.dropped:
                kept = claim.keys & comparison.actual.keys
                for word in claim.words if len(kept) >= 0.3 * len(claim.keys) else ():
                    if word.is_content and not comparison.old.fact_at(word):
                        fates[word.lemma]["kept" if word.key in kept else "dropped"] += 1
    for lemma, counts in fates.items():
        yield lemma, {fate: count / (counts.total() + 3) for fate, count in counts.items()}


def fit(inputs, targets):
    """Softmax regression, by gradient descent with momentum. A row of targets sums to its weight."""
    weights, speed = np.zeros((inputs.shape[1], targets.shape[1]), np.float32), 0
    for _ in range(STEPS):
        odds = np.exp(inputs @ weights)
        error = odds / odds.sum(axis=1, keepdims=True) * targets.sum(axis=1, keepdims=True) - targets
        speed = 0.95 * speed - inputs.T @ error / targets.sum() - PENALTY * weights
        weights += 2 * speed
    return weights


def write_classifier(name, labelled):
    texts, labels = zip(*labelled, strict=True)
    classes = list(dict.fromkeys(label for own in labels for label in own))
    found = [cues_in(text) for text in texts]
    cues = sorted(cue for cue, n in Counter(cue for own in found for cue in own).items() if n >= MIN_TEXTS)
    present = np.array([[cue in own for cue in cues] for own in found], np.float32)
    inputs = np.hstack([CUE_SIZE * present, embed(texts)])
    targets = np.array([[own.get(label, 0) for label in classes] for own in labels], np.float32)
    right = 0
    for fold in range(FOLDS):
        left_out = np.arange(len(texts)) % FOLDS == fold
        guesses = (inputs[left_out] @ fit(inputs[~left_out], targets[~left_out])).argmax(axis=1)
        right += (guesses == targets[left_out].argmax(axis=1)).sum()
    print(f"{name}, cross-validated: {right} of {len(texts)} right")
    by_cue, embedding = np.split(fit(inputs, targets).astype(float), [len(cues)])
    by_cue = dict(zip(cues, (CUE_SIZE * by_cue).round(2).tolist(), strict=True))
    fitted = {"classes": classes, "embedding": embedding.round(2).tolist(), "cues": by_cue}
    write_fitted(classifier_file(name), fitted)


if __name__ == "__main__":
    write_classifier("roles", sentences_by_role())
    write_classifier("words", words_by_fate())
