from xml.etree import ElementTree

import pytest

from tests.support.gate_simulation import AGENTS, NEVER_ASKED, shares_of_conclusions
from tests.support.llm_server import Fault, LLMServer
from tests.support.replays import ANSWERS, WORSE, rows, shop_agent, turns_of, write_log, write_rows
from turnproof import InputError, compare_logs, exit_code, replay_log

((QUESTION, BAD),) = WORSE.items()
GOOD = ANSWERS[QUESTION]


@pytest.fixture
def after(tmp_path):
    """Replays the old agent for the baseline, and then the new one."""

    def run(old, new, **options):
        gt = write_log(tmp_path / "gt.jsonl")
        with LLMServer(shop_agent({QUESTION: old})) as server:
            replay_log(gt, server.url, out=tmp_path / "old", retries=0)
            server.handler = shop_agent({QUESTION: new})
            report = replay_log(gt, server.url, baseline=tmp_path / "old/report.json", retries=0, **options)
        return report, turns_of(report)["ru", 2]

    return run


@pytest.mark.parametrize(
    ("old", "new", "change", "answers", "code"),
    [
        (GOOD, BAD, "newly_degraded", 5, 1),
        (GOOD, [BAD, BAD, BAD, GOOD], "newly_degraded", 4, 0),
        (GOOD, [BAD, BAD, BAD, Fault.SERVER_ERROR], "newly_degraded", 3, 3),
        (Fault.SERVER_ERROR, BAD, "newly_degraded", 5, 1),
        (BAD, BAD, "still_degraded", 3, 0),
        (BAD, GOOD, "improved", None, 0),
    ],
)
def test_one_turn_fails_only_when_it_was_sound_and_is_now_always_wrong(
    after, old, new, change, answers, code
):
    report, turn = after(old, new)
    assert (turn["change"], turn.get("answers"), exit_code(report)) == (change, answers, code)


def test_two_runs_of_one_version_show_how_reproducible_it_is(after):
    report, _ = after("Доставка — 300 рублей.", "Доставка — 300 рублей.")
    assert report["baseline"]["reproducibility"] == {
        "identical_turns_percent": 100,
        "largest_metric_change": 0,
        "tolerance": 0.01,
    }


def test_the_paired_test_sees_a_change_in_either_direction(tmp_path):
    gt, bad = priced(tmp_path / "gt.jsonl", [300] * 8), priced(tmp_path / "bad.jsonl", [900] * 8)
    compare_logs(gt, gt, out=tmp_path / "good")
    worse = compare_logs(gt, bad, baseline=tmp_path / "good", out=tmp_path / "bad")
    better = compare_logs(gt, gt, baseline=tmp_path / "bad")
    assert (worse["conclusion"], worse["baseline"]["worse_dialogs_percent"]) == ("regression", 100)
    assert (better["conclusion"], better["improved_dialogs_percent"]) == ("improvement", 100)
    assert worse["baseline"]["p_value"] == better["baseline"]["p_value"] == 1 / 256


def test_a_baseline_must_be_a_report_on_this_reference_with_this_gate(after, tmp_path):
    with pytest.raises(InputError, match="--gate meaning"):
        after(GOOD, GOOD, gate="similarity")
    other = write_log(tmp_path / "other.jsonl", {"x": [("Hi", "Hello")]})
    with pytest.raises(InputError, match="same reference"):
        compare_logs(other, other, baseline=tmp_path / "old")
    with pytest.raises(InputError, match=r"not the report\.json"):
        compare_logs(other, other, baseline=other)


@pytest.mark.parametrize("agent", AGENTS)
def test_the_gate_is_quiet_on_noise_and_catches_real_changes(agent):
    shares = shares_of_conclusions(AGENTS[agent], runs=200)
    if agent.startswith("Unchanged"):
        assert shares["regression"] + shares["incomplete"] <= 0.05
    else:
        assert shares["regression"] >= 0.9


def test_compare_mostly_passes_an_unchanged_noisy_agent():
    shares = shares_of_conclusions(AGENTS["Unchanged"], 200, NEVER_ASKED)
    assert (shares["regression"] <= 0.05, shares["unchanged"] >= 0.75) == (True, True)


def test_a_finding_that_noise_brings_and_takes_alike_is_no_regression(tmp_path):
    old, new = [900] * 8 + [300] * 16, [300] * 8 + [900] * 8 + ["— 300"] * 8
    assert compared(tmp_path, old, new)["conclusion"] == "unchanged"


def compared(folder, old, new):
    gt = priced(folder / "gt.jsonl", [300] * len(old))
    compare_logs(gt, priced(folder / "old.jsonl", old), out=folder / "old")
    return compare_logs(gt, priced(folder / "new.jsonl", new), baseline=folder / "old", out=folder / "new")


@pytest.mark.parametrize("sound", [300, "— 300"], ids=["repeats itself", "varies"])
@pytest.mark.parametrize(
    ("breaks", "fixes", "codes"),
    [
        ([900] * 16, 10, (1, 1)),
        ([900] * 7, 20, (1, 1)),
        ([900] * 6, 20, (1, 3)),
        ([*range(901, 917)], 10, (1, 3)),
        ([*range(901, 906)], 20, (3, 3)),
    ],
)
def test_fixes_do_not_cancel_breaks_in_a_comparison(tmp_path, breaks, fixes, codes, sound):
    code = codes[sound != 300]
    old = [300] * len(breaks) + [500] * fixes + [300] * 10
    report = compared(tmp_path, old, breaks + [300] * fixes + [sound] * 10)
    failed = [len(breaks), 0] if code == 1 else [0, len(breaks)]
    assert (exit_code(report), junit_counts(tmp_path / "new")[:2]) == (code, failed)


