"""What is sent to the agent."""

import pytest

from tests.support.llm_server import Fault, LLMServer, echo, error, last_user, tool_call
from tests.support.replays import (
    SHOP,
    read_rows,
    rows,
    shop_agent,
    turns_of,
    verdicts_of,
    write_log,
    write_rows,
)
from turnproof import InputError, replay_log


@pytest.fixture
def gt(tmp_path):
    return write_log(tmp_path / "gt.jsonl")


@pytest.fixture
def with_prompt(tmp_path):
    system = {"dialog_id": "en", "turn_id": 0, "role": "system", "content": "The old prompt"}
    return write_rows(tmp_path / "gt.jsonl", [system, *rows({"en": SHOP["en"]})])


def sent_for(server, user):
    body = next(body for body in server.requests if last_user(body) == user)
    return [(message["role"], message["content"]) for message in body["messages"]]


def test_recorded_history_is_sent_with_frozen_sampling_and_turns_run_in_parallel(gt):
    with LLMServer(echo, latency=0.2) as server:
        replay_log(gt, server.url, gate="similarity", confirm=0)
    (first, answer), (second, _) = SHOP["ru"]
    assert sent_for(server, second) == [("user", first), ("assistant", answer), ("user", second)]
    assert {(body["temperature"], body["seed"]) for body in server.requests} == {(0, 42)}
    assert server.most_in_flight == 4


def test_live_history_feeds_back_the_first_answers_also_when_confirming(gt):
    (first, _), (second, _) = SHOP["ru"]
    reworded = "Заказ 4471 приедет через 3 дня!"
    with LLMServer(shop_agent({first: reworded, second: "Доставка стоит 900 рублей."})) as server:
        replay_log(gt, server.url, history="live")
    histories = [body["messages"][1]["content"] for body in server.requests if last_user(body) == second]
    assert histories == [reworded] * 3


def test_a_failed_live_turn_is_an_error_and_the_dialog_goes_on_from_the_reference(gt):
    (first, answer), (second, _) = SHOP["ru"]
    with LLMServer(shop_agent({first: Fault.SERVER_ERROR})) as server:
        report = replay_log(gt, server.url, history="live", retries=0)
    assert verdicts_of(report) == {("ru", 1): "error"}
    assert sent_for(server, second)[1] == ("assistant", answer)


def test_a_logged_system_prompt_must_be_chosen_before_any_request(with_prompt):
    with LLMServer() as server, pytest.raises(InputError, match="--system-prompt"):
        replay_log(with_prompt, server.url)
    assert server.count == 0


@pytest.mark.parametrize(
    ("choice", "sent"), [("recorded", ["The old prompt"]), ("none", []), ("new.txt", ["Один\nдва"])]
)
def test_the_chosen_system_prompt_is_sent_and_reported(with_prompt, tmp_path, monkeypatch, choice, sent):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "new.txt").write_text("Один\rдва\r\n", encoding="utf-8-sig")
    with LLMServer(shop_agent()) as server:
        report = replay_log(with_prompt, server.url, system_prompt=choice)
    assert [text for role, text in sent_for(server, SHOP["en"][1][0]) if role == "system"] == sent
    assert report["configuration"]["system_prompt"] == choice


def test_a_suite_replaces_the_prompt_and_the_tools(with_prompt, tmp_path):
    suite = tmp_path / "suite.yaml"
    with LLMServer(shop_agent()) as server:
        suite.write_text(
            f"agent:\n  name: shop\n  endpoint: {server.url}\n  model: small\n"
            "  instructions: You serve {{ shop }}.\n  arguments: {shop: Daisy}\n"
            "  tools:\n    - {name: find_order, mock: {}}\n"
        )
        report = replay_log(with_prompt, agent=suite, temperature=0.5)
    body = server.requests[0]
    assert [m["content"] for m in body["messages"] if m["role"] == "system"] == ["You serve Daisy."]
    assert [tool["function"]["name"] for tool in body["tools"]] == ["find_order"]
    assert (body["model"], body["temperature"]) == ("small", 0.5)
    assert report["configuration"]["system_prompt"] == "suite"


