"""A report speaks only of the turns that it saw: as a baseline, and when its answers are accepted."""

import json
import subprocess
import sys

import pytest

from tests.support.llm_server import LLMServer, in_order, tool_call
from tests.support.replays import exchange, read_rows, turns_of, write_chats
from turnproof import InputError, compare_logs, compare_turns, exit_code, load_dialogs, replay_log
from turnproof.api.accepting import accept
from turnproof.files import editing

HELLO = exchange("Hello", "Hello!")


def cancel(order, answer="It is cancelled.", **marks):
    return exchange("Cancel my order", answer, ("cancel", {"order": order}), **marks)


@pytest.fixture
def log(tmp_path):
    """Writes a log whose second dialog never changes."""
    return lambda name, chat: write_chats(tmp_path / f"{name}.jsonl", chat, HELLO)


@pytest.fixture(params=[1, 2], ids=["format 1", "format 2"])
def reported(request, log, tmp_path):
    def run(reference, answers):
        report = compare_logs(log("gt", reference), log("old", answers), out=tmp_path / "old")
        if request.param == 1:
            for turn in turns_of(report).values():
                del turn["identity"]
                for call in turn.get("expected_calls", ()):
                    if "result_of" in call:
                        call["result"] = turn["actual_calls"][call.pop("result_of")]["result"]
            (tmp_path / "old/report.json").write_text(json.dumps(report | {"format": 1}))
        return tmp_path / "old"

    return run


@pytest.mark.parametrize(
    ("reference", "answers", "change", "code"),
    [
        (HELLO + cancel(1), HELLO + cancel(2), "still_degraded", 0),
        (HELLO + cancel(1), HELLO + cancel(3), "newly_degraded", 3),
        (HELLO + cancel(3), HELLO + cancel(2), "newly_degraded", 3),
        (HELLO + cancel(1, result="no"), HELLO + cancel(2), "newly_degraded", 3),
        (exchange("Hello", "Hi!") + cancel(1), exchange("Hello", "Hi!") + cancel(2), "newly_degraded", 3),
    ],
    ids=["nothing", "another wrong call", "the call", "its result", "the history"],
)
def test_a_baseline_excuses_only_the_same_fault_of_the_same_turn(
    reported, log, reference, answers, change, code
):
    baseline = reported(HELLO + cancel(1), HELLO + cancel(2))
    report = compare_logs(log("gt", reference), log("new", answers), baseline=baseline)
    assert (turns_of(report)["d0", 2]["change"], exit_code(report)) == (change, code)


def test_a_baseline_with_another_system_prompt_is_of_another_reference(tmp_path):
    def gt(prompt):
        return write_chats(tmp_path / "gt.jsonl", [{"role": "system", "content": prompt}, *HELLO])

    compare_logs(gt("A shop"), gt("A shop"), out=tmp_path / "old")
    with pytest.raises(InputError, match="same reference"):
        compare_logs(gt("A bank"), gt("A bank"), baseline=tmp_path / "old")


def test_answers_with_other_calls_are_not_equal(reported, log):
    baseline = reported(cancel(1), cancel(2))
    report = compare_logs(log("gt", cancel(1)), log("new", cancel(3)), baseline=baseline)
    assert report["baseline"]["reproducibility"]["identical_turns_percent"] == 50


def quote(price, days=3):
    return f"Delivery costs ${price}. It takes {days} days."


@pytest.mark.parametrize(
    ("answers", "change", "code"),
    [
        ([quote(9)], "still_degraded", 0),
        (["It takes 3 days, and delivery costs $9."], "still_degraded", 0),
        ([quote(price) for price in range(10, 15)], "still_degraded", 0),
        ([quote(9, 30), quote(9, 30), quote(9)], "still_degraded", 0),
        ([quote(9, 30)], "newly_degraded", 1),
        ([quote(9, days) for days in range(30, 35)], "newly_degraded", 1),
        ([quote(900)], "newly_degraded", 1),
        (["I'm sorry, I can't help with that."], "newly_degraded", 1),
        ([tool_call("cancel", {"order": n}) for n in range(5)], "newly_degraded", 1),
    ],
)
def test_a_degraded_turn_fails_again_for_a_new_finding_in_every_answer(tmp_path, answers, change, code):
    gt = write_chats(tmp_path / "gt.jsonl", exchange("What about delivery?", quote(5)))
    with LLMServer(in_order(quote(9))) as server:
        replay_log(gt, server.url, out=tmp_path / "old")
        server.handler = in_order(*answers)
        report = replay_log(gt, server.url, baseline=tmp_path / "old")
    assert (turns_of(report)["d0", 1]["change"], exit_code(report)) == (change, code)


