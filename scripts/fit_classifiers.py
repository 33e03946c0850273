"""Fit the two classifiers in compare/claims/classifiers.py: python -m scripts.fit_classifiers

Roles are learnt from the sentences in benchmarks/roles. Which words a rewording keeps is learnt from the
project's own sound answers, never from the shared or the held-out ones. Run scripts.fit_verdict after it.
"""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from benchmarks.labelled import examples
from turnproof.compare.claims.classifiers import STEP, classifier_file, cues_in, nearness
from turnproof.compare.claims.comparison import Comparison
from turnproof.inference.embedding import embed

SENTENCES = Path(__file__).parents[1] / "benchmarks/roles"
PENALTY = 0.5
FOLDS = 5
#: A cue must be in so many texts, and sharing it adds this much to the nearness of two texts.
MIN_TEXTS, CUE_WEIGHT = 4, 0.04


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


def fit(kinship, targets):
    """Each text's votes, by kernel ridge regression. A row of targets sums to its weight."""
    weights = targets.sum(axis=1)
    return np.linalg.solve(kinship + np.diag(PENALTY / weights), targets / weights[:, None])


def sharpness(guesses, targets):
    """The factor that turns the votes for unseen texts into the truest chances."""

    def loss(factor):
        scores = factor * guesses
        return (targets * (np.logaddexp.reduce(scores, axis=1, keepdims=True) - scores)).sum()

    return min(np.arange(1, 15, 0.25), key=loss)


def write_classifier(name, labelled):
    texts, labels = zip(*labelled, strict=True)
    classes = list(dict.fromkeys(label for own in labels for label in own))
    found = [cues_in(text) for text in texts]
    cues = sorted(cue for cue, n in Counter(cue for own in found for cue in own).items() if n >= MIN_TEXTS)
    present = np.array([[cue in own for cue in cues] for own in found], np.float32)
    vectors = embed(texts)
    kinship = nearness(vectors @ vectors.T) + CUE_WEIGHT * present @ present.T
    targets = np.array([[own.get(label, 0) for label in classes] for own in labels], np.float32)
    guesses = np.zeros_like(targets)
    for fold in range(FOLDS):
        out = np.arange(len(texts)) % FOLDS == fold
        guesses[out] = kinship[out][:, ~out] @ fit(kinship[~out][:, ~out], targets[~out])
    right = (guesses.argmax(axis=1) == targets.argmax(axis=1)).sum()
    print(f"{name}, cross-validated: {right} of {len(texts)} right")
    votes = (sharpness(guesses, targets) * fit(kinship, targets)).astype(np.float32)
    np.savez_compressed(
        classifier_file(name),
        classes=classes,
        vectors=(vectors / STEP).round().clip(-127, 127).astype(np.int8),
        votes=votes,
        cues=cues,
        cue_votes=CUE_WEIGHT * present.T @ votes,
    )


if __name__ == "__main__":
    write_classifier("roles", sentences_by_role())
    write_classifier("words", words_by_fate())
