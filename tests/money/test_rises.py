import random

import pytest

from turnproof.agents.usage import Usage
from turnproof.money.prices import Prices
from turnproof.money.rises import Measured, Measures, against_baseline
from turnproof.options.common import Money
from turnproof.stats import student_99

LIMITS = Money(max_cost_rise=5, max_latency_rise=5)


def run(rng, turns, tokens=1.0, pace=1.0, model="gpt-5-mini"):
    """Turns differ from each other, each answer is jittered, and one in twenty stalls."""
    each = {
        ("d", n): Measured(
            Usage(round(tokens * (500 + 40 * n)), round(tokens * 200 * rng.lognormvariate(0, 0.5))),
            pace * (500 + 20 * n) * rng.lognormvariate(0, 0.5) * (10 if rng.random() < 0.05 else 1),
        )
        for n in range(turns)
    }
    return Measures({"model": model}, each)


def failures(turns, trials, **change):
    rng = random.Random(0)
    found = (
        against_baseline(run(rng, turns), run(rng, turns, **change), Prices(), LIMITS) for _ in range(trials)
    )
    return [limit["name"] for each in found for limit in each.limits if limit["status"] == "failed"]


@pytest.mark.parametrize("turns", [2, 5, 40])
def test_an_unchanged_jittery_agent_hardly_ever_fails_either_limit(turns):
    assert len(failures(turns, 300)) <= 6


def test_a_doubled_cost_and_latency_are_found_through_the_same_jitter():
    failed = failures(40, 100, tokens=2, pace=2)
    assert failed.count("cost") == 100
    assert failed.count("latency") >= 80


def steady(usage=None, latency=None, model="gpt-5-mini"):
    return Measures({"model": model}, {("d", n): Measured(usage or Usage(), latency) for n in range(8)})


def test_a_few_milliseconds_are_no_rise_however_steady():
    found = against_baseline(steady(latency=0.2), steady(latency=9), Prices(), Money(max_latency_rise=5))
    assert (found.status, found.sentences) == ("passed", [])
    assert "may be noise" in found.notes[0]


def test_one_stall_does_not_make_a_few_milliseconds_a_rise():
    now = steady(latency=9)
    now.each["d", 0] = Measured(Usage(), 300)
    assert against_baseline(steady(latency=1), now, Prices(), Money(max_latency_rise=5)).status == "passed"


def test_a_cold_cache_is_a_note_and_no_failure():
    warm, cold = steady(Usage(5000, 10, cached_tokens=4800)), steady(Usage(5000, 10))
    found = against_baseline(warm, cold, Prices(), Money(max_cost_rise=5))
    assert (found.status, found.sentences) == ("passed", [])
    assert "fewer cached tokens" in found.notes[0]


@pytest.mark.parametrize(
    ("before", "now", "status", "said"),
    [
        (steady(Usage(9, 1), model="ours"), steady(Usage(90, 10), model="ours"), "failed", "Token use rose"),
        (steady(Usage(9, 1)), steady(Usage(9, 1), model="ours"), "incomplete", "without a price"),
        (steady(Usage(9, 1)), steady(), "incomplete", "must have counted the tokens"),
        (steady(), steady(Usage(9, 1)), "incomplete", "must have counted the tokens"),
    ],
)
def test_an_unknown_cost_never_passes_for_no_rise(before, now, status, said):
    found = against_baseline(before, now, Prices(), Money(max_cost_rise=50))
    assert found.status == status
    assert said in found.sentences[0]


@pytest.mark.parametrize(
    ("freedom", "table"), [(1, 63.657), (3, 5.841), (4, 4.604), (10, 3.169), (120, 2.617)]
)
def test_students_t_agrees_with_the_tables(freedom, table):
    assert student_99(freedom) == pytest.approx(table, rel=0.02)