def test_a_rejected_parameter_is_dropped_and_reported(gt):
    def handler(body):
        if "temperature" in body:
            return error(
                400, "Unsupported value: 'temperature'", param="temperature", code="unsupported_value"
            )
        return shop_agent()(body)

    with LLMServer(handler) as server:
        report = replay_log(gt, server.url)
    assert report["conclusion"] == "unchanged"
    assert report["configuration"]["temperature"] is None
    assert report["configuration"]["dropped_parameters"] == ["temperature"]


def test_ordinary_logs_work(tmp_path):
    said = [
        (0, "assistant", "Hello!"),
        (1, "user", "Hi"),
        (1, "user", "Anyone there?"),
        (1, "assistant", "You said: Anyone there?"),
        (2, "user", "Bye"),
    ]
    lines = [{"dialog_id": 7, "turn_id": n, "role": role, "content": text} for n, role, text in said]
    with LLMServer() as server:
        report = replay_log(write_rows(tmp_path / "gt.jsonl", lines), server.url, out=tmp_path / "out")
    assert [[m["content"] for m in body["messages"]] for body in server.requests] == [
        ["Hello!", "Hi", "Anyone there?"]
    ]
    assert turns_of(report)["7", 1]["verdict"] == "identical"
    assert report["notes"] == ["User messages with no answer in the reference, not compared: 1."]
    assert [row["content"] for row in read_rows(tmp_path / "out/test_dialogs.jsonl")] == [s[2] for s in said]


def test_an_agent_that_keeps_history_gets_each_dialog_in_order_and_restarts_after_a_failure(
    gt, quick_retries
):
    (first, _), (second, _) = SHOP["ru"]
    heard, replies = {}, {second: [RuntimeError("lost"), "Доставка стоит 900 рублей."]}

    async def agent(messages, conversation_id):
        user = messages[-1]["content"]
        heard.setdefault(conversation_id, []).append(user)
        queue = replies.get(user) or [shop_agent()({"messages": messages})]
        reply = queue.pop(0) if len(queue) > 1 else queue[0]
        if isinstance(reply, Exception):
            raise reply
        return reply

    report = replay_log(gt, agent, keeps_history=True)
    assert verdicts_of(report) == {("ru", 2): "degraded"}
    # One failed attempt, the one that counts, and two to confirm.
    assert [turns for turns in heard.values() if turns[0] == first] == [[first, second]] * 4


def test_under_live_history_one_slip_does_not_condemn_the_turn_that_repeats_it(tmp_path):
    good, slips = "Доставка стоит 300 рублей.", ["Доставка стоит 900 рублей."]

    def agent(messages):
        return messages[1]["content"] if messages[1:] else slips.pop() if slips else good

    gt = write_log(tmp_path / "gt.jsonl", {"d": [("Сколько стоит доставка?", good), ("Повторите", good)]})
    assert verdicts_of(replay_log(gt, agent, history="live")) == {("d", 1): "flaky", ("d", 2): "flaky"}


def test_live_history_has_the_result_that_a_turn_of_calls_alone_ended_with(tmp_path):
    call, result = tool_call("find", {}), {"role": "tool", "tool_call_id": "call_1", "content": "Shipped"}
    ask, answer = {"role": "user", "content": "Well?"}, {"role": "assistant", "content": "Shipped"}
    gt = write_rows(tmp_path / "gt.jsonl", [{"dialog_id": "d", "messages": [ask, call, result, ask, answer]}])
    report = replay_log(gt, lambda messages: messages[2]["content"] if messages[1:] else call, history="live")
    assert verdicts_of(report) == {}


def test_a_system_prompt_after_the_greeting_is_chosen_and_replaced_too(tmp_path):
    said = [("assistant", "Hello!"), ("system", "Old"), ("user", "Hi"), ("assistant", "You said: Hi")]
    gt = write_rows(tmp_path / "gt.jsonl", [{"dialog_id": "d", "role": r, "content": c} for r, c in said])
    with LLMServer() as server:
        with pytest.raises(InputError, match="--system-prompt"):
            replay_log(gt, server.url)
        replay_log(gt, server.url, system_prompt="none")
    assert sent_for(server, "Hi") == [("assistant", "Hello!"), ("user", "Hi")]
