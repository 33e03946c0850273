"""Fit the verdict's weights on the development data: python -m scripts.fit_verdict

Run it after any change to the features or to a model's numbers. It also writes a fit without each fold of
domains, for benchmarks.verdicts to score that fold with.
"""

import gc
import json

import numpy as np

from benchmarks.labelled import FOLDS, examples, left_out_weights
from scripts.descent import as_lines, fit
from scripts.training import cost, may_take_credit, with_variants
from turnproof.compare.claims.candidates import candidates
from turnproof.compare.claims.comparison import Comparison
from turnproof.compare.claims.decision import read_suspects
from turnproof.compare.claims.evidence import align
from turnproof.compare.claims.risk import WEIGHTS_FILE
from turnproof.compare.meaning import is_trusted


def open_answers():
    """Those that the weights decide, each with its example."""
    for example in with_variants(examples()):
        for comparison in (Comparison(pair) for pair in example.pairs if not is_trusted(pair)):
            if comparison.needs_models and not comparison.sure_findings:
                yield example, comparison


def write_fitted(path, fitted):
    """One way a line, so that a diff can show it."""
    text = json.dumps(fitted, separators=(",", ":"))
    path.write_text(text.replace("],", "],\n") + "\n", encoding="utf-8")


def main():
    gc.disable()  # millions of objects stay alive to the end
    labelled, comparisons = zip(*open_answers(), strict=True)
    degraded, costs, folds = np.array([(each.degraded, cost(each), each.fold) for each in labelled]).T
    evidence = align(comparisons, cache=True)

    def fits():
        """Without each fold in turn, and last with all."""
        lines = as_lines(
            [each for each in candidates(item) if may_take_credit(example, each)]
            for example, item in zip(labelled, evidence, strict=True)
        )
        return [fit(lines, degraded, costs * (folds != fold)) for fold in range(FOLDS + 1)]

    screens = fits()
    read_suspects(evidence, screens[-1], cache=True)
    paths = [*map(left_out_weights, range(FOLDS)), WEIGHTS_FILE]
    for path, screen, decision in zip(paths, screens, fits(), strict=True):
        write_fitted(path, {"screen": screen, "decision": decision})


if __name__ == "__main__":
    main()
