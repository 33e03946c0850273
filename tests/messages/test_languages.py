"""A run in Russian, from each way in."""

import json
import re

import pytest

from tests.support.llm_server import LLMServer, unused_url
from tests.support.replays import WORSE, shop_agent, write_log
from turnproof import InputError, assert_no_regression, load_dialogs, replay_log

SUITE = """
agent: {endpoint: "demo:v1", tools: [{name: cancel_order, mock: ok}]}
simulations:
  - {name: отмена, goal: Поздороваться, script: [Привет], checks: [{called: cancel_order}, {says: скидка}]}
"""
REASON = "cancel_order не был вызван; Агент не сказал «скидка»"


def english(text):
    """Words in Latin letters, apart from paths and names."""
    return set(re.findall(r"[A-Za-z]+", re.sub(r"\S*[/_^]\S*|\w+\.\w+|Turnproof", "", text)))


def test_simulations_are_russian_everywhere_but_in_json(turnproof, tmp_path):
    (tmp_path / "suite.yaml").write_text(SUITE, "utf-8")
    code, printed = turnproof("simulate", "suite.yaml", "--out", "out", "--lang", "ru")
    summary, junit = ((tmp_path / "out" / name).read_text("utf-8") for name in ("summary.md", "junit.xml"))
    assert (code, english(printed), english(summary)) == (1, set(), set())
    assert REASON in printed
    assert REASON in junit
    results = json.loads((tmp_path / "out/simulations.json").read_bytes())
    assert results["summary"] == "1 of 1 simulation failed: отмена."
    path = ["simulations", 0, "runs", 0, "checks", 0, "reason"]
    assert {"path": path, "code": "{tool} was never called", "params": {"tool": "cancel_order"}} in results[
        "codes"
    ]
    assert "cancel_order was never called" in turnproof("simulate", "suite.yaml")[1]


def test_a_replay_is_russian_on_the_command_line_and_in_python(turnproof, tmp_path):
    gt = write_log(tmp_path / "gt.jsonl")
    with LLMServer(shop_agent(WORSE)) as server:
        code, printed = turnproof("replay", "--gt", gt, "--agent-endpoint", server.url, "--lang", "ru")
        with pytest.raises(AssertionError, match="Ход 2, хуже") as failure:
            assert_no_regression(load_dialogs(gt)[0], server.url, lang="ru")
    assert code == 1
    assert "Регрессия." in printed
    assert english(printed) | english(str(failure.value)) <= {"ru"}


def test_an_error_is_russian_through_all_that_wraps_it(turnproof, tmp_path, quick_retries):
    gt = write_log(tmp_path / "gt.jsonl")
    code, printed = turnproof("replay", "--gt", gt, "--agent-endpoint", unused_url(), "--lang", "ru")
    assert (code, english(printed)) == (3, set())
    assert "не удаётся подключиться: соединение отклонено. Проверьте" in printed
    gt.write_text('{"dialog_id": "a", "content": "Привет"}\n', "utf-8")
    with pytest.raises(InputError, match="строка 1: не указана роль"):
        replay_log(gt, "demo:v1", lang="ru", format="native")
    with pytest.raises(InputError, match="line 1: role is missing"):
        replay_log(gt, "demo:v1", format="native")
    with pytest.raises(InputError, match="Option lang"):
        replay_log(gt, "demo:v1", lang="de")


def test_pytest_takes_the_language(pytester):
    pytester.makefile(".yaml", suite=SUITE)
    result = pytester.runpytest_subprocess("-p", "no:schemathesis", "--turnproof", "lang=ru")
    result.stdout.fnmatch_lines(["провал: успешно 0 из *", f"*{REASON}"])