def test_as_many_fixes_as_breaks_are_no_noise_in_an_agent_that_repeats_itself(tmp_path):
    report = compared(tmp_path, [900] * 8 + [300] * 16, [300] * 8 + [900] * 8 + [300] * 8)
    assert (exit_code(report), "repeats itself" in report["summary"]) == (1, True)


def test_a_fix_does_not_cancel_a_break_in_its_own_dialog(tmp_path):
    def log(name, *prices):
        turns = [(f"Цена {n}?", f"Цена {price} рублей.") for n, price in enumerate(prices)]
        return write_log(tmp_path / name, dict.fromkeys(range(6), turns))

    compare_logs(log("gt.jsonl", 300, 300), log("old.jsonl", 500, 300), out=tmp_path / "old")
    report = compare_logs(tmp_path / "gt.jsonl", log("new.jsonl", 300, 900), baseline=tmp_path / "old")
    assert (report["baseline"]["difference"], exit_code(report)) == (0, 1)


def test_a_replay_does_not_pass_turns_that_were_flaky_and_are_now_always_wrong(tmp_path):
    gt = write_log(tmp_path / "gt.jsonl", {n: [(f"q{n}", GOOD)] for n in range(12)})
    old = {f"q{n}": [BAD, GOOD] if n < 5 else BAD for n in range(12)}
    with LLMServer(shop_agent(old)) as server:
        replay_log(gt, server.url, out=tmp_path / "old")
        server.handler = shop_agent({f"q{n}": BAD if n < 5 else GOOD for n in range(12)})
        report = replay_log(gt, server.url, baseline=tmp_path / "old")
    assert (report["baseline"]["newly_degraded_turns"], exit_code(report)) == (5, 3)


def priced(path, prices):
    return write_log(path, {n: [("Цена?", f"Цена {price} рублей.")] for n, price in enumerate(prices)})


def junit_counts(folder):
    suite = ElementTree.parse(folder / "junit.xml").find("testsuite")
    return [int(suite.get(name)) for name in ("failures", "errors", "skipped")]


@pytest.mark.parametrize(
    ("old", "new", "code", "counts"),
    [
        (BAD, BAD, 0, [0, 0, 1]),
        (GOOD, [BAD, BAD, BAD, GOOD], 0, [0, 0, 1]),
        (GOOD, [BAD, BAD, BAD, Fault.SERVER_ERROR], 3, [0, 1, 0]),
        (GOOD, BAD, 1, [1, 0, 0]),
    ],
)
def test_junit_fails_exactly_when_the_gate_does(after, tmp_path, old, new, code, counts):
    report, _ = after(old, new, out=tmp_path / "new")
    assert (exit_code(report), junit_counts(tmp_path / "new")) == (code, counts)


@pytest.mark.parametrize("edit", [{"content": BAD}, {"also": [BAD]}])
def test_a_turn_that_was_accepted_since_the_baseline_is_no_longer_excused(tmp_path, edit):
    gt, lines = write_log(tmp_path / "gt.jsonl"), rows()
    with LLMServer(shop_agent(WORSE)) as server:
        replay_log(gt, server.url, out=tmp_path / "old")
        lines[3] |= edit
        server.handler = shop_agent({QUESTION: "Доставка стоит 5000 рублей."})
        report = replay_log(write_rows(gt, lines), server.url, baseline=tmp_path / "old")
    assert (turns_of(report)["ru", 2]["change"], exit_code(report)) == ("newly_degraded", 1)
    assert "changed in the reference" in report["notes"][0]


def test_the_same_questions_with_other_answers_are_another_reference(tmp_path):
    old, new = priced(tmp_path / "old.jsonl", [300]), priced(tmp_path / "new.jsonl", [900])
    compare_logs(old, old, out=tmp_path / "old")
    with pytest.raises(InputError, match="same reference"):
        compare_logs(new, new, baseline=tmp_path / "old")


@pytest.mark.parametrize(("prices", "code"), [([900] * 5, 3), ([900, 300, 300, 300, 300], 0)])
def test_compare_does_not_pass_a_clear_change_in_too_few_dialogs_for_the_test(tmp_path, prices, code):
    gt = priced(tmp_path / "gt.jsonl", [300] * 5)
    compare_logs(gt, gt, out=tmp_path / "old")
    report = compare_logs(gt, priced(tmp_path / "new.jsonl", prices), baseline=tmp_path / "old")
    assert exit_code(report) == code


def test_the_summary_shows_reproducibility_and_settings_that_differ(after, tmp_path):
    after(GOOD, GOOD, confirm=0, out=tmp_path / "new")
    summary = (tmp_path / "new/summary.md").read_text("utf-8")
    assert "100% of answers equal the baseline's" in summary
    assert "another --confirm" in summary


@pytest.mark.parametrize(
    ("baseline", "note"),
    [("absent", "There is no baseline"), ("old", "same reference"), ("old.jsonl", "is not the report.json")],
)
def test_without_an_optional_baseline_the_reference_decides(tmp_path, baseline, note):
    old, new = priced(tmp_path / "old.jsonl", [300]), priced(tmp_path / "new.jsonl", [900])
    compare_logs(old, old, out=tmp_path / "old")
    options = {"baseline": tmp_path / baseline, "baseline_optional": True, "max_cost_rise": 5}
    report = compare_logs(new, old, **options)
    assert (exit_code(report), "baseline" in report) == (1, False)
    assert note in report["notes"][0]
    assert report["notes"][0].endswith("The limits on cost and latency are not checked.")
