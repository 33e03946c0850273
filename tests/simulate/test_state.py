import json

import pytest

from tests.support.llm_server import LLMServer, Raw, error, in_order, tool_call
from tests.support.simulations import CANCEL_TOOL, SCRIPT, SHOP, play, recorded, said, suite, user
from turnproof import judge_dialogs, record, simulate_suite
from turnproof.dialog import ToolCall
from turnproof.logs import read_dialogs
from turnproof.simulate.tools.answering import tool_runner
from turnproof.simulate.tools.state import state_changes
from turnproof.suite import dump_suite, suite_from_json
from turnproof.wire.building import dialog_field

STATE = {"orders": {"4471": {"status": "packing", "total": 90}}}


def cancel_order(order_id, state, conversation_id):
    order = state["orders"][order_id]
    if order["status"] != "packing":
        raise ValueError(f"the order is {order['status']}")
    order["status"] = "cancelled"
    return {"status": "cancelled", "conversation": conversation_id}


def echo(city, state):
    return {"state": state}


def shop(handler=f"python:{__name__}:cancel_order"):
    tool = {key: CANCEL_TOOL[key] for key in ("name", "parameters")}
    return SHOP | {"state": STATE, "tools": [tool | {"handler": handler, "effect": "write"}]}


def test_each_repeat_starts_from_the_same_state(tmp_path):
    results = simulate_suite(suite({"script": SCRIPT, "repeats": 3}, agent=shop()), out=tmp_path)
    assert results["overall"]["passed"] == 3
    for dialog in read_dialogs(tmp_path / "dialogs.jsonl"):
        assert dialog_field(dialog, "initial_state") == STATE
        assert dialog_field(dialog, "final_state")["orders"]["4471"] == {"status": "cancelled", "total": 90}
        assert json.loads(said(dialog, "tool")[0])["conversation"] == dialog_field(dialog, "conversation")


def test_a_simulations_state_is_merged_over_the_agents(tmp_path):
    shipped = {"script": SCRIPT, "state": {"orders": {"4471": {"status": "shipped"}}}}
    run, dialog = play(suite(shipped, agent=shop()), tmp_path)
    assert run["outcome"] == "failed"
    assert dialog_field(dialog, "final_state") == {"orders": {"4471": {"status": "shipped", "total": 90}}}


def test_each_recorded_dialog_starts_from_the_same_state(tmp_path):
    (tmp_path / "suite.yaml").write_text(dump_suite(suite_from_json({"agent": shop()})), "utf-8")
    messages = [{"role": "user", "content": text} for text in SCRIPT]
    lines = [json.dumps({"dialog_id": name, "messages": messages}) for name in "ab"]
    (tmp_path / "scripts.jsonl").write_text("\n".join(lines))
    dialogs = record(
        tmp_path / "scripts.jsonl", tmp_path / "gt.jsonl", agent=tmp_path / "suite.yaml", samples=2
    )
    results = [json.loads(said(dialog, "tool")[0]) for dialog in dialogs]
    assert [result["status"] for result in results] == ["cancelled", "cancelled"]
    assert results[0]["conversation"] != results[1]["conversation"]


@pytest.mark.parametrize(
    ("properties", "given"), [(["city", "state"], "TX"), (None, "TX"), (["city"], STATE)]
)
async def test_a_tools_own_argument_named_state_stays_the_tools(properties, given):
    tool = {"name": "t", "handler": f"python:{__name__}:echo"}
    if properties:
        tool["parameters"] = {"properties": {name: {} for name in properties}}
    answer = tool_runner(suite_from_json({"agent": {"state": STATE, "tools": [tool]}}).agent)
    result = await answer(ToolCall("c", "t", '{"city": "Austin", "state": "TX"}'))
    assert json.loads(result.content) == {"state": given}


def test_an_http_handler_is_told_the_conversation(tmp_path):
    with LLMServer(lambda body: Raw({"status": "cancelled"})) as server:
        _, dialog = play(suite({"script": SCRIPT}, agent=shop(server.url)), tmp_path)
    assert server.seen[0].headers["X-Turnproof-Conversation"] == dialog_field(dialog, "conversation")


def test_a_tools_effect_is_passed_on():
    assert suite_from_json({"agent": shop()}).agent.tool_definitions()[0].effect == "write"


def test_the_result_says_what_changed_in_the_state_also_when_judged_later(tmp_path):
    the_suite = suite({"script": SCRIPT}, agent=shop())
    run, _ = play(the_suite, tmp_path)
    changes = [{"path": "orders.4471.status", "before": '"packing"', "after": '"cancelled"'}]
    assert run["state_changes"] == changes
    judged = judge_dialogs(the_suite, tmp_path / "dialogs.jsonl")
    assert judged["simulations"][0]["runs"][0]["state_changes"] == changes
    assert "state_changes" not in play(suite({"script": SCRIPT}), tmp_path)[0]


def test_added_and_removed_values_are_changes():
    changes = state_changes({"a": None, "log": [1], "cart": [1, 2]}, {"b": "я", "log": [1, 2], "cart": [2]})
    assert [tuple(change.values()) for change in changes] == [
        ("a", "null", None),
        ("log.1", None, "2"),
        ("cart", "[1, 2]", "[2]"),
        ("b", None, '"я"'),
    ]


def test_a_resumed_recording_does_not_lose_the_state_in_mid_dialog(tmp_path):
    cancel = tool_call("cancel_order", {"order_id": "4471"})
    scripts, path = (
        [recorded([user("Cancel it") | {"turn_id": 1}, user("Again") | {"turn_id": 2}])],
        tmp_path / "suite.yaml",
    )
    with LLMServer(in_order(cancel, "Done.", error(400, "no"))) as model:
        path.write_text(dump_suite(suite_from_json({"agent": shop() | {"endpoint": model.url}})), "utf-8")
        record(scripts, tmp_path / "gt.jsonl", agent=path, samples=1)
        model.handler = lambda body: "Done." if body["messages"][-1]["role"] == "tool" else cancel
        [dialog] = record(scripts, tmp_path / "gt.jsonl", agent=path, samples=1, resume=True)
    assert "the order is cancelled" in said(dialog, "tool")[1]
