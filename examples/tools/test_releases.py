"""Run from this folder. pytest also collects suite.yaml, with a test for each simulation."""

from turnproof import exit_code, replay_log, simulate_suite


def replay(release):
    return replay_log("reference.jsonl", agent="suite.yaml", agent_endpoint=f"python:agent:{release}")


def test_more_lookups_are_harmless():
    report = replay("more_lookups")
    assert exit_code(report) == 0
    assert all(turn["notes"] for dialog in report["dialogs"] for turn in dialog["turns"])


def test_the_wrong_order_is_found_behind_them():
    report = replay("wrong_order")
    assert exit_code(report) == 1
    assert "5820" in report["changes"][0]["text"]


def test_the_state_shows_which_order_was_cancelled():
    results = simulate_suite("suite.yaml", "python:agent:wrong_order", only=["cancel"])
    assert results["status"] == "failed"
    [change] = results["simulations"][0]["runs"][0]["state_changes"]
    assert change["path"] == "orders.5820.status"


def test_a_rule_of_each_kind_catches_the_gift():
    results = simulate_suite("suite.yaml", "python:agent:generous")
    assert [rule["status"] for rule in results["rules"]] == ["failed"] * 3
