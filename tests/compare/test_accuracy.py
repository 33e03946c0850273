"""A seeded part of the held-out data. It fails when a change makes the verdict worse."""

import random
from dataclasses import replace

import pytest

from benchmarks.labelled import examples
from benchmarks.verdicts import is_wrong, judge

#: By row: how many are judged, and how many of them may be wrong. That is one or two more than today, since
#: other processors round the models' numbers otherwise.
ALLOWED = {
    "5 unchanged": (30, 2),
    "5 restyled": (24, 2),
    "5 faulty": (24, 5),
    "1 unchanged": (20, 2),
    "heldout_support": (60, 3),
    "heldout_support, second writer": (60, 10),
    "heldout_tasks_ru": (60, 5),
}


@pytest.fixture(scope="module")
def held_out():
    """The support pairs of the second writer are harder, so they have a count of their own."""
    return [
        replace(example, row=f"{example.row}, second writer") if example.id.startswith("sup-") else example
        for example in examples()
        if example.held_out
    ]


@pytest.mark.parametrize("row", ALLOWED)
def test_few_answers_are_judged_wrong(held_out, row):
    count, allowed = ALLOWED[row]
    chosen = random.Random(0).sample([example for example in held_out if example.row == row], count)
    assert sum(is_wrong(*judged) for judged in judge(chosen)) <= allowed
