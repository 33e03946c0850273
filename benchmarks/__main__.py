"""Measure Turnproof beside its peers, in a network namespace that has only loopback."""

import argparse
import importlib
import os
import platform
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.peers import Peers, has_only_loopback
from benchmarks.table import HEADER, Row
from benchmarks.timing import BenchmarkError

#: Modules whose `measure(bench)` yields rows of the table.
NAMES = (
    "startup",
    "replay",
    "simulations",
    "simulation_cost",
    "estimates",
    "metrics",
    "verdicts",
    "scale",
    "choosing",
    "redaction",
    "faults",
)

_ISOLATED = "TURNPROOF_BENCHMARK_ISOLATED"
_FETCH_MODELS = """
from turnproof.inference.embedding import embed
from turnproof.inference.entailment import entailment
embed(["a"], cache=False), entailment([("a", "b")], cache=False)
"""


@dataclass(frozen=True)
class Bench:
    #: Empty, and removed afterwards.
    folder: Path
    #: How often a short job is repeated.
    runs: int
    peers: Peers | None


def main():
    options = parse_options()
    if not os.environ.get(_ISOLATED):
        subprocess.run([sys.executable, "-c", _FETCH_MODELS], check=True)
        restart_without_network()
    if not has_only_loopback():
        sys.exit("The network namespace has more than loopback.")
    print(f"{len(os.sched_getaffinity(0))} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print(HEADER, flush=True)
    missed = 0
    for name in options.names or NAMES:
        for row in rows_of(name, options):
            print(row, flush=True)
            missed += row.met is not None and not row.met
    return 1 if missed else 0


def parse_options():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(NAMES)}; by default all")
    parser.add_argument("--peers", type=Path, metavar="DIR", help="made by python -m benchmarks.peers DIR")
    parser.add_argument("--runs", type=int, default=3, help="repeats of a short job; the median is shown")
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"no benchmark is named {', '.join(sorted(unknown))}")
    if options.peers and not options.peers.is_dir():
        parser.error(f"{options.peers} is not a folder")
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    return options


def restart_without_network():
    """Mounts become private too, so that a benchmark can make a small disk to fill."""
    unprivileged = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
    inside = ["sh", "-c", 'PATH="$PATH:/usr/sbin" ip link set lo up && exec "$@"', "sh"]
    again = [sys.executable, "-m", "benchmarks", *sys.argv[1:]]
    os.environ |= {_ISOLATED: "1", "HF_HUB_OFFLINE": "1"}
    os.execvp("unshare", ["unshare", "--net", "--mount", *unprivileged, *inside, *again])


def rows_of(name, options):
    with tempfile.TemporaryDirectory(prefix="turnproof-benchmark-") as scratch:
        folder = Path(scratch, name)
        folder.mkdir()
        os.environ["TURNPROOF_SCORE_CACHE"] = str(Path(scratch, "scores"))
        peers = Peers(options.peers.absolute()) if options.peers else None
        try:
            yield from importlib.import_module(f"benchmarks.{name}").measure(
                Bench(folder, options.runs, peers)
            )
        except (BenchmarkError, FileNotFoundError) as error:
            print(error, file=sys.stderr)
            yield Row(name, "did not finish", met=False)


if __name__ == "__main__":
    sys.exit(main())
