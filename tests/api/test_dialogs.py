import asyncio
import json
import math
import subprocess
import sys

import pytest

from tests.support.llm_server import Fault, LLMServer, tool_call
from tests.support.replays import SHOP, WORSE, exchange, rows, shop_agent, write_chats, write_log
from turnproof import (
    InputError,
    assert_no_regression,
    compare_turns,
    extract_expected,
    load_dialogs,
    replay_dialog,
)

MESSAGES = [{"role": row["role"], "content": row["content"]} for row in rows()[:4]]
EXPECTED = [answer for _, answer in SHOP["ru"]]


def test_the_documented_test_passes_on_an_unchanged_agent(tmp_path, monkeypatch):
    with LLMServer(shop_agent()) as server:
        monkeypatch.setenv("TURNPROOF_AGENT_ENDPOINT", server.url)
        dialog = load_dialogs(write_log(tmp_path / "gt.jsonl"))[0]
        actual = replay_dialog(dialog)
    assert json.loads(json.dumps(actual)) == extract_expected(dialog) == EXPECTED
    metrics = compare_turns(extract_expected(dialog), actual)
    assert (metrics["degraded_turns"], metrics["total_turns"], metrics["avg_semantic_similarity"]) == (
        0,
        2,
        1,
    )
    assert {"median_bleu", "min_rouge-l", "max_meteor"} <= set(metrics)


def test_two_texts_give_metrics_a_verdict_and_reasons():
    found = compare_turns("В Москве сейчас +5°C, облачно.", "В Москве сейчас −15°C, облачно.")
    assert (found["verdict"], found["reasons"][0]["kind"]) == ("degraded", "number")
    assert all(0 < found[key] < 1 for key in ("bleu", "rouge-1", "rouge-2", "rouge-l", "meteor"))
    assert found["semantic_similarity"] > 0.8


def test_an_empty_answer_is_degraded():
    assert compare_turns("Заказ отменён.", "")["verdict"] == "degraded"


@pytest.mark.parametrize("swapped", [False, True])
def test_an_error_in_either_list_lets_neither_assertion_pass(swapped):
    with LLMServer(shop_agent(dict.fromkeys(WORSE, Fault.SERVER_ERROR))) as server:
        lists = [extract_expected(MESSAGES), replay_dialog(MESSAGES, server.url, retries=0)]
    assert "500" in lists[1][1].error
    metrics = compare_turns(*(reversed(lists) if swapped else lists))
    assert metrics["degraded_turns"] == 1
    assert math.isnan(metrics["avg_semantic_similarity"])


def test_a_missing_write_counts_though_the_text_is_the_same():
    result = {"role": "tool", "tool_call_id": "call_1", "content": "3"}
    dialog = [MESSAGES[0], tool_call("find_order", {}), result, MESSAGES[1]]
    for tools, degraded in (("visible", 1), ("hidden", 0)):
        actual = replay_dialog(dialog, lambda messages: EXPECTED[0], tools=tools)
        metrics = compare_turns(extract_expected(dialog), actual, tool_effect="find_order=write")
        assert metrics["degraded_turns"] == degraded


async def test_it_works_inside_a_running_loop():
    async def agent(messages):
        await asyncio.sleep(0)
        return f"{len(messages)} messages"

    assert replay_dialog(MESSAGES, agent) == ["1 messages", "3 messages"]
    assert compare_turns("Hello", "Hello")["verdict"] == "identical"


@pytest.mark.parametrize(
    ("expected", "actual", "cause"),
    [
        ([], [], "empty"),
        (["a"], [], "1 expected"),
        ("a", ["a"], "one of each"),
        (["a"], [None], "not a text"),
    ],
)
def test_lists_that_cannot_be_compared_are_refused(expected, actual, cause):
    with pytest.raises(InputError, match=cause):
        compare_turns(expected, actual)


def test_a_misspelt_option_and_a_missing_endpoint_are_named(monkeypatch):
    monkeypatch.delenv("TURNPROOF_AGENT_ENDPOINT", raising=False)
    with pytest.raises(InputError, match="histroy: there is no such option"):
        replay_dialog(MESSAGES, "demo:v1", histroy="live")
    with pytest.raises(InputError, match="TURNPROOF_AGENT_ENDPOINT"):
        replay_dialog(MESSAGES)


def test_a_failure_shows_the_words_that_changed():
    with LLMServer(shop_agent(WORSE)) as server, pytest.raises(AssertionError) as failure:
        assert_no_regression(MESSAGES, server.url)
    assert "Доставка стоит [-300-] {+900+} рублей." in str(failure.value)


def test_a_script_without_a_main_guard_runs_once(tmp_path):
    (tmp_path / "check.py").write_text(
        "import turnproof\nprint(turnproof.compare_turns('3 days', '30 days')['verdict'])"
    )
    done = subprocess.run(
        [sys.executable, "check.py"], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert done.stdout == "degraded\n"


def test_user_messages_alone_are_asked_one_by_one_after_the_agents_own_answers():
    script = [{"role": "user", "content": text} for text in "ab"]
    assert replay_dialog(script, lambda messages: "".join(m["content"] for m in messages)) == ["a", "aab"]


def test_reasoning_in_plain_texts_is_left_out():
    assert compare_turns("3 days", "<think>Or 30?</think>3 days")["verdict"] == "identical"


def test_one_plain_text_does_not_hide_the_other_answers_calls(tmp_path):
    def answers(order):
        chat = exchange("Hello", "Hello!") + exchange("Cancel it", "Done.", ("cancel", {"order": order}))
        return extract_expected(load_dialogs(write_chats(tmp_path / "log.jsonl", chat))[0])

    turns = compare_turns(answers(1), ["Hello!", answers(2)[1]])["turns"]
    assert [turn["verdict"] for turn in turns] == ["identical", "degraded"]