@pytest.mark.parametrize(
    "edited",
    [HELLO + cancel(3), HELLO + cancel(1, result="no"), exchange("Hello", "Hi!") + cancel(1)],
    ids=["the call", "its result", "the history"],
)
def test_a_stale_report_overwrites_no_edit(reported, log, edited):
    report = reported(HELLO + cancel(1), HELLO + cancel(2))
    before = log("gt", edited).read_bytes()
    with pytest.raises(InputError, match="has changed in the reference"):
        accept(report, everything=True, replace=True)
    assert (report.parent / "gt.jsonl").read_bytes() == before


def test_a_stale_report_drops_no_text_that_was_accepted_since(log, tmp_path):
    compare_logs(log("gt", cancel(1)), log("new", cancel(2)), out=tmp_path / "old")
    log("gt", cancel(1, also=["Done."]))
    with pytest.raises(InputError, match="has changed in the reference"):
        accept(tmp_path / "old", everything=True, replace=True)


def test_the_turns_of_one_report_can_be_accepted_one_by_one_and_twice(reported, tmp_path):
    report = reported(cancel(1) + cancel(2), cancel(3, "Done.") + cancel(4))
    assert [accept(report, [turn], replace=True)[1] for turn in ("d0:1", "d0:2", "d0:1")] == [1, 1, 0]
    assert compare_logs(tmp_path / "gt.jsonl", tmp_path / "old.jsonl")["overall"]["identical_turns"] == 3


def test_commands_that_accept_at_once_all_take_effect(tmp_path):
    gt = write_chats(tmp_path / "gt.jsonl", *[cancel(1)] * 3, *[HELLO] * 2000)
    new = write_chats(tmp_path / "new.jsonl", *[cancel(2)] * 3, *[HELLO] * 2000)
    compare_logs(gt, new, out=tmp_path / "out")
    command = [sys.executable, "-m", "turnproof", "accept", tmp_path / "out", "--replace", "--dialog"]
    running = [subprocess.Popen([*command, f"d{n}"]) for n in range(3)]
    assert [each.wait() for each in running] == [0, 0, 0]
    assert compare_logs(gt, new)["conclusion"] == "unchanged"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["gt.jsonl", "new.jsonl", "out"]


def test_a_killed_command_leaves_the_reference_unlocked(log):
    gt = log("gt", HELLO)
    script = "import os, sys, turnproof.files as f\nwith f.editing(f.Path(sys.argv[1])): os._exit(9)"
    assert subprocess.run([sys.executable, "-c", script, gt]).returncode == 9
    with editing(gt):
        assert len(load_dialogs(gt)) == 2


def test_an_answer_to_a_failed_turn_is_untested_until_it_is_accepted(log, tmp_path):
    gt, new = log("gt", exchange("Cancel my order", "", error="HTTP 500")), log("new", cancel(1))
    assert exit_code(compare_logs(gt, new, out=tmp_path / "out")) == 3
    accept(tmp_path / "out", everything=True)
    assert compare_logs(gt, new)["overall"]["identical_turns"] == 2
    assert compare_turns([""], ["I can't help."])["degraded_turns"] == 1


def test_a_report_holds_each_tool_result_once_and_gives_it_back(tmp_path):
    def handler(body):
        return "It costs $9." if body["messages"][-1]["role"] == "tool" else tool_call("get_price", {})

    chats = [exchange("Price?", f"It costs ${n}.", ("get_price", {}), result=f"list-{n}") for n in (5, 9)]
    gt = write_chats(tmp_path / "gt.jsonl", *chats)
    with LLMServer(handler) as server:
        replay_log(gt, server.url, out=tmp_path / "out")
    for name in ("report.json", "report.html"):
        assert [(tmp_path / "out" / name).read_text("utf-8").count(f"list-{n}") for n in (5, 9)] == [1, 1]
    accept(tmp_path / "out", everything=True, replace=True)
    assert [sample[1]["content"] for sample in read_rows(gt)[0]["messages"][-1]["samples"]] == ["list-5"] * 2
