import json
import os
import subprocess
import sys

import pytest

from tests.support.llm_server import Fault, LLMServer, error, unused_url
from tests.support.replays import SHOP, WORSE, read_rows, rows, shop_agent, write_log, write_rows

FILES = {"report.json", "report.html", "turns.csv", "junit.xml", "summary.md", "test_dialogs.jsonl"}


@pytest.fixture
def gt(tmp_path):
    return write_log(tmp_path / "gt.jsonl")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "turnproof-report/replay"


def test_a_regression_exits_1_with_its_reason_and_every_report(turnproof, gt, out):
    with LLMServer(shop_agent(WORSE)) as server:
        code, printed = turnproof("replay", "--gt", gt, "--agent-endpoint", server.url)
    assert code == 1
    assert all(part in printed for part in ("Regression", "ru, turn 2", "900", "report.html"))
    assert {path.name for path in out.iterdir()} == FILES
    answer = read_rows(out / "test_dialogs.jsonl")[3]
    assert (answer["turn_id"], answer["content"], answer["output_tokens"]) == (2, *WORSE.values(), 5)


def test_a_failed_turn_exits_3_and_is_logged(turnproof, gt, out, quick_retries):
    with LLMServer(shop_agent(dict.fromkeys(WORSE, Fault.HTML_PAGE))) as server:
        code, _ = turnproof("replay", "--gt", gt, "--agent-endpoint", server.url, "--retries", 1)
    assert code == 3
    log = (out / "failures.log").read_text().splitlines()
    assert ["turnproof-ru-" in line and "502" in line for line in log] == [True, True]


def test_a_run_that_ends_early_leaves_no_earlier_report_to_be_taken_for_its_own(
    turnproof, gt, out, quick_retries
):
    with LLMServer(shop_agent()) as server:
        assert turnproof("replay", "--gt", gt, "--agent-endpoint", server.url)[0] == 0
    code, printed = turnproof("replay", "--gt", gt, "--agent-endpoint", unused_url())
    assert (code, printed.count("Error:")) == (3, 1)
    assert not FILES & {path.name for path in out.iterdir()}


def test_a_table_that_someone_labelled_is_kept(turnproof, gt, out):
    with LLMServer(shop_agent()) as server:
        for _ in range(2):
            turnproof("replay", "--gt", gt, "--agent-endpoint", server.url)
        assert not list(out.glob("turns-edited-*"))
        (out / "turns.csv").write_text("my labels")
        os.utime(out / "turns.csv", (2**32, 2**32))
        turnproof("replay", "--gt", gt, "--agent-endpoint", server.url)
    assert [path.read_text() for path in out.glob("turns-edited-*")] == ["my labels"]


@pytest.mark.parametrize("status", [200, 401, 500])
def test_the_key_reaches_the_agent_and_no_file(turnproof, gt, out, monkeypatch, quick_retries, status):
    key = "sk-0123456789abcdefghij"
    monkeypatch.setenv("SHOP_KEY", key)
    with LLMServer(shop_agent() if status == 200 else lambda _: error(status, f"Bad key {key}")) as server:
        _, printed = turnproof(
            "replay", "--gt", gt, "--agent-endpoint", server.url, "--api-key-env", "SHOP_KEY"
        )
    assert server.seen[0].headers["Authorization"] == f"Bearer {key}"
    assert key not in printed
    assert not [path.name for path in out.iterdir() if key.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([], "empty"),
        ([*rows()[:2], {**rows()[2], "role": "narrator"}], "line 3"),
        (rows()[:2] * 2, "line 3"),
        (rows()[:1], "Nothing to test"),
    ],
)
def test_bad_input_exits_2_before_any_request(turnproof, tmp_path, lines, cause):
    with LLMServer() as server:
        gt = write_rows(tmp_path / "gt.jsonl", lines)
        code, printed = turnproof("replay", "--gt", gt, "--agent-endpoint", server.url)
    assert (code, server.count) == (2, 0)
    assert "gt.jsonl" in printed
    assert cause in printed


def test_an_input_is_never_overwritten(turnproof, out):
    out.mkdir(parents=True)
    gt = write_log(out / "test_dialogs.jsonl")
    code, printed = turnproof("replay", "--gt", gt, "--agent-endpoint", "demo:v1")
    assert (code, read_rows(gt)) == (2, rows())
    assert "--out" in printed


def test_a_folder_that_cannot_be_made_is_bad_input(turnproof, gt):
    code, printed = turnproof("replay", "--gt", gt, "--agent-endpoint", "demo:v1", "--out", gt / "reports")
    assert (code, "Not a directory" in printed) == (2, True)


def test_a_crash_does_not_read_as_a_regression(turnproof, gt, monkeypatch):
    monkeypatch.setattr("turnproof.api.runs.build_report", None)
    code, printed = turnproof("compare", gt, gt)
    assert (code, "Traceback" in printed) == (3, True)


def test_unchanged_answers_load_no_model(gt, tmp_path):
    with LLMServer(shop_agent()) as server:
        arguments = ["replay", "--gt", gt, "--agent-endpoint", server.url]
        command = [sys.executable, "-m", "turnproof", *arguments]
        environment = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True
        )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "aiohttp" in imported
    assert not imported & {"numpy", "onnxruntime", "sacrebleu", "nltk", "pymorphy3", "fastapi", "jsonschema"}


def test_the_similarity_gate_never_loads_the_entailment_model(gt, tmp_path):
    test = write_log(tmp_path / "test.jsonl", {**SHOP, "ru": [(user, "Не знаю.") for user, _ in SHOP["ru"]]})
    environment = {**os.environ, "TURNPROOF_ENTAILMENT_MODEL": str(tmp_path / "no-such-folder")}
    command = [sys.executable, "-m", "turnproof", "compare", gt, test, "--gate", "similarity", "--no-cache"]
    assert subprocess.run(command, cwd=tmp_path, env=environment, check=False).returncode == 1


def test_two_hundred_real_dialogs_replay_over_http(turnproof, shared, out):
    known, said = {}, {}
    for row in read_rows(shared / "dialogs/sgd_en.jsonl"):
        history = said.setdefault(row["dialog_id"], [])
        known[tuple(history)] = row["content"]
        history.append(row["content"])
    with LLMServer(lambda body: known[tuple(m["content"] for m in body["messages"])]) as server:
        turnproof("replay", "--gt", shared / "dialogs/sgd_en.jsonl", "--agent-endpoint", server.url)
    overall = json.loads((out / "report.json").read_bytes())["overall"]
    assert (overall["num_dialogs"], overall["num_turns"], overall["error_turns"]) == (200, 1000, 0)
    # A few dialogs open with the same words and were answered differently.
    assert overall["identical_turns"] >= 990
