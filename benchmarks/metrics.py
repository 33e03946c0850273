"""Time the metrics and the verdict beside the usual PyTorch recipe, whole process, and compare the scores.

    python benchmarks/metrics.py PEER_PYTHON [--only metrics|verdict]

PEER_PYTHON has sentence-transformers, sacrebleu, rouge-score and nltk, with NLTK's wordnet, omw-1.4 and
punkt_tab data. The pairs come from ../shared/pairs. The models must be downloaded already.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from turnproof.inference.catalog import DEFAULT_EMBEDDING_MODEL, ENTAILMENT_MODEL, REVISIONS

HERE = Path(__file__).parent
PAIRS = HERE.parents[1] / "shared/pairs"
OFFLINE = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    megabytes: float
    scores: np.ndarray


def run(python, job, model, rows, cache):
    """Do one job of metrics_jobs.py in a process of its own."""
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as result:
        source.write(json.dumps(rows).encode())
        source.seek(0)
        command = [python, HERE / "metrics_jobs.py", job, model, REVISIONS[model]]
        environment = os.environ | OFFLINE | {"TURNPROOF_SCORE_CACHE": str(cache)}
        start = time.perf_counter()
        process = subprocess.Popen(command, stdin=source, stdout=result, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            sys.exit(f"The job {job} failed.")
        result.seek(0)
        return Run(
            seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, np.array(json.load(result))
        )


def show(title, runs):
    peer = next(iter(runs.values()))
    print(f"\n| {title} | Seconds | CPU seconds | Peak MB | Times as fast |\n|---|---|---|---|---|")
    for name, one in runs.items():
        figures = f"{one.seconds:.1f} | {one.cpu_seconds:.1f} | {one.megabytes:.0f}"
        print(f"| {name} | {figures} | {peer.seconds / one.seconds:.1f} |")


def read(*names):
    return [
        json.loads(line) for name in names for line in (PAIRS / f"{name}.jsonl").read_bytes().splitlines()
    ]


def metrics(peer_python, caches):
    model = DEFAULT_EMBEDDING_MODEL
    changed = [
        row for row in read("support_ru_en", "sgd_en", "demetr_en") if row["reference"] != row["actual"]
    ]
    rows = random.Random(0).sample(changed, 1000)
    peer = run(peer_python, "peer_metrics", model, rows, caches)
    cold = run(sys.executable, "metrics", model, rows, caches / "all")
    again = run(sys.executable, "metrics", model, rows, caches / "all")
    run(sys.executable, "embed_references", model, rows, caches / "references")
    warm = run(sys.executable, "metrics", model, rows, caches / "references")
    show(
        "Four metrics, 1,000 changed pairs",
        {"peer": peer, "Turnproof": cold, "references cached": warm, "all cached": again},
    )
    fits = ~np.isnan(peer.scores)
    worst = np.abs(cold.scores - peer.scores)[fits].max()
    print(f"\nWorst difference in cosine, over the {fits.sum()} pairs within the window: {worst:.5f}")


def verdict(peer_python, caches):
    rows = read("support_ru_en")
    peer = run(peer_python, "peer_entailment", ENTAILMENT_MODEL, rows, caches)
    alone = run(sys.executable, "entailment", ENTAILMENT_MODEL, rows, caches / "entailment")
    whole = run(sys.executable, "verdict", ENTAILMENT_MODEL, rows, caches / "verdict")
    show(
        f"{len(rows)} support pairs",
        {"peer, entailment both ways": peer, "Turnproof, the same": alone, "Turnproof, the verdict": whole},
    )
    agreement = (alone.scores.argmax(axis=1) == peer.scores.argmax(axis=1)).mean()
    changes = np.abs(alone.scores - peer.scores).max(axis=1)
    print(f"\nSame label: {agreement:.1%}")
    print(f"Change in probability: mean {changes.mean():.3f}, worst {changes.max():.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("peer_python")
    parser.add_argument("--only", choices=["metrics", "verdict"])
    options = parser.parse_args()
    if not PAIRS.is_dir():
        sys.exit("The public sample files are not in ../shared.")
    with tempfile.TemporaryDirectory() as caches:
        for part in (metrics, verdict):
            if options.only in (None, part.__name__):
                part(options.peer_python, Path(caches))


if __name__ == "__main__":
    main()
