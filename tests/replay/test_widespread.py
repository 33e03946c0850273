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
