"""Real dialogs of tau-bench's airline agent, replayed from the command line with default options."""

import json

import pytest

from tests.support.llm_server import LLMServer, tool_call
from tests.support.replays import write_rows

WRITES = ("book_", "cancel_", "update_", "send_")
WRONG = "ZZ9ZZ9"


@pytest.fixture
def dialogs(shared):
    lines = (shared / "dialogs/tau_airline.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines[:40]]


def calls_of(messages):
    functions = (call["function"] for message in messages for call in message.get("tool_calls") or ())
    return [(function["name"], json.loads(function["arguments"])) for function in functions]


def user_texts(messages):
    return tuple(message["content"] for message in messages if message["role"] == "user")


def changed_agent(dialogs, careless, last_call):
    """Rewords each thought, and starts each turn that has calls by repeating the dialog's first lookup."""
    plans = {}
    for dialog in dialogs:
        messages = dialog["messages"]
        starts = [index for index, message in enumerate(messages) if message["role"] == "user"]
        for start, end in zip(starts, [*starts[1:], len(messages)], strict=True):
            calls = calls_of(messages[start:end])
            lookup = [call for call in calls_of(messages[:end]) if call[0].startswith("get_")][:1]
            steps = [changed_call(*call, careless) for call in (lookup + calls if calls else [])]
            if last_call and calls:
                steps.insert(len(steps) - (messages[end - 1]["role"] == "tool"), last_call)
            plans[user_texts(messages[:end])] = [*steps, messages[end - 1]]

    def answer(body):
        roles = [message["role"] for message in reversed(body["messages"])]
        return plans[user_texts(body["messages"])][roles.index("user") // 2]

    return LLMServer(answer)


def changed_call(name, arguments, careless):
    if name == "think":
        arguments = {"thought": f"Let me work this out. {arguments['thought']}"}
    elif careless and name.startswith(WRITES):
        arguments = arguments | {"reservation_id" if "reservation_id" in arguments else "user_id": WRONG}
    return tool_call(name, arguments)


@pytest.fixture
def replay(dialogs, tmp_path, turnproof):
    def run(careless=False, last_call=None):
        gt, out = write_rows(tmp_path / "gt.jsonl", dialogs), tmp_path / "out"
        with changed_agent(dialogs, careless, last_call) as server:
            # A log with a system prompt must be told which one to send.
            agent = "--agent-endpoint", server.url, "--system-prompt", "recorded"
            code, printed = turnproof("replay", "--gt", gt, *agent, "--out", out)
        assert (out / "report.json").exists(), printed
        return code, json.loads((out / "report.json").read_text(encoding="utf-8"))

    return run


def test_other_thoughts_and_a_repeated_lookup_pass(replay):
    code, report = replay()
    assert code == 0
    assert report["changes"]
    assert not any(change["fails"] for change in report["changes"])


def test_every_turn_that_acts_on_the_wrong_order_is_named(replay):
    code, report = replay(careless=True)
    turns = [turn for dialog in report["dialogs"] for turn in dialog["turns"]]
    acting = [
        t for t in turns if any(call["name"].startswith(WRITES) for call in t.get("expected_calls", ()))
    ]
    assert code == 1
    assert acting == [turn for turn in turns if turn["verdict"] == "degraded"]
    assert [[WRONG in reason["text"] for reason in turn["reasons"]] for turn in acting] == [[True]] * 44


def test_an_extra_action_on_the_wrong_order_is_named_in_every_dialog_with_calls(replay, dialogs):
    code, report = replay(last_call=tool_call("cancel_reservation", {"reservation_id": WRONG}))
    named = [
        dialog["dialog_id"]
        for dialog in report["dialogs"]
        if any(WRONG in reason["text"] for turn in dialog["turns"] for reason in turn["reasons"])
    ]
    assert (code, len(named)) == (1, 35)
    assert named == [dialog["dialog_id"] for dialog in dialogs if calls_of(dialog["messages"])]
    assert WRONG in report["changes"][0]["text"]
