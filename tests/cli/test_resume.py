"""Runs that are interrupted, or that meet faults."""

import json
import random
import resource
import signal
import subprocess
import sys
import threading
from collections import Counter

import pytest

from tests.support.llm_server import Fault, LLMServer, echo, error, faulty, last_user
from tests.support.replays import turns_of, write_log

DIALOGS = {f"d{d}": [(f"Вопрос {d}.{t}", f"You said: Вопрос {d}.{t}") for t in range(5)] for d in range(20)}


@pytest.fixture
def arguments(tmp_path):
    gt = write_log(tmp_path / "gt.jsonl", DIALOGS)
    return lambda server: ["replay", "--gt", gt, "--agent-endpoint", server.url, "--out", tmp_path / "out"]


def verdicts(tmp_path):
    return Counter(
        t["verdict"] for t in turns_of(json.loads((tmp_path / "out/report.json").read_bytes())).values()
    )


def interrupt(server, arguments, answers, how):
    """Let a run get `answers` answers, then signal it. Gives the questions answered and the exit code."""
    answered, stalled, all_waiting = [], [], threading.Event()

    def handler(body):
        if len(answered) < answers:
            answered.append(last_user(body))
            return echo(body)
        stalled.append(body)
        if len(stalled) == 2:  # both slots have moved on, so their earlier turns are finished
            all_waiting.set()
        return Fault.STALL

    server.handler = handler
    with subprocess.Popen([sys.executable, "-m", "turnproof", *arguments, "--concurrency", "2"]) as process:
        assert all_waiting.wait(60)
        process.send_signal(how)
    return answered, process.returncode


@pytest.mark.parametrize("history", ["recorded", "live"])
def test_after_kills_resume_asks_only_for_the_rest(turnproof, arguments, tmp_path, history):
    rng, answered = random.Random(history), []
    with LLMServer() as server:
        resume = [*arguments(server), "--history", history, "--resume"]
        for how, code in ((signal.SIGKILL, -9), (signal.SIGINT, 130), (signal.SIGTERM, -15)):
            questions, ended = interrupt(server, resume, rng.randint(5, 25), how)
            answered += questions
            assert ended == code
        server.handler = lambda body: answered.append(last_user(body)) or echo(body)
        assert turnproof(*resume)[0] == 0
    assert sorted(answered) == sorted(user for turns in DIALOGS.values() for user, _ in turns)
    assert verdicts(tmp_path) == {"identical": 100}


def test_a_finished_run_is_never_served_again(turnproof, arguments):
    with LLMServer() as server:
        turnproof(*arguments(server))
        _, printed = turnproof(*arguments(server), "--resume")
    assert server.count == 200
    assert "no interrupted run" in printed


def test_resume_asks_again_for_failed_turns_and_refuses_other_settings(turnproof, arguments):
    with LLMServer(
        lambda body: Fault.SERVER_ERROR if last_user(body) == "Вопрос 3.3" else echo(body)
    ) as server:
        assert turnproof(*arguments(server), "--retries", 0)[0] == 3
        server.handler = echo
        code, printed = turnproof(*arguments(server), "--resume", "--model", "another")
        assert (code, "other inputs or settings" in printed) == (2, True)
        assert turnproof(*arguments(server), "--resume", "--varies", "id")[0] == 2
        code, printed = turnproof(*arguments(server), "--resume")
    assert (code, server.count, "kept from the interrupted run: 99" in printed) == (0, 101, True)


def test_a_run_that_a_spent_key_ends_says_that_it_can_be_resumed(turnproof, arguments):
    with LLMServer(lambda body: echo(body) if server.count < 30 else error(401, "Expired")) as server:
        code, printed = turnproof(*arguments(server))
        assert (code, "--resume" in printed) == (3, True)
        assert "--resume" not in turnproof(*arguments(server))[1]


def test_two_runs_cannot_share_a_folder(turnproof, arguments):
    asked = threading.Event()
    with LLMServer(lambda _: asked.set() or Fault.STALL) as server:
        with subprocess.Popen([sys.executable, "-m", "turnproof", *arguments(server)]) as first:
            assert asked.wait(60)
            code, printed = turnproof(*arguments(server))
            first.kill()
        assert (code, "Another run" in printed) == (2, True)


def test_a_full_disk_ends_the_run_with_a_message_and_resume_finishes_it(turnproof, arguments, tmp_path):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    with LLMServer() as server:
        command = [sys.executable, "-B", "-m", "turnproof", *arguments(server)]
        done = subprocess.run(command, preexec_fn=small_files, capture_output=True, text=True, check=False)
        assert (done.returncode, "--resume" in done.stderr, "Traceback" in done.stderr) == (3, True, False)
        before = server.count
        assert turnproof(*arguments(server), "--resume")[0] == 0
    assert server.count - before < 100
    assert verdicts(tmp_path) == {"identical": 100}


@pytest.mark.parametrize("stream", ["--stream", "--no-stream"])
def test_under_faults_each_turn_is_right_or_an_error(turnproof, arguments, tmp_path, quick_retries, stream):
    with LLMServer(faulty(echo, rate=0.3, seed=1)) as server:
        code, _ = turnproof(*arguments(server), stream, "--timeout", 1, "--retries", 1, "--concurrency", 32)
    found = verdicts(tmp_path)
    assert (code, set(found), found.total()) == (3, {"identical", "error"}, 100)


def test_a_reader_that_left_does_not_change_the_exit_code(arguments):
    with LLMServer() as server:
        command = [sys.executable, "-m", "turnproof", *arguments(server)]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            process.stdout.close()
    assert process.returncode == 0
