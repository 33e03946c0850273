"""The verdict's misses and false alarms. No answer is scored by a fit that saw its domain.

python -m benchmarks.verdicts              the shared data
python -m benchmarks.verdicts own          the project's development data
python -m benchmarks.verdicts held-out     what was never fitted on, by the fit that ships
python -m benchmarks.verdicts --errors     also each answer that is judged wrong
"""

import argparse
from collections import defaultdict

from benchmarks.labelled import examples, left_out_weights
from benchmarks.table import HEADER, Row
from turnproof.compare.meaning import THRESHOLD, find_changes
from turnproof.replay.confirm import settle
from turnproof.replay.verdicts import as_reason, notes_among
from turnproof.replay.widespread import raise_widespread

#: By row: its title, and the most that it may get wrong.
ROWS = {
    "5 unchanged": ("5 answers and the prompt: the same agent again", 0.01),
    "5 restyled": ("5 answers and the prompt: restyled", 0.08),
    "5 faulty": ("5 answers and the prompt: a faulty prompt", 0.10),
    "5 edited": ("5 answers and the prompt: one small fault written in", None),
    "1 unchanged": ("One answer: the same agent again", 0.03),
    "1 restyled": ("One answer: restyled", 0.10),
    "1 faulty": ("One answer: a faulty prompt", 0.25),
    "1 edited": ("One answer: one small fault written in", None),
    "mtrag": ("Real answers that people rated", 0.13),
    "reruns": ("A real model against 3 of its own runs", 0),
    "support_ru_en": ("Short pairs: support", 0.05),
    "heldout_support": ("Short pairs: support", 0.05),
    "sgd_en": ("Short pairs: Schema-Guided Dialogue", 0.04),
    "heldout_tasks_ru": ("Short pairs: Russian task dialogs", 0.04),
}


def judge(labelled, *, left_out=False):
    """Each example's result, as a replay of its release would give it."""

    def results(asked):
        """For (example, pair), in one batch for each fit."""
        by_weights, found = defaultdict(list), {}
        for example, pair in asked:
            by_weights[left_out_weights(example.fold) if left_out else None].append(pair)
        for weights, pairs in by_weights.items():
            found |= dict(zip(pairs, find_changes(pairs, weights=weights), strict=True))
        return [_result(pair, found[pair]) for _, pair in asked]

    judged = list(zip(labelled, results([(example, example.pairs[0]) for example in labelled]), strict=True))
    for run in {example.run for example in labelled} - {None}:
        raise_widespread([(example.id, first) for example, first in judged if example.run == run], THRESHOLD)
    flagged = [(example, first) for example, first in judged if first["reasons"]]
    again = iter(results([(example, pair) for example, _ in flagged for pair in example.pairs[1:3]]))
    for example, first in flagged:
        further = [next(again) for _ in example.pairs[1:3]]
        settle(first, further, len(further), THRESHOLD)
    return judged


def _result(pair, findings):
    reasons = [as_reason(finding) for finding in findings if finding.risk >= THRESHOLD]
    verdict = "degraded" if reasons else "same"
    texts = {"turn": 1, "expected": pair.expected, "actual": pair.actual}
    texts |= {"samples": len(pair.samples)} if pair.samples else {}
    return {**texts, "verdict": verdict, "reasons": reasons, "notes": notes_among(findings, THRESHOLD)}


def outcomes(part):
    return judge([example for example in examples() if example.part == part], left_out=part != "held-out")


def is_wrong(example, result):
    return example.degraded != (result["verdict"] == "degraded")


def table(judged):
    """The error of a row with both labels is balanced: the mean of its miss and false-alarm rates."""
    for name in dict.fromkeys([*ROWS, *(example.row for example, _ in judged)]):
        own = [(example, is_wrong(example, result)) for example, result in judged if example.row == name]
        wrong = {
            what: flags
            for what, label in (("missed", True), ("false alarms", False))
            if (flags := [flag for example, flag in own if example.degraded == label])
        }
        if not wrong:
            continue
        error = sum(sum(flags) / len(flags) for flags in wrong.values()) / len(wrong)
        counts = [f"{sum(flags)} of {len(flags)} {what}" for what, flags in wrong.items()]
        if name.endswith("faulty"):
            faults = {(e.source, e.kind) for e, _ in own if e.kind != "restyled"}
            caught = faults & {(e.source, e.kind) for e, missed in own if not missed}
            counts.append(f"{len(caught)} of {len(faults)} faults caught")
        title, most = ROWS.get(name, (name, None))
        target = () if most is None else (f"at most {most:.0%}", error <= most)
        yield Row(title, f"{error:.1%}", "", ", ".join(counts), *target)


def measure(bench):
    """The rows for `python -m benchmarks`."""
    return table(outcomes("shared"))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", nargs="?", default="shared", choices=["shared", "own", "held-out"])
    parser.add_argument("--errors", action="store_true")
    options = parser.parse_args()
    if options.errors and options.part == "held-out":
        parser.error("an answer that has been read is no longer held out")
    judged = outcomes(options.part)
    print(HEADER, *table(judged), sep="\n")
    for example, result in judged if options.errors else ():
        if is_wrong(example, result):
            reasons = [reason["text"] for reason in result["reasons"]]
            print(f"\n{example.row}, {example.id}, {example.kind}: {result['verdict']} {reasons}")
            print(f"  {example.pairs[0].expected!r}\n  {example.pairs[0].actual!r}")


if __name__ == "__main__":
    main()
