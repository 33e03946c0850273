import pytest

from tests.support.llm_server import Fault, LLMServer, tool_call
from tests.support.replays import ANSWERS, WORSE, read_rows, rows, shop_agent, write_rows
from turnproof import compare_logs, load_dialogs
from turnproof.logs.curation.accepting import with_accepted
from turnproof.replay.accept import choose_answers

((QUESTION, NEW),) = WORSE.items()
REPORT = "turnproof-report/replay/report.json"


@pytest.fixture
def gt(tmp_path):
    return write_rows(tmp_path / "gt.jsonl", [{**row, "ticket": "T-1"} for row in rows()])


@pytest.fixture
def replay(turnproof, gt):
    def run(changes=WORSE):
        with LLMServer(shop_agent(changes)) as server:
            return turnproof("replay", "--gt", gt, "--agent-endpoint", server.url, "--retries", 0)[0]

    return run


@pytest.mark.parametrize("choice", [("--turn", "ru:2"), ("--dialog", "ru"), ("--all",)])
def test_an_accepted_answer_passes_beside_the_old_one_and_one_line_changes(turnproof, gt, replay, choice):
    before = gt.read_text().splitlines()
    assert (replay(), turnproof("accept", REPORT, *choice)[0]) == (1, 0)
    assert "Nothing changed" in turnproof("accept", REPORT, *choice)[1]
    assert [i for i, line in enumerate(gt.read_text().splitlines()) if line != before[i]] == [3]
    assert read_rows(gt)[3] == {**rows()[3], "ticket": "T-1", "also": [NEW]}
    assert (replay(), replay({})) == (0, 0)


def test_a_replaced_answer_is_the_only_right_one(turnproof, gt, replay):
    replay()
    turnproof("accept", REPORT, "--turn", "ru:2", "--replace")
    assert read_rows(gt)[3] == {**rows()[3], "ticket": "T-1", "content": NEW, "samples": [NEW, NEW]}
    assert (replay(), replay({})) == (0, 1)


@pytest.mark.parametrize(
    ("reply", "choice", "cause"),
    [
        (NEW, (), "Flagged: ru:2"),
        (NEW, ("--turn", "ru:9"), "not in the report"),
        (NEW, ("--turn", "ru"), "DIALOG:TURN"),
        (NEW, ("--dialog", "de"), "not in the report"),
        (Fault.SERVER_ERROR, ("--turn", "ru:2"), "ended in an error"),
        (tool_call("price", {}), ("--all",), "--replace"),
        (tool_call("price", {}), ("--all", "--replace"), "no recorded result"),
    ],
)
def test_what_cannot_be_accepted_is_refused_and_nothing_changes(turnproof, gt, replay, reply, choice, cause):
    before = gt.read_bytes()
    replay({QUESTION: reply})
    code, printed = turnproof("accept", REPORT, *choice)
    assert (code, gt.read_bytes()) == (2, before)
    assert cause in printed


def test_a_reference_that_was_edited_since_is_left_alone(turnproof, gt, replay):
    replay()
    gt.write_text(gt.read_text().replace(ANSWERS[QUESTION], "Доставка бесплатна."))
    code, printed = turnproof("accept", REPORT, "--all", "--replace")
    assert (code, "has changed" in printed) == (2, True)


@pytest.mark.parametrize("replace", [False, True])
def test_accepting_in_memory_equals_accepting_in_the_file(turnproof, gt, tmp_path, replace):
    test = write_rows(tmp_path / "test.jsonl", [*rows()[:3], {**rows()[3], "content": NEW}, *rows()[4:]])
    dialogs, report = load_dialogs(gt), compare_logs(gt, test, out="out")
    acceptances = choose_answers(report, dialogs, [("ru", 2)], replace)
    turnproof("accept", "out", "--all", *(["--replace"] if replace else []))
    assert [with_accepted(dialog, acceptances) for dialog in dialogs] == load_dialogs(gt) != dialogs


def test_a_flaky_answer_is_taken_only_by_name(turnproof, gt, replay):
    before = gt.read_bytes()
    assert replay({QUESTION: [NEW, ANSWERS[QUESTION]]}) == 0
    assert (turnproof("accept", REPORT, "--all", "--replace")[0], gt.read_bytes()) == (0, before)
    turnproof("accept", REPORT, "--turn", "ru:2")
    assert read_rows(gt)[3]["also"] == [NEW]


@pytest.fixture
def sampled(gt):
    records = read_rows(gt)
    records[3]["samples"] = [ANSWERS[QUESTION]] * 2
    return write_rows(gt, records)


def test_a_replaced_answer_takes_the_confirming_answers_as_its_samples(turnproof, sampled, replay):
    reworded = "Доставка обойдётся в 900 рублей."
    assert replay({QUESTION: [NEW, reworded, NEW]}) == 1
    turnproof("accept", REPORT, "--all", "--replace")
    assert read_rows(sampled)[3] == {**rows()[3], "ticket": "T-1", "content": NEW, "samples": [reworded, NEW]}


def test_an_answer_replaced_from_a_comparison_has_no_samples(turnproof, sampled, tmp_path):
    test = write_rows(tmp_path / "test.jsonl", [*rows()[:3], {**rows()[3], "content": NEW}, *rows()[4:]])
    compare_logs(sampled, test, out="out")
    turnproof("accept", "out", "--all", "--replace")
    assert read_rows(sampled)[3] == {**rows()[3], "ticket": "T-1", "content": NEW}


def test_an_answer_accepted_beside_the_old_one_leaves_the_samples(turnproof, sampled, replay):
    before = read_rows(sampled)[3]
    replay()
    turnproof("accept", REPORT, "--all")
    assert read_rows(sampled)[3] == {**before, "also": [NEW]}
