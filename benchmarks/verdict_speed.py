"""The verdict's time, as whole processes with an empty score cache.

python -m benchmarks.verdict_speed --before TURNPROOF    beside the `turnproof` command of release 0.1.0
python -m benchmarks.verdict_speed --peer PYTHON         beside transformers in that Python
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.domains import SHARED, domains, read
from benchmarks.metrics import JOBS
from benchmarks.scripted import Scripted
from benchmarks.table import HEADER, Row, faster
from benchmarks.timing import TURNPROOF, timed
from turnproof.inference.catalog import ENTAILMENT_MODEL, REVISIONS


def replay(command, domain, field):
    with tempfile.TemporaryDirectory() as folder, Scripted(domain.agent("restyled")) as agent:
        domain.write_reference(reference := Path(folder, "gt.jsonl"), field=field)
        options = [
            "--gt",
            reference,
            "--agent-endpoint",
            agent.url,
            "--model",
            "m",
            "--system-prompt",
            "none",
        ]
        environment = {"TURNPROOF_SCORE_CACHE": folder}
        return timed(
            [command, "replay", *options, "--out", Path(folder, "out")], env=environment, codes=(0, 1)
        )


def beside_release(command):
    """That release has no samples, so it gets the five answers as `also`."""
    for domain in domains()[:2]:
        ours, theirs = replay(TURNPROOF, domain, "samples"), replay(command, domain, "also")
        print(faster(f"{domain.name} restyled, against 5 answers a turn", ours, "0.1.0", theirs, times=4))


def beside_transformers(peer_python):
    """The support pairs with an empty score cache, by the jobs that benchmarks/metrics.py also times."""
    timings = {}
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "rows.json"), Path(folder, "result.json")
        source.write_text(json.dumps(read(SHARED / "pairs/support_ru_en.jsonl")))
        environment = {"TURNPROOF_SCORE_CACHE": folder, "HF_HUB_OFFLINE": "1"}
        for python, job in ((sys.executable, "verdict"), (peer_python, "peer_entailment")):
            command = [python, JOBS, job, source, result, ENTAILMENT_MODEL, REVISIONS[ENTAILMENT_MODEL]]
            timings[job] = timed(command, env=environment)
    ours, theirs = timings.values()
    print(faster("Verdicts on the support pairs", ours, "transformers, both ways", theirs, times=4))
    print(Row("Peak memory", f"{ours.megabytes:.0f} MB", f"{theirs.megabytes:.0f} MB"))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--before", metavar="TURNPROOF")
    parser.add_argument("--peer", metavar="PYTHON")
    options = parser.parse_args()
    print(HEADER)
    if options.before:
        beside_release(options.before)
    if options.peer:
        beside_transformers(options.peer)


if __name__ == "__main__":
    main()
