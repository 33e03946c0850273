import csv

import pytest

from tests.support.replays import write_log, write_rows
from turnproof.replay.calibrate import propose

PAIRS = [
    *((f"-{n} °C ночью, ветер.", f"Ночью -{n} °C, ветер.", "same") for n in range(1, 5)),
    *(
        (f"Заказ приедет через {n} дня.", "Пароль можно сменить в настройках.", "degraded")
        for n in range(2, 5)
    ),
]


@pytest.fixture
def pairs(tmp_path):
    return write_rows(
        tmp_path / "pairs.jsonl", [{"reference": a, "actual": b, "label": x} for a, b, x in PAIRS]
    )


def test_the_threshold_separates_the_labels_and_stays_at_the_default_when_that_does():
    examples = [(0.1, False), (0.2, False), (0.6, False), (0.8, True), (0.9, True), (1.0, True)]
    assert propose(examples, default=0.5).threshold == 0.7
    assert propose(examples, default=0.5).at_default.false_alarms.count == 1
    assert propose(examples, default=0.75).threshold == 0.75


def test_the_mistakes_to_expect_are_not_those_on_the_fitted_labels():
    examples = [(0.1, False), (0.1, False), (0.1, False), (0.2, True), (0.9, True), (0.9, True)]
    proposal = propose(examples, default=0.5)
    assert (proposal.threshold, proposal.expected.misses.count) == (0.15, 1)


def test_pairs_give_thresholds_for_both_gates_with_intervals(turnproof, pairs):
    code, printed = turnproof("calibrate", pairs)
    assert code == 0
    assert all(f"use --{name}-threshold" in printed for name in ("meaning", "turn", "dialog"))
    assert "misses 0 of 3, 0% (0% to 56%); false alarms 0 of 4, 0% (0% to 49%)" in printed


def test_a_reports_table_as_a_spreadsheet_saves_it_gives_the_same(turnproof, pairs, tmp_path):
    logs = [{n: [("", pair[side])] for n, pair in enumerate(PAIRS)} for side in (0, 1)]
    turnproof(
        "compare", *(write_log(tmp_path / f"{n}.jsonl", log) for n, log in enumerate(logs)), "--out", "out"
    )
    with (tmp_path / "out/turns.csv").open(encoding="utf-8-sig", newline="") as file:
        table = list(csv.DictReader(file))
    with (tmp_path / "labels.csv").open("w", encoding="cp1251", newline="") as file:
        writer = csv.DictWriter(file, table[0], delimiter=";", extrasaction="ignore")
        writer.writeheader()
        for row in table:
            writer.writerow(row | {"label": f" {PAIRS[int(row['dialog_id'])][2].title()}", "reasons": ""})
    assert turnproof("calibrate", "labels.csv") == turnproof("calibrate", pairs)


@pytest.mark.parametrize(("label", "cause"), [("maybe", "line 1: the label is 'maybe'"), ("", "at least 3")])
def test_labels_that_cannot_be_used_are_refused(turnproof, tmp_path, label, cause):
    labels = write_rows(tmp_path / "pairs.jsonl", [{"reference": "Да", "actual": "Нет", "label": label}])
    code, printed = turnproof("calibrate", labels)
    assert (code, cause in printed) == (2, True)


def test_the_risks_of_the_run_are_taken_over_those_of_the_bare_pairs(turnproof, tmp_path):
    """With samples, a run may have found little risk where the two texts alone show much."""
    risks = [("same", "0,6"), ("degraded", "0,8")] * 3
    rows = [f"Fee is $5.;Fee is $9.;{label};{risk}" for label, risk in risks]
    (tmp_path / "turns.csv").write_text("\n".join(["expected;actual;label;risk", *rows]), encoding="utf-8")
    assert "--meaning-threshold 0.7" in turnproof("calibrate", tmp_path / "turns.csv")[1]
