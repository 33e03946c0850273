"""No job or suite takes the server down. Each server here runs under a cap on memory and processor time."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
import sqlalchemy as sa

from tests.suite.test_sizes import OVERSIZED, aliases
from tests.support.app import eventually, exchange, running_server, scripted_suite
from tests.support.limits import bound_by_permissions, capped
from turnproof.server.store.database import Database, embedded_url
from turnproof.server.store.tables import VersionRow

UNRULY = "python:tests.server.unruly"
ALLOWED = [word for name in ("freeze", "crash", "block") for word in ("--allow-python", f"{UNRULY}:{name}")]
capped_server = partial(running_server, preexec_fn=capped)


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    with capped_server(tmp_path_factory.mktemp("server"), *ALLOWED) as app:
        yield app


@pytest.fixture
def app(shared_server):
    """For the tests that end no process. Each starts without the agent `shop`."""
    shared_server.api.delete("/api/agents/shop")
    return shared_server


def start_replay(app, question, answer, **options):
    ids = app.call("POST", "dialogs", {"dialogs": [exchange(question, answer)]})["ids"]
    reference = app.call("POST", "references", {"name": "one", "dialogs": ids})["id"]
    return app.call("POST", "replays", {"agent": "shop", "reference": reference, **options})["id"]


def on_workflows(app, database, statement):
    store = Database(database or embedded_url(app.data))
    with store.write() as session:
        result = session.execute(sa.text(statement.format("dbos." * bool(database) + "workflow_status")))
        rows = result.scalars().all()
    store.engine.dispose()
    return sorted(rows)


def test_the_api_answers_while_a_job_is_frozen_and_after_a_restart(tmp_path):
    frozen = tmp_path / "frozen"
    for restarted in (False, True):
        with capped_server(tmp_path, *ALLOWED) as app:
            if not restarted:
                app.call("PUT", "agents/shop", scripted_suite(f"{UNRULY}:freeze", script=[str(tmp_path)]))
            eventually(frozen.exists)
            assert app.get("agents/shop")["status"] == "running"
            if restarted:
                assert app.settled("shop")["status"] == "passed"
                assert "Starting another" in app.log
            frozen.unlink()


def test_a_replay_that_ends_its_process_each_time_is_given_up(tmp_path):
    (crashes := tmp_path / "crashes").mkdir()
    with capped_server(tmp_path, *ALLOWED) as app:
        app.call("PUT", "agents/shop", {"agent": {"endpoint": f"{UNRULY}:crash"}})
        replay = start_replay(app, str(crashes), "Hello")
        eventually(lambda: len(list(crashes.iterdir())) > 1)
        on_workflows(app, None, "UPDATE {} SET recovery_attempts = 25 RETURNING name")
        assert "interrupted 25 times" in app.replayed(replay)["error"]
        app.call("PUT", "agents/other", scripted_suite("demo:v1", says="e"))
        assert app.settled("other")["status"] == "passed"


def test_a_chat_that_blocks_holds_up_no_other_call(app, tmp_path):
    with ThreadPoolExecutor() as pool:
        app.call("PUT", "agents/shop", {"agent": {"endpoint": f"{UNRULY}:block"}})
        chat = pool.submit(app.call, "POST", "agents/shop/chat", {"message": str(flag := tmp_path / "flag")})
        eventually(flag.exists)
        assert app.get("agents/shop")["version"] == 1
        flag.unlink()
        assert chat.result()["messages"][-1]["content"] == "Done"


def test_a_pattern_that_backtracks_ends_its_simulation_as_no_pass(app, llm):
    app.call("PUT", "agents/shop", scripted_suite(llm.url, script=["a" * 80 + "!"], says="(a|aa)+$"))
    agent = app.settled("shop")
    assert (agent["status"], "takes too long" in agent["simulations"][0]["reason"]) == ("incomplete", True)


def test_a_suite_that_would_fill_the_memory_is_refused(app):
    for write, said in (*OVERSIZED, (partial(aliases, 10), "larger than 5 MB")):
        refused = app.api.post("/api/agents/shop/import", content=write())
        assert (refused.is_client_error, said in refused.text) == (True, True)
    assert app.get("agents")["items"] == []


@pytest.mark.parametrize("on", ["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def test_finished_workflows_are_pruned_and_their_results_stay(tmp_path, llm, gate, on, request):
    database = request.getfixturevalue("postgres").new_database() if on == "postgres" else None
    gate.holds = lambda body: body["messages"][-1]["content"] == "Wait"
    with capped_server(tmp_path, *(("--database", database) if database else ())) as app:
        workflows = partial(on_workflows, app, database)
        for name, word in (("shop", "Hello"), ("cancelled", "Wait"), ("waiting", "Wait")):
            app.call("PUT", f"agents/{name}", scripted_suite(llm.url, script=[word]))
        app.call("POST", "agents/cancelled/cancel")
        eventually(lambda: workflows("SELECT status FROM {}") == ["CANCELLED", "PENDING", "SUCCESS"])
        hour_ago = "created_at = created_at - 3600000, completed_at = completed_at - 3600000"
        workflows(f"UPDATE {{}} SET {hour_ago} RETURNING name")
        eventually(lambda: workflows("SELECT status FROM {}") == ["PENDING"])
        gate.opened.set()
        assert [app.settled(name)["status"] for name in ("shop", "waiting")] == ["passed", "passed"]


@pytest.mark.parametrize("used", [False, True])
def test_a_read_only_data_folder_is_named(tmp_path, used):
    (data := tmp_path / "data").mkdir()
    if used:
        with capped_server(tmp_path):
            pass
    for path in (*data.iterdir(), data):
        path.chmod(0o500)
    command = [sys.executable, "-m", "turnproof", "serve", "--port", "0", "--data", data]
    done = subprocess.run(
        command, preexec_fn=bound_by_permissions, capture_output=True, text=True, timeout=120
    )
    assert (done.returncode, f"Cannot use the data folder {data}" in done.stderr) == (2, True), done.stderr


@pytest.mark.postgres
def test_with_postgres_and_a_secret_in_the_environment_no_folder_is_needed(tmp_path, postgres):
    env = {"TURNPROOF_SECRET_KEY": "s" * 32}
    with capped_server(tmp_path, "--database", postgres.new_database(), env=env) as app:
        app.call("PUT", "agents/shop", scripted_suite("demo:v1", says="e", api_key="key"))
        assert (app.settled("shop")["status"], app.data.exists()) == ("passed", False)


@pytest.mark.parametrize(
    ("agent", "says", "cause"),
    [
        ({"instructions": "{{a}}" * 5000, "arguments": {"a": "x" * 900_000}}, "e", "instructions pass"),
        ({}, "e|a{200000}", "repeats"),
    ],
    ids=["prompt", "pattern"],
)
def test_a_suite_stored_before_its_limit_opens_and_is_not_run(app, agent, says, cause):
    saved = app.call("PUT", "agents/shop", sound := scripted_suite("demo:v1", says="e"))["suite"]
    app.settled("shop")
    saved["agent"] |= agent
    saved["simulations"][0]["checks"] = [{"says": says}]
    store = Database(embedded_url(app.data))
    with store.write() as session:
        session.execute(sa.update(VersionRow).values(suite=saved))
    store.engine.dispose()

    assert app.get("agents/shop")["suite"] == saved
    assert says in app.api.get("/api/agents/shop/export").text
    review = {"simulation": {"name": "new", "goal": "Ask"}}
    for path, body in (
        ("chat", {"message": "Hi"}),
        ("goal-review", review),
        ("versions/1/restore", None),
    ):
        refusal = app.api.post(f"/api/agents/shop/{path}", json=body)
        assert (refusal.status_code, cause in refusal.text) == (422, True), path
    app.call("POST", "agents/shop/run")
    assert cause in json.dumps(app.settled("shop")["simulations"])

    app.call("PUT", "agents/shop", sound)
    assert app.settled("shop")["status"] == "passed"
    assert app.get("agents/shop/versions/2")["version"] == 2
    assert "Traceback" not in app.log
