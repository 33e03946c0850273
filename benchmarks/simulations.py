"""100 simulations at once, beside DeepEval and LangWatch Scenario. All make the same number of requests."""

import json
from functools import partial

from benchmarks import conversations
from benchmarks.peers import HERE as PEERS
from benchmarks.scripted import Scripted
from benchmarks.table import Row, duration, faster
from benchmarks.timing import TURNPROOF, require, side_by_side, timed

COUNT = 100
LATENCY = 0.2

_SLOWER_DEEPEVAL = "DeepEval with its default HTTP client"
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
            took[_SLOWER_DEEPEVAL] = checked(peer("deepeval_job.py", "--default-client"))()
    ours, floor = took.pop("ours"), conversations.REQUESTS * LATENCY
    job = f"{COUNT} simulations of {conversations.TURNS} turns, 200 ms models"
    yield Row(
        job, duration(ours), f"the waiting alone: {floor:.2f} s", f"{ours.seconds / floor:.2f} of its time"
    )
    for name, theirs in took.items():
        yield faster("The same", ours, name, theirs, times=None if name == _SLOWER_DEEPEVAL else 8)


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
