import pytest

from tests.support.llm_server import Fault, LLMServer
from tests.support.replays import (
    ANSWERS,
    WORSE,
    rows,
    shop_agent,
    turns_of,
    verdicts_of,
    write_log,
    write_rows,
)
from turnproof import InputError, compare_logs, exit_code, replay_log
from turnproof.replay.conclusion import conclude
from turnproof.replay.settings import Gate

((QUESTION, BAD),) = WORSE.items()
GOOD, FAILS = ANSWERS[QUESTION], Fault.SERVER_ERROR


@pytest.fixture
def replay(tmp_path):
    def run(replies, lines=None, **options):
        gt = write_rows(tmp_path / "gt.jsonl", lines or rows())
        with LLMServer(shop_agent({QUESTION: replies})) as server:
            return replay_log(gt, server.url, retries=0, **options), server.count - 4

    return run


@pytest.mark.parametrize(
    ("replies", "confirm", "verdict", "code"),
    [
        ([BAD], 2, "degraded", 1),
        ([BAD, GOOD, BAD], 2, "degraded", 1),
        ([BAD, GOOD], 2, "flaky", 0),
        ([BAD, GOOD], 1, "flaky", 0),
        ([BAD, GOOD], 0, "degraded", 1),
        ([BAD, FAILS], 2, "degraded", 1),
        ([BAD, FAILS, GOOD], 2, "error", 3),
    ],
)
def test_only_a_flagged_turn_is_asked_again_and_most_answers_decide(replay, replies, confirm, verdict, code):
    report, asked_again = replay(replies, confirm=confirm)
    assert (verdicts_of(report), exit_code(report), asked_again) == ({("ru", 2): verdict}, code, confirm)


def test_an_error_has_no_metrics_and_stays_out_of_the_averages(replay):
    report, _ = replay(FAILS)
    assert turns_of(report)["ru", 2]["sem_sim"] is None
    assert (report["overall"]["avg_bleu"], report["overall"]["error_turns"]) == (1, 1)
    assert (report["conclusion"], report["error_dialogs"]) == ("incomplete", ["ru"])


@pytest.mark.parametrize(("allowed", "code"), [(24.9, 1), (25, 0)])
def test_max_degraded_is_a_percent_of_turns_and_junit_agrees(replay, tmp_path, allowed, code):
    assert exit_code(replay(BAD, max_degraded=allowed, out=tmp_path / "out")[0]) == code
    assert ("<failure" in (tmp_path / "out/junit.xml").read_text("utf-8")) == bool(code)


def test_a_share_of_exactly_max_degraded_passes():
    turns = [{"verdict": "degraded"}] * 69 + [{"verdict": "same"}] * 1431
    assert conclude([{"turns": turns, "degraded_turns": 69}], Gate(max_degraded=4.6))[0] == "unchanged"


def test_similarity_misses_a_changed_number_that_meaning_finds(replay):
    near = "Доставка стоит 350 рублей."
    assert replay(near, gate="similarity")[0]["conclusion"] == "unchanged"
    report, _ = replay(near)
    assert (report["degraded_dialogs"], report["similarity_rule"]["degraded_dialogs"]) == (["ru"], [])


@pytest.mark.parametrize(("allowed", "code"), [(49, 1), (50, 0)])
def test_the_similarity_gate_counts_dialogs(replay, allowed, code):
    report, _ = replay("Завтра будет дождь.", gate="similarity", max_degraded=allowed)
    assert (report["degraded_dialogs"], exit_code(report)) == (["ru"], code)


def test_a_flaky_turn_does_not_fail_a_dialog_by_its_mean(replay):
    report, _ = replay(["Завтра будет дождь.", GOOD], gate="similarity")
    assert (verdicts_of(report), exit_code(report)) == ({("ru", 2): "flaky"}, 0)


@pytest.mark.parametrize(
    ("marks", "verdict"),
    [
        ({"also": ["Бесплатно.", BAD]}, "identical"),
        ({"varies": [r"\d+ руб"]}, "same"),
        ({"varies": [r"\d+"]}, "degraded"),
    ],
)
def test_the_reference_can_accept_more_than_one_answer(replay, marks, verdict):
    lines = rows()
    lines[3] |= marks
    assert turns_of(replay(BAD, lines)[0])["ru", 2]["verdict"] == verdict


@pytest.mark.parametrize(
    "reference",
    [{"content": ""}, {"content": "", "error": "timeout"}, {"content": "Сбой 502", "error": "502"}],
)
@pytest.mark.parametrize("answer", [GOOD, "I'm sorry, I can't help with that"])
@pytest.mark.parametrize("gate", ["meaning", "similarity"])
def test_a_turn_whose_reference_has_no_answer_is_untested(replay, reference, answer, gate):
    lines = rows()
    lines[3] |= reference
    report, _ = replay(answer, lines, gate=gate)
    assert (verdicts_of(report), exit_code(report)) == ({("ru", 2): "error"}, 3)
    assert (report["improved_dialogs"], report["similarity_rule"]["degraded_dialogs"]) == ([], [])
    assert "the reference has no answer" in turns_of(report)["ru", 2]["error"]


def test_an_answer_that_the_server_cut_off_is_degraded(replay):
    report, _ = replay({"content": GOOD + " А ещё", "finish_reason": "length"})
    assert "cut_off" in [reason["kind"] for reason in turns_of(report)["ru", 2]["reasons"]]


def test_a_broken_pattern_is_refused_before_any_request(tmp_path):
    with LLMServer() as server, pytest.raises(InputError, match="not a regular expression"):
        replay_log(write_log(tmp_path / "gt.jsonl"), server.url, varies="(")
    assert server.count == 0


def test_two_runs_give_equal_metrics(replay):
    first, second = (replay("Стоимость доставки — 300 ₽.", no_cache=True)[0] for _ in range(2))
    assert [d["averages"] for d in first["dialogs"]] == [d["averages"] for d in second["dialogs"]]
    assert 0 < first["overall"]["min_semantic_similarity"] < 1


def test_compare_never_passes_a_turn_that_the_test_log_lacks(tmp_path):
    extra = rows({"new": [("Hi", "Hello")]})
    report = compare_logs(
        write_log(tmp_path / "gt.jsonl"), write_rows(tmp_path / "t.jsonl", rows()[:6] + extra)
    )
    assert (verdicts_of(report), exit_code(report)) == ({("en", 2): "error"}, 3)
    assert "turn 1 of new" in report["notes"][0]


def test_compare_refuses_logs_with_nothing_in_common(tmp_path):
    other = write_log(tmp_path / "other.jsonl", {"new": [("Hi", "Hello")]})
    with pytest.raises(InputError, match="Nothing to compare"):
        compare_logs(write_log(tmp_path / "gt.jsonl"), other)


def test_compare_of_a_replays_answers_gives_the_replays_turns(replay, tmp_path):
    report, _ = replay(BAD, out=tmp_path / "out", confirm=0)
    assert turns_of(compare_logs(tmp_path / "gt.jsonl", tmp_path / "out/test_dialogs.jsonl")) == turns_of(
        report
    )


def test_repeating_the_text_of_a_recorded_error_does_not_pass(replay):
    lines = rows()
    lines[3] |= {"content": "Сбой 502", "error": "502"}
    report, _ = replay("Сбой 502", lines)
    assert (verdicts_of(report), exit_code(report)) == ({("ru", 2): "error"}, 3)
