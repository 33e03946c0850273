import pytest

from turnproof.replay.confirm import settle
from turnproof.replay.widespread import raise_widespread


def verdicts(answers_by_dialog):
    """Each answer has the same doubt, too weak to fail a turn alone."""
    doubt = {"kind": "omission", "text": "“Prices rise in April.” is missing", "risk": 0.3}
    results = [
        (
            dialog,
            {
                "turn": turn,
                "expected": f"{answer} Prices rise in April.",
                "actual": answer,
                "verdict": "same",
                "reasons": [],
                "notes": [dict(doubt)],
            },
        )
        for turn, (dialog, answer) in enumerate(answers_by_dialog, 1)
    ]
    raise_widespread(results, 0.5)
    return {result["verdict"] for _, result in results}


def test_a_doubt_that_other_dialogs_show_too_counts():
    assert verdicts([("a", "It costs $20."), ("b", "The plan has 5 GB.")]) == {"degraded"}


def test_a_doubt_within_one_dialog_stays_a_note():
    assert verdicts([("a", "It costs $20."), ("a", "The plan has 5 GB.")]) == {"same"}


def test_repeats_of_the_same_texts_are_no_further_evidence():
    assert verdicts([(dialog, "It costs $20.") for dialog in "abcd"]) == {"same"}


def settled(risks, *, turns=30, kind="omission", rewords=True, **extras):
    """One turn of a run, whose answers have one finding at these risks."""

    def answer(number, risk):
        found = [{"kind": kind, "text": "a doubt", "expected_span": [0, 5], "risk": risk}] if risk else []
        texts = {"turn": 1, "expected": "Hello", "actual": f"answer {number * rewords}", **extras}
        if risk >= 0.5:
            return {**texts, "verdict": "degraded", "reasons": found}
        return {**texts, "verdict": "same", "reasons": [], "notes": found}

    first, *again = (answer(*each) for each in enumerate(risks))
    raise_widespread([("a", first), *((str(n), answer(n, 0)) for n in range(1, turns))], 0.5)
    settle(first, again, 2, 0.5)
    return first


@pytest.mark.parametrize(
    ("risks", "run", "verdict"),
    [
        ([0.6] * 3, {"samples": 4}, "degraded"),
        ([0.7] * 3, {}, "same"),
        ([0.85] * 3, {}, "degraded"),
        ([0.7] * 3, {"kind": "number"}, "degraded"),
        ([0.5] * 3, {"rewords": False}, "degraded"),
        ([0.5] * 3, {"turns": 3}, "degraded"),
        ([0.85, 0, 0.85], {"samples": 4}, "degraded"),
        ([0.8, 0, 0.8], {"samples": 4}, "flaky"),
        ([0.97, 0, 0.97], {"samples": 4}, "degraded"),
    ],
)
def test_a_lone_loss_must_be_surer_where_chance_has_many_tries(risks, run, verdict):
    assert settled(risks, **run)["verdict"] == verdict


def test_a_steady_doubt_that_does_not_fail_is_a_note():
    assert [note["text"] for note in settled([0.6] * 3)["notes"]] == ["a doubt"]


def test_a_faint_doubt_is_not_shown():
    assert "notes" not in settled([0.15])
