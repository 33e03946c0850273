"""A failing server, kills, a full disk and a shared cache. Every result must be right or an error."""

import random
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks import conversations, corpus
from benchmarks.replay import CONCURRENCY, replay, reported_turns
from benchmarks.scripted import Scripted, changed_answers, same_answers
from benchmarks.simulations import reported_runs, simulate
from benchmarks.table import Row
from benchmarks.timing import require
from tests.support.llm_server import Fault, faulty
from turnproof.logs import read_dialogs

TURNS = 10_000
CONVERSATIONS = 500
KILLS = 5
#: The share of turns that the agent always gets wrong. None of them may pass.
WRONG = 0.01

_FAULTS = (
    Fault.RESET,
    Fault.STALL,
    Fault.HALF_STREAM,
    Fault.INVALID_JSON,
    Fault.HTML_PAGE,
    Fault.ERROR_IN_200,
    Fault.RATE_LIMIT,
    Fault.ENDLESS_BODY,
)
_STORM_EVERY, _STORM_SECONDS = 2500, 1
_TIMEOUT = ("--timeout", 2)


def measure(bench):
    for kills in (0, KILLS):
        yield _replay_under_faults(bench.folder, kills)
        yield _simulate_under_faults(bench.folder, kills)
    yield _full_disk(bench.folder)
    yield _shared_cache(bench.folder)


def _unreliable(handler):
    """A fifth of the requests meet a fault, and now and then all of them get 429 for a while."""
    handler, count, storm_ends = faulty(handler, rate=0.2, faults=_FAULTS), 0, 0

    def stormy(body):
        nonlocal count, storm_ends
        if time.monotonic() < storm_ends:
            return Fault.RATE_LIMIT
        count += 1
        if count % _STORM_EVERY == 0:
            storm_ends = time.monotonic() + _STORM_SECONDS
        return handler(body)

    return stormy


def _with_kills(run, server, answers, kills):
    """Kill `run` at random points of its progress, resuming each time. Returns the seconds of all parts."""
    seconds = 0
    for point in sorted(random.Random(0).sample(range(answers * 9 // 10), kills)):
        part = run(*["--resume"] * bool(seconds), codes=(), kill_when=lambda due=point: server.answers >= due)
        seconds += part.seconds
    return seconds + run(*["--resume"] * bool(kills), codes=(1,)).seconds


def _replay_under_faults(folder, kills):
    log = corpus.write_log(folder / f"turns-{kills}.jsonl", corpus.questions(TURNS))
    with Scripted(_unreliable(changed_answers(wrong=WRONG))) as agent:
        streamed = ["--stream"] * bool(kills)
        seconds = _with_kills(partial(replay, log, agent, *_TIMEOUT, *streamed), agent, TURNS, kills)
    tally = _check_turns(log, TURNS, WRONG)
    # A wrong answer is asked for twice more.
    again = agent.answers - tally["right"] - 2 * sum(t["verdict"] == "degraded" for t in reported_turns(log))
    return _row(f"{TURNS:,} turns", kills, seconds, agent, tally, again, kills * CONCURRENCY)


def _check_turns(log, count, wrong):
    asked = [text for dialog in corpus.questions(count) for text in dialog]
    turns = reported_turns(log)
    require([turn["user"] for turn in turns] == asked, "Turns were lost, doubled or moved.")
    tally = Counter()
    for turn in turns:
        is_wrong = corpus.is_among(turn["user"], wrong)
        right = corpus.answer(turn["user"], wrong=is_wrong), "degraded" if is_wrong else "identical"
        if turn["verdict"] == "error" and turn["error"]:
            tally["error"] += 1
        else:
            tally["right" if (turn["actual"], turn["verdict"]) == right else "wrong"] += 1
    return tally


def _simulate_under_faults(folder, kills):
    with Scripted(_unreliable(conversations.models)) as models:
        suite = conversations.write_suite(folder / f"suite-{kills}.json", models.url, CONVERSATIONS)
        run = partial(simulate, suite, *_TIMEOUT, "--concurrency", CONCURRENCY)
        seconds = _with_kills(run, models, CONVERSATIONS * conversations.REQUESTS, kills)
    runs, dialogs = reported_runs(suite), read_dialogs(suite.with_suffix("") / "dialogs.jsonl")
    orders = conversations.orders(CONVERSATIONS)
    require(
        [run["dialog_id"] for run in runs] == [f"order-{n}-1" for n in orders], "Runs were lost or doubled."
    )
    said = {dialog.id: [message.content for message in dialog.messages] for dialog in dialogs}
    tally = Counter()
    for order, run in zip(orders, runs, strict=True):
        right = conversations.transcript(order), "passed" if conversations.should_pass(order) else "failed"
        if run["outcome"] == "error":
            tally["error"] += 1
        else:
            tally["right" if (said[run["dialog_id"]], run["outcome"]) == right else "wrong"] += 1
    # A conversation that a kill cuts short starts again. Up to twice the concurrency are under way.
    again = models.answers // conversations.REQUESTS - CONVERSATIONS
    return _row(
        f"{CONVERSATIONS} conversations", kills, seconds, models, tally, again, kills * 2 * CONCURRENCY
    )


def _row(job, kills, seconds, server, tally, again, in_flight):
    result = f"{tally['right']:,} right, {tally['error']} errors, {tally['wrong']} wrong"
    return Row(
        f"{job} under faults" + (f", killed {kills} times" if kills else ""),
        f"{seconds:.1f} s",
        f"{server.requests - server.answers:,} of {server.requests:,} requests failed",
        result + (f"; {max(again, 0)} asked again" if kills else ""),
        "none wrong" + (f"; at most {in_flight} asked again" if kills else ""),
        not tally["wrong"] and (not kills or again <= in_flight),
    )


def _full_disk(folder):
    """The disk fills while answers arrive, then while the reports are written, and then has room."""
    log = corpus.write_log(folder / "disk.jsonl", corpus.questions(2000))
    disk = log.with_suffix("")
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", disk], check=True)
    try:
        with Scripted(same_answers) as agent:
            for size, codes in (("1m", (2, 3)), ("8m", (2, 3)), ("64m", (0,))):
                subprocess.run(["mount", "-o", f"remount,size={size}", disk], check=True)
                output = replay(log, agent, "--resume", codes=codes).output
                require("Traceback" not in output, output)
        tally = _check_turns(log, 2000, wrong=0)
    finally:
        subprocess.run(["umount", disk], check=True)
    again, most = agent.answers - 2000, 2 * CONCURRENCY
    result = f"{tally['right']:,} right; {again} asked again"
    target = f"all right; at most {most} asked again", tally["right"] == 2000 and again <= most
    return Row("2,000 turns, a disk that fills twice", "", "", result, *target)


def _shared_cache(folder):
    logs = [corpus.write_log(folder / f"twin-{n}.jsonl", corpus.questions(100)) for n in (1, 2)]
    with Scripted(changed_answers(reworded=0.3, wrong=0.1)) as agent, ThreadPoolExecutor() as pool:
        list(pool.map(lambda log: replay(log, agent, codes=(1,)), logs))
    first, second = ([turn | {"latency_ms": None} for turn in reported_turns(log)] for log in logs)
    result = "equal results" if first == second else "different results"
    return Row("Two runs at once on one score cache", "", "", result, "equal", first == second)
