"""Misses and false alarms of the verdict by set, language and kind, beside two simpler rules.

python -m benchmarks.verdicts                     the held-out pairs
python -m benchmarks.verdicts --dev --errors      the development pairs, and each one that is judged wrong
python -m benchmarks.verdicts --speed PYTHON      whole process, beside transformers in that Python
"""

import argparse
import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks.metrics import JOBS
from benchmarks.pair_sets import PUBLIC, as_pair, pair_sets, read
from benchmarks.table import HEADER, Row, faster
from benchmarks.timing import timed
from turnproof.compare.meaning import THRESHOLD, find_changes
from turnproof.compare.similarity import similarities
from turnproof.inference.catalog import ENTAILMENT_MODEL, REVISIONS
from turnproof.inference.entailment import entailment

MIN_COSINE = 0.8
MIN_ENTAILMENT = 0.5
TARGETS = {
    "support_ru_en": 0.07,
    "heldout_support": 0.07,
    "sgd_en": 0.025,
    "heldout_tasks_ru": 0.04,
    "heldout_tasks_ru_2": 0.04,
}


def by_verdict(rows):
    return [any(f.risk >= THRESHOLD for f in found) for found in find_changes([as_pair(row) for row in rows])]


def by_cosine(rows):
    return [
        cosine < MIN_COSINE for cosine in similarities([(row["reference"], row["actual"]) for row in rows])
    ]


def by_entailment(rows):
    """Degraded unless the whole reference follows from the whole answer."""
    return list(entailment([(row["actual"], row["reference"]) for row in rows])[:, 0] < MIN_ENTAILMENT)


RULES = {"Verdict": by_verdict, "Cosine under 0.8": by_cosine, "Entailment alone": by_entailment}


def errors(rows, flags):
    """(wrong, all) among the degraded pairs, which are misses, and among the rest, which are false alarms."""
    passed = [not flag for row, flag in zip(rows, flags, strict=True) if is_degraded(row)]
    failed = [flag for row, flag in zip(rows, flags, strict=True) if not is_degraded(row)]
    return [(sum(wrong), len(wrong)) for wrong in (passed, failed)]


def is_degraded(row):
    return row["label"] == "degraded"


def balanced(counts):
    return sum(wrong / total for wrong, total in counts) / 2


def cell(counts):
    (missed, degraded), (alarms, same) = counts
    if degraded and same:
        return f"{balanced(counts):.1%} ({missed}/{degraded} missed, {alarms}/{same} false alarms)"
    return f"{missed}/{degraded} missed" if degraded else f"{alarms}/{same} false alarms"


def show_set(name, rows, rules, fields):
    flags = [rule(rows) for rule in rules.values()]
    groups = defaultdict(list, {name: list(range(len(rows)))})
    for field in fields:
        values = sorted({row[field] for row in rows})
        for value in values if len(values) > 1 else ():
            groups[f"{name}: {value}"] = [index for index, row in enumerate(rows) if row[field] == value]
    for title, members in groups.items():
        cells = (cell(errors([rows[i] for i in members], [flagged[i] for i in members])) for flagged in flags)
        print(f"| {title} | {' | '.join(cells)} |", flush=True)


def show_wrong(rows):
    for row, found in zip(rows, find_changes([as_pair(row) for row in rows]), strict=True):
        if any(finding.risk >= THRESHOLD for finding in found) != is_degraded(row):
            print(f"\n{row['id']} {row['label']} {row['kind']}\n  {row['reference']!r}\n  {row['actual']!r}")
            for finding in found[:2]:
                print(f"  {finding.risk:.2f} {finding.kind}: {finding.text}")


def measure(bench):
    """The rows for `python -m benchmarks`."""
    for name, rows in pair_sets(held_out=True).items():
        counts, target = errors(rows, by_verdict(rows)), TARGETS.get(name)
        beside = f"cosine under {MIN_COSINE}: {balanced(errors(rows, by_cosine(rows))):.1%}"
        goal = (f"at most {target:.1%}", balanced(counts) <= target) if target else ()
        yield Row(f"Balanced error, held-out {name}", cell(counts), beside, "", *goal)


def show_speed(peer_python):
    """The support pairs with an empty score cache, by the jobs that benchmarks/metrics.py also times."""
    timings = {}
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "rows.json"), Path(folder, "result.json")
        source.write_text(json.dumps(read(PUBLIC / "support_ru_en.jsonl")))
        environment = {"TURNPROOF_SCORE_CACHE": folder, "HF_HUB_OFFLINE": "1"}
        for python, job in ((sys.executable, "verdict"), (peer_python, "peer_entailment")):
            command = [python, JOBS, job, source, result, ENTAILMENT_MODEL, REVISIONS[ENTAILMENT_MODEL]]
            timings[job] = timed(command, env=environment)
    ours, theirs = timings.values()
    print(HEADER)
    print(faster("Verdicts on the support pairs", ours, "transformers, both ways", theirs, times=4))
    print(Row("Peak memory", f"{ours.megabytes:.0f} MB", f"{theirs.megabytes:.0f} MB"))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--dev", action="store_true", help="use the development pairs")
    parser.add_argument("--errors", action="store_true", help="print the pairs that are judged wrong")
    parser.add_argument("--totals", action="store_true", help="leave out the rows for each kind")
    parser.add_argument("--verdict-only", action="store_true", help="leave out the simpler rules")
    parser.add_argument("--speed", metavar="PYTHON", help="time the verdict instead")
    options = parser.parse_args()
    if options.speed:
        show_speed(options.speed)
        return
    if options.errors and not options.dev:
        parser.error("--errors needs --dev: a pair that has been read is no longer held out")
    rules = {"Verdict": by_verdict} if options.verdict_only else RULES
    sets = pair_sets(held_out=not options.dev)
    print(f"| Balanced error | {' | '.join(rules)} |\n|---{'|---' * len(rules)}|")
    for name, rows in sets.items():
        show_set(name, rows, rules, ["lang"] if options.totals else ["lang", "kind"])
    for rows in sets.values() if options.errors else ():
        show_wrong(rows)


if __name__ == "__main__":
    main()
