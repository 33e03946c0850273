"""What a release wrote opens whole. write.py makes an archive for each release; never change an old one."""

import json
import re
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.released import agent
from tests.released.write import ANSWERED, INTERRUPTED, KEY, QUESTIONS, answer_at
from tests.support.app import eventually, running_server
from tests.support.llm_server import LLMServer
from tests.support.postgres import running_postgres
from turnproof import load_dialogs
from turnproof.logs import write_dialogs
from turnproof.replay.reading import read_report
from turnproof.simulate.reading import read_results

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name.removesuffix(".tar.xz"))
def kept(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path)
    return tmp_path


def assert_holds(now, then, place):
    """A later release may add fields, but must keep every value."""
    if isinstance(then, dict):
        assert then.keys() <= now.keys(), place
        for name, value in then.items():
            assert_holds(now[name], value, f"{place}.{name}")
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for index, value in enumerate(then):
            assert_holds(now[index], value, f"{place}[{index}]")
    else:
        assert now == then, place


def lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def test_no_file_names_the_machine_that_wrote_it(kept):
    files = [path for path in kept.rglob("*") if path.is_file()]
    assert [path for path in files if re.search(rb"/(tmp|home|root|work|Users)/", path.read_bytes())] == []


def test_the_starter_folder_passes_its_own_tests(kept):
    for command, said in (
        ("run_test.py --gt gt_dialogs.jsonl --agent-endpoint demo:v1", "58 identical"),
        ("-m pytest", "20 passed"),
    ):
        done = subprocess.run(
            [sys.executable, *command.split()], cwd=kept / "starter", capture_output=True, text=True
        )
        assert (done.returncode, said in done.stdout) == (0, True), done.stdout + done.stderr


def test_a_reference_keeps_its_accepted_answers(kept):
    dialogs = {dialog.id: dialog for dialog in load_dialogs(kept / "accepted.jsonl")}
    answer = dialogs["en-too-late"].turns[2].reply[-1]
    assert answer.also == ("Refunds reach your card within 30 business days.",)
    write_dialogs(kept / "again.jsonl", dialogs.values())
    assert lines(kept / "again.jsonl") == lines(kept / "accepted.jsonl")


@pytest.mark.parametrize(
    ("read", "name"), [(read_report, "replay/report.json"), (read_results, "simulate/simulations.json")]
)
def test_a_report_opens_whole(kept, read, name):
    assert_holds(read(kept / name), json.loads((kept / name).read_bytes()), name)


def test_answers_can_be_accepted_from_an_old_report(kept, turnproof):
    for options in (["en-too-late:3"], ["ru-memory:3", "--replace"]):
        assert turnproof("accept", "replay", "--turn", *options)[0] == 0
    assert_holds(lines(kept / "starter/gt_dialogs.jsonl"), lines(kept / "accepted.jsonl"), "reference")


def test_old_reports_serve_as_baselines(kept, turnproof):
    sound = "--agent-endpoint", "demo:v1"
    assert turnproof("replay", "--gt", "starter/gt_dialogs.jsonl", *sound, "--baseline", "replay")[0] == 0
    assert turnproof("simulate", "starter/suite.yaml", *sound, "--baseline", "simulate")[0] == 0


def test_a_limit_is_checked_only_against_what_an_old_report_measured(kept, turnproof):
    limited = "--agent-endpoint", "demo:v1", "--max-latency-rise", 100_000, "--baseline"
    assert turnproof("replay", "--gt", "starter/gt_dialogs.jsonl", *limited, "replay")[0] == 0
    code, printed = turnproof("simulate", "starter/suite.yaml", *limited, "simulate")
    assert (code, "Latency cannot be compared" in printed) == (3, True)


@pytest.mark.parametrize("arguments", INTERRUPTED.values(), ids=INTERRUPTED)
def test_an_interrupted_run_asks_only_for_the_rest(kept, turnproof, arguments):
    agent.asked.clear()
    once = ("--samples", 1) if arguments[0] == "record" else ()
    code, printed = turnproof(*arguments, *once, "--resume")
    assert (code, len(agent.asked)) == (0, len(QUESTIONS) - ANSWERED), printed


def check_audit(app):
    """Dialogs that a release stored are found by word forms, and known when their log is uploaded again."""
    hits = app.get("dialogs", q="заказами", source="import")["items"]
    assert hits
    assert all(hit["snippet"] for hit in hits)
    stored = app.get(f"dialogs/{hits[0]['id']}")
    log = json.dumps({name: stored[name] for name in ("dialog_id", "messages")})
    assert app.call("POST", "dialogs/import", content=log)["known"] == 1


def check_server(folder, *arguments):
    with LLMServer() as proxy:
        env = {"http_proxy": proxy.origin, "no_proxy": ""}
        with running_server(folder, *arguments, env=env) as app:
            answers = json.loads((folder / "answers.json").read_bytes())
            for listed in answers["agents"]["items"]:
                # On PostgreSQL, 0.1.0 gave these in whatever order the query's plan had.
                listed["simulations"].sort(key=lambda simulation: simulation["name"])
            # A worker counts while it reports, which a busy machine may delay.
            settings = eventually(lambda: (found := app.get("settings"))["workers"] and found)
            assert_holds(settings, answers.pop("settings"), "settings")
            for path, answer in answers.items():
                assert_holds(answer_at(app, path), answer, path)
            releases = app.get("agents/demo-shop/history")["items"]
            statuses = [[run["status"] for run in release["runs"]] for release in releases]
            assert statuses == [["failed", "regression"], ["passed"], ["failed"], ["passed", "unchanged"]]
            assert app.call("POST", "agents/demo-shop/history", {"report": app.get("replays/1/report")})["id"]
            assert "en-too-late" in app.api.get("/api/replays/2/report/summary.md").text
            chat = app.call("POST", "agents/keyed/chat", {"message": "Привет"})
            assert chat["messages"][-1]["content"] == "You said: Привет"
            assert {token["role"] for token in app.get("tokens")["items"] if token["write"]} == {"admin"}
            author = app.client(app.call("POST", "tokens", {"name": "Author", "write": True})["token"])
            assert author.put("/api/agents/copy", json=app.get("agents/keyed")["suite"]).status_code == 200
            assert app.get("dialogs", q="you said привет")["total"] == 1
            check_audit(app)
            assert "Traceback" not in app.log
    assert [seen.headers["Authorization"] for seen in proxy.seen] == [f"Bearer {KEY}"]


def test_a_sqlite_database_is_upgraded_whole(kept):
    check_server(kept / "sqlite")


@pytest.mark.postgres
def test_a_postgres_database_is_upgraded_whole(kept):
    with running_postgres() as postgres:
        url = postgres.new_database()
        postgres.client("psql", url, "--quiet", "--set=ON_ERROR_STOP=1", "--file", kept / "postgres/dump.sql")
        check_server(kept / "postgres", "--database", url)
