"""100 simulations at once, beside DeepEval and LangWatch Scenario. All make the same number of requests."""

import json
from functools import partial

from benchmarks import conversations
from benchmarks.peers import HERE as PEERS
from benchmarks.scripted import Scripted
from benchmarks.table import Row, duration
from benchmarks.timing import TURNPROOF, require, side_by_side, timed

COUNT = 100
LATENCY = 0.2
#: A conversation is so many requests in a row, so no tool can take less.
WAITING = conversations.REQUESTS * LATENCY

_ORDERS = conversations.orders(COUNT)
_VERDICTS = [conversations.should_pass(order) for order in _ORDERS]


def simulate(suite, *options, **how):
    """`turnproof simulate`, with its reports in a folder that is named after the suite."""
    return timed([TURNPROOF, "simulate", suite, "--out", suite.with_suffix(""), *options], **how)


def reported_runs(suite):
    results = json.loads((suite.with_suffix("") / "simulations.json").read_bytes())
    return [run for simulation in results["simulations"] for run in simulation["runs"]]


def measure(bench):
    with Scripted(conversations.models, LATENCY) as models:
        checked = partial(models.expecting, COUNT * conversations.REQUESTS)
        suite = conversations.write_suite(bench.folder / "suite.json", models.url, COUNT)
        jobs = {"ours": checked(partial(_ours, suite))}
        peer = partial(partial, _peer, bench, models.url)
        if bench.peers:
            jobs["DeepEval"] = checked(peer("deepeval_job.py"))
        took = side_by_side(jobs, bench.runs)
        if bench.peers:
            took["LangWatch Scenario"] = checked(peer("scenario_job.py"))()
            slower = checked(peer("deepeval_job.py", "--default-client"))
            took["DeepEval with its default HTTP client"] = slower()
    added = {name: timing.seconds - WAITING for name, timing in took.items()}
    job = f"{COUNT} simulations of {conversations.TURNS} turns, 200 ms models"
    ours = added.pop("ours")
    yield Row(job, duration(took["ours"]), f"the waiting alone: {WAITING:.2f} s", f"adds {ours:.2f} s")
    for name, theirs in added.items():
        beside = f"{name}: adds {theirs:.2f} s", f"{ours / theirs:.2f} of what it adds"
        yield Row("The same, beyond the waiting", f"adds {ours:.2f} s", *beside)


def _ours(suite):
    timing = simulate(suite, "--concurrency", COUNT, codes=(1,))
    outcomes = [run["outcome"] for run in reported_runs(suite)]
    require(outcomes == ["passed" if met else "failed" for met in _VERDICTS], f"Wrong outcomes: {outcomes}")
    return timing


def _peer(bench, url, script, *options):
    goals = [conversations.goal(order) for order in _ORDERS]
    job = {"url": url, "goals": goals, "turns": conversations.TURNS, "success": conversations.SUCCESS}
    (bench.folder / "job.json").write_text(json.dumps(job))
    timing = bench.peers.timed([bench.peers.sim, PEERS / script, *options], bench.folder)
    verdicts = bench.folder / "verdicts.json"
    require(json.loads(verdicts.read_bytes()) == _VERDICTS, f"{script} gave wrong verdicts.")
    verdicts.unlink()
    return timing
