import pytest

from turnproof import record, replay_log, simulate_suite
from turnproof.demo import STARTER, demo_dialogs, demo_suite
from turnproof.demo.wording import recognise
from turnproof.logs import read_dialogs

STALE = "run scripts/refresh_examples.py"


def test_the_reference_has_a_dozen_dialogs_in_both_languages():
    dialogs = demo_dialogs()
    assert len(dialogs) >= 12
    assert all(3 <= len(dialog.turns) <= 7 for dialog in dialogs)
    assert {dialog.id[:2] for dialog in dialogs} == {"ru", "en"}


def said(dialogs):
    messages = ((dialog.id, message) for dialog in dialogs for message in dialog.messages)
    return [(name, m.content, m.tool_calls) for name, m in messages if m.role in ("user", "assistant")]


@pytest.mark.parametrize("options", [{}, {"agent": STARTER / "suite.yaml"}], ids=["order book", "mocks"])
def test_the_reference_is_what_v1_says_today(options, tmp_path):
    recorded = record(STARTER / "scripts.jsonl", tmp_path / "new.jsonl", "demo:v1", **options)
    assert said(recorded) == said(demo_dialogs()), STALE


def test_the_new_answers_are_what_v2_says_today(tmp_path):
    replay_log(demo_dialogs(), "demo:v2", out=tmp_path)
    today, kept = (read_dialogs(folder / "test_dialogs.jsonl") for folder in (tmp_path, STARTER))
    assert said(today) == said(kept), STALE


@pytest.mark.parametrize(
    "options", [{}, {"history": "live"}, {"tools": "hidden"}, {"agent": STARTER / "suite.yaml"}], ids=str
)
def test_v1_replays_identically_in_every_mode(options):
    report = replay_log(demo_dialogs(), "demo:v1", **options)
    assert {turn["verdict"] for dialog in report["dialogs"] for turn in dialog["turns"]} == {"identical"}


def test_v2s_rewording_is_the_same_and_each_fault_has_its_reason():
    report = replay_log(demo_dialogs(), "demo:v2")
    seen = set()
    for turn in (turn for dialog in report["dialogs"] for turn in dialog["turns"]):
        (phrase, values), (new_phrase, new_values) = recognise(turn["expected"]), recognise(turn["actual"])
        kinds = {reason["kind"] for reason in turn["reasons"]}
        if phrase != new_phrase:
            seen.add("forgot")
            assert (new_phrase, turn["verdict"]) == ("ask_order", "degraded")
            assert kinds >= {"tool_missing", "context"}, turn
        elif values != new_values:
            seen.add("rule")
            assert (turn["verdict"], kinds) == ("degraded", {"number"}), turn
            assert "30" in turn["reasons"][0]["text"]
        elif turn["expected"] != turn["actual"]:
            seen.add("reworded")
            assert turn["verdict"] == "same", turn
    assert seen == {"forgot", "rule", "reworded"}


def test_v1_passes_the_keyless_simulations_and_v2_fails_those_that_meet_its_faults():
    def failed(endpoint):
        results = simulate_suite(demo_suite(), agent_endpoint=endpoint)
        return {s["name"]: s["status"] for s in results["simulations"] if s["status"] != "passed"}

    assert failed("demo:v1") == {}
    assert failed("demo:v2") == {"cancel": "failed", "remembers-the-order": "failed"}
