from collections import defaultdict

import pytest

from tests.support.simulations import suite
from turnproof.api.simulations import judge_dialogs
from turnproof.logs import read_dialogs
from turnproof.simulate.judging.run_result import new_result
from turnproof.simulate.summary import build_results, is_settled, summarise
from turnproof.wire.building import dialog_field

OUTCOMES = {"p": "passed", "f": "failed", "u": "undecided", "v": "void", "e": "error"}


def summary(letters, **settings):
    simulation = suite({"repeats": len(letters), **settings}).simulations[0]
    runs = [new_result(f"d{n}", n) | {"outcome": OUTCOMES[letter]} for n, letter in enumerate(letters)]
    return summarise(simulation, runs)


def test_four_of_five():
    result = summary("ppfpp")
    assert (result["status"], [round(bound, 2) for bound in result["interval"]]) == ("failed", [0.38, 0.96])
    assert result["pass_k"] == {"1": 0.8, "2": 0.6, "3": 0.4, "4": 0.2, "5": 0.0}


@pytest.mark.parametrize(
    ("letters", "rate", "status"),
    [
        ("ppppv", 1, "incomplete"),
        ("ppppf", 0.8, "passed"),
        ("pppfu", 0.8, "incomplete"),
        ("ppffe", 0.8, "failed"),
        ("eee", 0.01, "incomplete"),
        ("p" * 7 + "f" * 93, 0.07, "passed"),
    ],
)
def test_status(letters, rate, status):
    assert summary(letters, min_pass_rate=rate)["status"] == status


def test_runs_without_a_verdict_count_neither_way():
    assert [summary("pfvue")[key] for key in ("interval", "pass_k")] == [
        summary("pf")[k] for k in ("interval", "pass_k")
    ]


def test_a_status_is_settled_when_no_further_run_can_change_it():
    simulation = suite({"repeats": 5, "min_pass_rate": 0.6}).simulations[0]
    settled = [
        letters
        for letters in ("", "pp", "ppp", "ff", "fff", "vvv", "vvvp")
        if is_settled(simulation, map(OUTCOMES.get, letters))
    ]
    assert settled == ["ppp", "fff", "vvv", "vvvp"]


@pytest.mark.parametrize(
    ("before", "now", "change"),
    [
        ("p" * 10, "ppppffffff", "regressed"),
        ("fffff", "ppppp", "improved"),
        ("p" * 10, "p" * 9 + "f", "unchanged"),
        ("pp", "ff", "too_few_runs"),
        ("ppppp", "ppfff", "too_few_runs"),
        ("ppppp", "eeeee", "too_few_runs"),
    ],
)
def test_baseline(before, now, change):
    results = build_results(
        [summary(now, min_pass_rate=0.1)], {}, baseline=build_results([summary(before)], {})
    )
    assert results["simulations"][0]["baseline"]["change"] == change
    assert change != "regressed" or results["status"] == "failed"


def test_tau_bench_rewards_are_reproduced(shared):
    folder = shared / "dialogs"
    dialogs = read_dialogs(folder / "tau_airline.jsonl")
    agreement = judge_dialogs(folder / "tau_airline.suite.json", dialogs)["agreement"]
    assert (agreement["labelled"], agreement["agreed"] >= 198) == (200, True)
    rewards = defaultdict(str)
    for dialog in dialogs:
        rewards[dialog_field(dialog, "simulation")] += "p" if dialog_field(dialog, "reward") else "f"
    pass_k = build_results([summary(letters) for letters in rewards.values()], {})["overall"]["pass_k"]
    assert [round(value, 3) for value in pass_k.values()] == [0.420, 0.273, 0.220, 0.200]
