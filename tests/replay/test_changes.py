"""Confirming a finding, the noise of a run, and one change across turns."""

import pytest

from tests.support.llm_server import LLMServer, last_user, tool_call
from tests.support.replays import write_rows
from turnproof import compare_logs, exit_code, replay_log

ANSWER = "Room {} costs $90 a night. Check-in opens at 14:00."


def dialog(name, answer, question="How much is it?", **marks):
    messages = [{"role": "user", "content": question}, {"role": "assistant", "content": answer, **marks}]
    return {"dialog_id": str(name), "messages": messages}


def replay(folder, answers, rooms=1, **marks):
    """`answers` gives each answer in turn from the right one, and its last for ever."""
    asked = []

    def agent(body):
        asked.append(room := last_user(body))
        return answers[min(asked.count(room), len(answers)) - 1](ANSWER.format(room))

    rows = [
        dialog(n, ANSWER.format(n), str(n), **{k: v(n) for k, v in marks.items()})
        for n in range(101, 101 + rooms)
    ]
    with LLMServer(agent) as server:
        return replay_log(write_rows(folder / "gt.jsonl", rows), server.url)


def compared(folder, old, new):
    return compare_logs(write_rows(folder / "old.jsonl", old), write_rows(folder / "new.jsonl", new))


def price(amount):
    return lambda answer: answer.replace("$90", f"${amount}")


def late(answer):
    return answer.replace("14:00", "18:00")


def refuses(_):
    return "I'm sorry, I can't help with that."


@pytest.mark.parametrize(
    ("answers", "verdict", "reasons"),
    [
        ([price(95), late, str], "flaky", ["$90 a night became $95 a night"]),
        ([price(95), price(99), str], "degraded", ["$90 a night became $95 a night"]),
        ([price(95), refuses, str], "degraded", ["$90 a night became $95 a night"]),
        ([price(95), late, late], "degraded", ["14:00 became 18:00"]),
        ([lambda answer: late(price(95)(answer)), late, str], "degraded", ["14:00 became 18:00"]),
    ],
)
def test_a_finding_stands_only_if_it_recurs(tmp_path, answers, verdict, reasons):
    (turn,) = replay(tmp_path, answers)["dialogs"][0]["turns"]
    assert (turn["verdict"], [reason["text"] for reason in turn["reasons"]]) == (verdict, reasons)


def test_an_agent_that_is_wrong_on_every_first_ask_is_a_regression(tmp_path):
    report = replay(tmp_path, [price(95), str], rooms=20)
    assert (report["overall"]["flaky_turns"], exit_code(report)) == (20, 1)


def test_unless_the_trusted_agent_was_as_unsteady(tmp_path):
    def samples(room):
        return [late(ANSWER.format(room)), *[ANSWER.format(room)] * 3]

    report = replay(tmp_path, [price(95), str], rooms=20, samples=samples)
    assert (report["overall"]["flaky_turns"], exit_code(report)) == (20, 0)


def test_compare_confirms_by_the_samples_of_the_test_log(tmp_path):
    right, wrong = ANSWER.format(1), late(ANSWER.format(1))
    new = [dialog("a", wrong, samples=[right, right]), dialog("b", wrong, samples=[wrong, right])]
    report = compared(tmp_path, [dialog(name, right) for name in "ab"], new)
    assert [row["turns"][0]["verdict"] for row in report["dialogs"]] == ["flaky", "degraded"]


def test_one_change_in_other_words_is_told_once(tmp_path):
    refunds = ["Refunds take {} working days.", "You will have the money back in {} working days."] * 2
    old = [dialog(n, text.format(5)) for n, text in enumerate(refunds)] + [dialog("x", ANSWER.format(1))]
    new = [dialog(n, text.format("ten")) for n, text in enumerate(refunds)] + [
        dialog("x", late(ANSWER.format(1)))
    ]
    report = compared(tmp_path, old, new)
    assert [(change["text"], len(change["turns"]), change["fails"]) for change in report["changes"]] == [
        ("5 working days → ten working days, in “Refunds take 5 working days”", 4, True),
        ("14:00 → 18:00, in “Check-in opens at 14:00”", 1, True),
    ]


@pytest.mark.parametrize(
    ("text", "verdict"), [("Done.", "same"), ("Traceback (most recent call last):\nKeyError: 1", "degraded")]
)
def test_text_after_a_turn_of_calls_alone_must_be_sound(tmp_path, text, verdict):
    asked = [{"role": "user", "content": "Close it"}]
    call = tool_call("close", {})
    after = [
        {"role": "tool", "tool_call_id": "call_1", "content": "ok"},
        {"role": "assistant", "content": text},
    ]
    old, new = ([{"dialog_id": "d", "messages": [*asked, call, *more]}] for more in ([], after))
    report = compared(tmp_path, old, new)
    assert report["dialogs"][0]["turns"][0]["verdict"] == verdict
