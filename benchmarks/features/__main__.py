"""Time every feature through every interface that has it, at a usual size and ten times it."""

import argparse
import sys
import tempfile
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.features.agents import models
from benchmarks.features.interfaces import Interfaces
from benchmarks.features.jobs import EVERY, JOBS
from benchmarks.scripted import Scripted
from benchmarks.timing import BenchmarkError

HEADER = "| Feature | Size | Command line | Python | pytest | Server |\n|---|---|---|---|---|---|"
FAILED = "did not finish"


def cell(job, size, interface, folder):
    folder.mkdir()
    try:
        with Scripted(models()) as agent, ExitStack() as served:
            for write in job.files:
                served.enter_context(write(folder, size, agent.url) or nullcontext())
            if job.before:
                interface(replace(job.before, options=job.before.options | {"out": "before"}), folder)
            run = partial(interface, job, folder)
            timing = run() if job.requests is None else agent.expecting(size * job.requests, run)()
    # The tests' client for the server asserts.
    except (BenchmarkError, AssertionError) as error:
        print(f"{folder.name}: {error}", file=sys.stderr)
        return FAILED
    return f"{timing.seconds:.1f} ({timing.cpu_seconds:.1f})"


def parse_options():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.features", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(JOBS)}; by default all")
    parser.add_argument("--through", nargs="+", choices=EVERY, default=EVERY, help="by default all")
    parser.add_argument("--times", nargs="+", type=int, default=(1, 10), help="multiples of the usual size")
    options = parser.parse_args()
    if unknown := set(options.names) - set(JOBS):
        parser.error(f"no feature is named {', '.join(sorted(unknown))}")
    return options


def main():
    options, failed = parse_options(), False
    print(f"Seconds, with those of CPU in brackets.\n\n{HEADER}", flush=True)
    with tempfile.TemporaryDirectory(prefix="turnproof-") as scratch, Interfaces(Path(scratch)) as interfaces:
        for name in dict.fromkeys(options.names or JOBS):
            job = JOBS[name]
            for size in (job.size * times for times in dict.fromkeys(options.times)):
                cells = [
                    cell(job, size, getattr(interfaces, way), Path(scratch, f"{name}-{size}-{way}"))
                    if way in job.through and way in options.through
                    else ""
                    for way in EVERY
                ]
                print("|", " | ".join([job.title, f"{size:,} {job.unit}", *cells]), "|", flush=True)
                failed |= FAILED in cells
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
