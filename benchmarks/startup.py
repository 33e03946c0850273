"""What Turnproof costs before it does anything."""

import sys
from functools import partial

from benchmarks.table import Row, duration, faster
from benchmarks.timing import TURNPROOF, side_by_side, timed

TIMES = 10


def measure(bench):
    (bench.folder / "test_nothing.py").write_text("def test_nothing():\n    pass\n")
    ours = partial(partial, timed, cwd=bench.folder)
    jobs = {
        "help": ours([TURNPROOF, "--help"]),
        "import": ours([sys.executable, "-c", "import turnproof"]),
        "api": ours([sys.executable, "-c", "from turnproof import compare_turns, replay_dialog"]),
        "no plugin": ours(_pytest(sys.executable)),
        "plugin": ours([*_pytest(sys.executable), "-p", "turnproof"]),
    }
    if peers := bench.peers:
        theirs = partial(partial, peers.timed, home=bench.folder)
        jobs |= {
            "promptfoo": theirs([peers.promptfoo, "--help"]),
            "DeepEval": theirs([peers.sim.with_name("deepeval"), "--help"]),
            "import deepeval": theirs([peers.sim, "-c", "import deepeval"]),
            "no deepeval plugin": theirs(_pytest(peers.sim)),
            "deepeval plugin": theirs([*_pytest(peers.sim), "-p", "deepeval"]),
        }
    side_by_side(jobs, 1)  # fills the caches of files and bytecode
    took = side_by_side(jobs, bench.runs)
    added = took["plugin"].seconds - took["no plugin"].seconds
    if not peers:
        yield Row("`turnproof --help`", duration(took["help"]))
        yield Row("`import turnproof`", duration(took["import"]))
        yield Row("The pytest plugin, unused", f"adds {added:.2f} s")
    else:
        for peer in ("promptfoo", "DeepEval"):
            yield faster("`turnproof --help`", took["help"], peer, took[peer], times=TIMES)
        yield faster("`import turnproof`", took["import"], "DeepEval", took["import deepeval"], times=TIMES)
        by_peer = took["deepeval plugin"].seconds - took["no deepeval plugin"].seconds
        yield Row(
            "The pytest plugin, unused",
            f"adds {added:.2f} s",
            f"DeepEval: adds {by_peer:.2f} s",
            f"{max(added, 0) / by_peer:.2f} of its time",
            f"at most {1 / TIMES:g}",
            added * TIMES <= by_peer,
        )
    yield Row("Importing the replay functions", duration(took["api"]))


def _pytest(python):
    return [python, "-m", "pytest", "-q", "--disable-plugin-autoload", "-p", "no:cacheprovider"]
