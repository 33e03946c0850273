"""1,000 turns through each interface, beside promptfoo and beside a loop that only sends them."""

import json
import re
import statistics
import sys
from functools import partial

from benchmarks import corpus
from benchmarks.peers import HERE as PEERS
from benchmarks.scripted import Scripted, changed_answers, same_answers
from benchmarks.table import Row, close_to, duration, faster
from benchmarks.timing import TURNPROOF, require, side_by_side, timed

TURNS = 1000
CONCURRENCY = 64
LATENCY = 0.2

_THROUGH_THE_API = f"""
import sys, turnproof
report = turnproof.replay_log(sys.argv[1], sys.argv[2], concurrency={CONCURRENCY})
assert report["conclusion"] == "unchanged"
"""
_PARAMETRIZED_TEST = """
import pytest
from turnproof import compare_turns, extract_expected, load_dialogs, replay_dialog

@pytest.mark.parametrize("dialog", load_dialogs("gt.jsonl"))
def test_single_dialog(dialog):
    metrics = compare_turns(extract_expected(dialog), replay_dialog(dialog))
    assert metrics["degraded_turns"] == 0
    assert metrics["avg_semantic_similarity"] > 0.85
"""


def replay(log, agent, *options, concurrency=CONCURRENCY, **how):
    """`turnproof replay`, with its reports in a folder that is named after the log."""
    command = [TURNPROOF, "replay", "--gt", log, "--agent-endpoint", agent.url, "--out", log.with_suffix("")]
    return timed([*command, "--concurrency", concurrency, *options], **how)


def reported_turns(log):
    report = json.loads((log.with_suffix("") / "report.json").read_bytes())
    return [turn for dialog in report["dialogs"] for turn in dialog["turns"]]


def measure(bench):
    log = corpus.write_log(bench.folder / "gt.jsonl", corpus.questions(TURNS))
    yield from _instant_agent(bench, log)
    yield from _slow_agent(bench, log)
    yield _latency_while_scoring(log)


def _instant_agent(bench, log):
    job = f"Replay {TURNS:,} unchanged turns, instant agent"
    with Scripted(same_answers) as agent:
        jobs = {"ours": agent.expecting(TURNS, partial(replay, log, agent))}
        if bench.peers:
            jobs["promptfoo"] = agent.expecting(TURNS, _promptfoo(bench, agent))
        side_by_side(jobs, 1)  # fills the caches of files and bytecode
        ours, *peer = side_by_side(jobs, bench.runs).values()
    if not peer:
        yield Row(job, f"{duration(ours)}, {ours.megabytes:.0f} MB")
        return
    yield faster(job, ours, "promptfoo", peer[0], times=5)
    share = ours.megabytes / peer[0].megabytes
    sizes = f"{ours.megabytes:.0f} MB", f"promptfoo: {peer[0].megabytes:.0f} MB"
    yield Row("The same, peak memory", *sizes, f"{share:.2f} of its memory", "at most 0.33", share <= 1 / 3)


def _slow_agent(bench, log):
    (bench.folder / "test_dialogs.py").write_text(_PARAMETRIZED_TEST)
    python = partial(partial, timed, cwd=bench.folder)
    with Scripted(same_answers, LATENCY) as agent:
        pytest = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload", "-p", "turnproof"]
        pytest += [f"--agent-endpoint={agent.url}", f"--turnproof=concurrency={CONCURRENCY}"]
        jobs = {
            "floor": python([sys.executable, PEERS / "bare_loop.py", log, agent.url, CONCURRENCY]),
            "command": partial(replay, log, agent),
            "the Python API": python([sys.executable, "-c", _THROUGH_THE_API, log, agent.url]),
            "pytest, a collected log": python([*pytest, log]),
            "pytest, a parametrized test": python([*pytest, "test_dialogs.py"]),
        }
        took = side_by_side({name: agent.expecting(TURNS, job) for name, job in jobs.items()}, bench.runs)
    floor = "a bare aiohttp loop", took.pop("floor")
    yield close_to(
        f"Replay {TURNS:,} unchanged turns, 200 ms agent", took.pop("command"), *floor, at_most=1.25
    )
    for interface, timing in took.items():
        yield close_to(f"The same through {interface}", timing, *floor)


def _latency_while_scoring(log):
    """At a concurrency that keeps requests going while the models load and work."""
    latencies = []
    for handler in (same_answers, changed_answers(reworded=0.2)):
        with Scripted(handler, LATENCY) as agent:
            replay(log, agent, "--confirm", 0, concurrency=16, codes=(0, 1))
        percentiles = statistics.quantiles((turn["latency_ms"] for turn in reported_turns(log)), n=100)
        latencies.append((percentiles[49], percentiles[94]))
    idle, busy = latencies
    texts = [f"median {median:.0f} ms, 95th percentile {high:.0f} ms" for median, high in latencies]
    job = "Reported latency of a 200 ms agent while a fifth of its answers are scored"
    ratio = busy[1] / idle[1]
    return Row(job, texts[1], f"none scored: {texts[0]}", f"{ratio:.2f} of it", "at most 1.05", ratio <= 1.05)


def _promptfoo(bench, agent):
    """A test for each turn, with the same history and an `equals` assertion."""
    tests = []
    for asked in corpus.questions(TURNS):
        messages = list(corpus.messages(asked))
        for end in range(1, len(messages), 2):
            check = {"type": "equals", "value": messages[end]["content"]}
            tests.append(
                {"vars": {"history": json.dumps(messages[:end], ensure_ascii=False)}, "assert": [check]}
            )
    provider = {"id": "openai:chat:agent", "config": {"apiBaseUrl": agent.url, "apiKey": "none"}}
    config = bench.folder / "promptfoo.json"
    config.write_text(json.dumps({"prompts": ["{{history}}"], "providers": [provider], "tests": tests}))
    command = [bench.peers.promptfoo, "eval", "--config", config, "--max-concurrency", CONCURRENCY]
    command += ["--no-write", "--no-table", "--no-cache", "--no-progress-bar", "--no-share"]

    def run():
        timing = bench.peers.timed(command, bench.folder)
        require(re.search(f"{TURNS:,} passed", timing.output), f"promptfoo did not pass:\n{timing.output}")
        return timing

    return run
