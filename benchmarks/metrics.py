"""The metrics and the verdict beside the usual PyTorch recipe: time, memory and agreement of the scores."""

import json
import random
import sys
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.domains import SHARED, read
from benchmarks.table import Row, duration, faster
from benchmarks.timing import require, timed
from turnproof.inference.catalog import DEFAULT_EMBEDDING_MODEL, ENTAILMENT_MODEL, REVISIONS

JOBS = Path(__file__).with_name("metrics_jobs.py")
CHANGED_PAIRS = 1000


def measure(bench):
    require(SHARED.is_dir(), "The public pairs are not in ../shared/pairs.")
    public = [row for path in sorted(SHARED.glob("pairs/*.jsonl")) for row in read(path)]
    changed = [row for row in public if row["reference"] != row["actual"]]
    yield from metrics(bench, random.Random(0).sample(changed, CHANGED_PAIRS))
    yield from verdicts(bench, read(SHARED / "pairs/support_ru_en.jsonl"))


def metrics(bench, rows):
    job = partial(run, bench, DEFAULT_EMBEDDING_MODEL, rows)
    cold, cosines = job("metrics", cache="all")
    again, _ = job("metrics", cache="all")
    job("embed_references", cache="references")
    warm, _ = job("metrics", cache="references")
    peer, theirs = job("peer_metrics") if bench.peers else (None, None)

    row = partial(beside, "sentence-transformers, sacrebleu, rouge_score, NLTK", peer)
    yield row(f"Four metrics on {len(rows):,} changed pairs", cold, times=2)
    yield row("The same, references cached", warm, times=4)
    yield row("The same, all cached", again)
    if peer:
        differences = np.abs(cosines - theirs)[~np.isnan(theirs)]
        title, worst = f"Worst cosine error, {len(differences)} pairs within the window", differences.max()
        yield Row(title, f"{worst:.6f}", "sentence-transformers", "", "at most 0.01", bool(worst <= 0.01))


def verdicts(bench, rows):
    job = partial(run, bench, ENTAILMENT_MODEL, rows)
    whole, _ = job("verdict", cache="verdict")
    alone, ours = job("entailment", cache="entailment")
    peer, theirs = job("peer_entailment") if bench.peers else (None, None)

    row = partial(beside, "transformers, both ways", peer)
    yield row(f"Verdicts on {len(rows)} support pairs", whole, times=4)
    yield Row("Their memory", f"{whole.megabytes:.0f} MB", target="under 2.5 GB", met=whole.megabytes < 2500)
    yield row("Entailment alone on the same, both ways", alone)
    if peer:
        agreement = (ours.argmax(axis=1) == theirs.argmax(axis=1)).mean()
        changes = np.abs(ours - theirs).max(axis=1)
        moved = f"probability moves {changes.mean():.3f} on average, {changes.max():.2f} at worst"
        yield Row("Entailment in int8", f"{agreement:.1%} same label", "transformers, float32", moved)


def beside(name, peer, title, ours, times=None):
    return faster(title, ours, name, peer, times=times) if peer else Row(title, duration(ours))


def run(bench, model, rows, job, cache=None):
    """Do a job of metrics_jobs.py in a process of its own, and return its Timing and its scores."""
    source, result = bench.folder / "rows.json", bench.folder / "result.json"
    source.write_text(json.dumps(rows))
    arguments = [JOBS, job, source, result, model, REVISIONS[model]]
    if job.startswith("peer_"):
        timing = bench.peers.timed([bench.peers.torch, *arguments], bench.folder)
    else:
        timing = timed([sys.executable, *arguments], env={"TURNPROOF_SCORE_CACHE": str(bench.folder / cache)})
    return timing, np.array(json.loads(result.read_bytes()))
