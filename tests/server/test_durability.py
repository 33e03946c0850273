"""Real processes, killed at moments that the agent's stand-in pins down."""

import shutil
import signal
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import pytest

import turnproof
from tests.support.app import eventually, exchange, running_server, running_worker, scripted_suite
from tests.support.llm_server import last_user
from tests.support.postgres import running_postgres

SCRIPT = ("one", "two", "three")


def stateful_suite(llm, repeats):
    return scripted_suite(llm.url, repeats=repeats, script=SCRIPT, keeps_history=True)


def next_release(folder):
    """A copy of the package whose workflows have other source, which is what DBOS goes by unless told."""
    package = shutil.copytree(Path(turnproof.__file__).parent, folder / "turnproof")
    (package / "version.py").write_text('__version__ = "99.0"\n')
    worker = package / "server" / "jobs" / "worker.py"
    source = worker.read_text()
    assert "await step(id_)" in source
    worker.write_text(source.replace("await step(id_)", "await step(int(id_))"))
    return str(folder)


def assert_each_repeat_once(app, llm, repeats, interrupted):
    agent = app.settled("shop")
    assert (agent["status"], agent["passed"], agent["repeats"]) == ("passed", repeats, repeats)
    stored = app.get("dialogs", agent="shop", source="simulation", limit=1000)["items"]
    assert sorted(item["dialog_id"] for item in stored) == sorted(f"talk-{n + 1}" for n in range(repeats))
    assert {item["turns"] for item in stored} == {len(SCRIPT)}
    everything = app.get("dialogs", agent="shop", source="simulation", interrupted=True)
    assert everything["total"] == repeats + interrupted

    turns = Counter(
        (body["conversation_id"], last_user(body)) for body in llm.requests if "conversation_id" in body
    )
    assert set(turns.values()) == {1}, "the agent got a turn twice"
    assert sum(text == "one" for _, text in turns) == repeats + interrupted


def test_a_killed_server_finishes_its_runs_and_replays_after_an_upgrade(tmp_path, llm, gate):
    gate.holds = lambda body: llm.count > 20 and last_user(body) == "two"
    with running_server(tmp_path, "--concurrency", 4) as app:
        app.call("PUT", "agents/shop", stateful_suite(llm, 16))
        ids = app.call("POST", "dialogs", {"dialogs": [exchange("Hi", "You said: Hi")]})["ids"]
        reference = app.call("POST", "references", {"name": "hi", "dialogs": ids})["id"]
        replay = app.call("POST", "replays", {"agent": "shop", "reference": reference})["id"]
        eventually(lambda: len(gate.waiting) == 4)
        assert 0 < app.get("agents/shop")["passed"] < 16
    gate.opened.set()
    with running_server(tmp_path, env={"PYTHONPATH": next_release(tmp_path / "release")}) as app:
        assert app.get("session")["version"] == "99.0"
        assert app.replayed(replay)["conclusion"] == "unchanged"
        assert_each_repeat_once(app, llm, 16, interrupted=4)


def test_a_stopped_server_leaves_its_conversations_for_the_next(tmp_path, llm, gate):
    with running_server(tmp_path) as app:
        app.call("PUT", "agents/shop", stateful_suite(llm, 3))
        eventually(lambda: len(gate.waiting) == 3)
        app.process.terminate()
        assert app.process.wait(60) == 0
        assert "Traceback" not in app.log
    gate.opened.set()
    with running_server(tmp_path) as app:
        assert_each_repeat_once(app, llm, 3, interrupted=3)


@pytest.fixture
def fleet(tmp_path, postgres):
    """A server and two workers."""
    database = postgres.new_database()
    with ExitStack() as stack:
        app = stack.enter_context(running_server(tmp_path, "--database", database))
        yield app, [stack.enter_context(running_worker(tmp_path, database)) for _ in range(2)]


@pytest.mark.postgres
def test_workers_share_the_limits_and_take_over_from_a_killed_and_a_frozen_one(fleet, llm, gate):
    app, (killed, frozen) = fleet
    assert app.call("PUT", "settings", {"concurrency": 5, "worker_concurrency": 2})["workers"] == 3
    gate.holds = lambda body: last_user(body) == "two"
    app.call("PUT", "agents/shop", stateful_suite(llm, 12))
    eventually(lambda: len(gate.waiting) == 5)

    killed.kill()
    frozen.process.send_signal(signal.SIGSTOP)
    gate.opened.set()
    assert app.settled("shop")["passed"] == 12
    assert llm.most_in_flight == 5
    interrupted = app.get("dialogs", interrupted=True)["total"] - 12
    assert interrupted in (3, 4)

    # It wakes with answers in hand for conversations that others have since finished.
    frozen.process.send_signal(signal.SIGCONT)
    eventually(lambda: app.get("settings")["workers"] == 2)
    assert_each_repeat_once(app, llm, 12, interrupted)

    app.call("PUT", "settings", {"rate_limit": 3})
    app.call("POST", "agents/shop/run")
    eventually(lambda: app.get("agents/shop")["passed"] == 3)
    time.sleep(1)
    assert app.get("agents/shop")["finished"] == 3


@pytest.mark.postgres
def test_a_run_outlives_a_restart_of_the_database(tmp_path, llm, gate):
    with running_postgres() as cluster, running_server(tmp_path, "--database", cluster.new_database()) as app:
        app.call("PUT", "agents/shop", stateful_suite(llm, 2))
        eventually(lambda: len(gate.waiting) == 2)
        cluster.stop()
        gate.opened.set()
        eventually(lambda: "Could not report" in app.log)
        assert app.api.get("/api/agents").status_code == 503
        cluster.start()
        assert_each_repeat_once(app, llm, 2, interrupted=2)


@pytest.mark.postgres
def test_a_worker_that_cannot_read_the_keys_does_not_start(tmp_path, postgres_app, name):
    postgres_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": "demo:v1", "api_key": "secret"}})
    with (
        pytest.raises(AssertionError, match="TURNPROOF_SECRET_KEY"),
        running_worker(tmp_path, postgres_app.database),
    ):
        pass
