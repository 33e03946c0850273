import pytest

from tests.support.llm_server import LLMServer, tool_call
from tests.support.replays import turns_of, write_rows
from turnproof import replay_log
from turnproof.compare import model_process
from turnproof.compare.overlap import overlap
from turnproof.wire.dialogs import dialog_from_messages

SCHEMA = {"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}
TOOLS = [{"type": "function", "function": {"name": "cancel", "parameters": SCHEMA}}]
USER = {"role": "user", "content": "Отмените заказ 4471"}
CALL = tool_call("cancel", {"order_id": "4471"}, "recorded")
RESULT = {"role": "tool", "tool_call_id": "recorded", "content": '{"status": "cancelled"}'}
ANSWER = {"role": "assistant", "content": "Заказ 4471 отменён."}


@pytest.fixture
def replay(tmp_path):
    def run(first_reply, reference=(USER, CALL, RESULT, ANSWER), **options):
        gt = write_rows(tmp_path / "gt.jsonl", [{"dialog_id": "d", "tools": TOOLS, "messages": reference}])
        with LLMServer(
            lambda body: ANSWER if body["messages"][-1]["role"] == "tool" else first_reply
        ) as server:
            report = replay_log(gt, server.url, **options)
        return report, turns_of(report)["d", 1], server.requests

    return run


def test_a_call_is_answered_from_the_recording(replay):
    _, turn, requests = replay(tool_call("cancel", '{ "order_id":"4471" }', "new"))
    assert turn["verdict"] == "identical"
    result = requests[1]["messages"][-1]
    assert (result["tool_call_id"], result["content"]) == ("new", RESULT["content"])
    assert (turn["input_tokens"], turn["output_tokens"]) == (20, 10)


@pytest.mark.parametrize("gate", ["meaning", "similarity"])
@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (ANSWER, "tool_missing"),
        (tool_call("cancel", {"order_id": "4417"}), "tool_changed"),
        (tool_call("cancel", '{"order_id": '), "tool_malformed"),
        (tool_call("cancel", {"order_id": 4471.5}), "tool_schema"),
        (tool_call("refund", {}), "tool_unknown"),
    ],
)
def test_a_wrong_call_is_a_regression(replay, gate, reply, kind):
    report, turn, _ = replay(reply, gate=gate)
    assert report["conclusion"] == "regression"
    assert kind in [reason["kind"] for reason in turn["reasons"]]


def test_a_turn_that_stops_at_a_wrong_call_needs_no_scoring(replay, monkeypatch):
    monkeypatch.delattr(model_process, "call")
    _, turn, _ = replay(tool_call("cancel", {"order_id": "4417"}))
    assert (turn["verdict"], turn["expected"], turn["actual"]) == ("degraded", ANSWER["content"], "")
    assert [reason["kind"] for reason in turn["reasons"]] == ["tool_changed"]
    metrics = overlap(ANSWER["content"], "") | {"sem_sim": 0}
    assert {name: turn[name] for name in metrics} == metrics


@pytest.mark.parametrize("reference", [(USER, CALL), (USER, CALL, RESULT)])
def test_a_turn_of_calls_alone_is_valid(replay, reference):
    report, turn, requests = replay(CALL, reference)
    assert (report["conclusion"], turn["verdict"], len(requests)) == ("unchanged", "identical", 1)


def test_a_result_that_the_log_left_out_is_an_error_and_not_the_agents_fault(replay):
    report, turn, _ = replay(CALL, (USER, CALL, ANSWER))
    assert report["conclusion"] == "incomplete"
    assert "no result for its call of cancel" in turn["error"]


@pytest.mark.parametrize("gate", ["meaning", "similarity"])
def test_silence_after_a_result_is_an_error_where_the_reference_has_an_answer(gate):
    dialog = dialog_from_messages([USER, CALL, RESULT, ANSWER])
    report = replay_log([dialog], lambda messages: CALL if len(messages) == 1 else "", gate=gate, retries=0)
    assert report["conclusion"] == "incomplete"


def test_an_argument_may_vary(replay):
    _, turn, _ = replay(tool_call("cancel", {"order_id": "9"}), varies="order_id")
    assert turn["verdict"] == "identical"


def test_the_summary_names_the_option_for_an_agent_that_shows_no_calls(replay):
    report, _, _ = replay(ANSWER)
    assert "--tools hidden" in report["notes"][0]


def test_with_hidden_tools_only_text_is_sent_and_compared(replay):
    thanks = {"role": "user", "content": "Точно?"}
    report, _, requests = replay(ANSWER, (USER, CALL, RESULT, ANSWER, thanks, ANSWER), tools="hidden")
    assert report["conclusion"] == "unchanged"
    assert not any("tools" in body for body in requests)
    assert max((body["messages"] for body in requests), key=len) == [USER, ANSWER, thanks]
