import pytest

from tests.support.simulations import agent, call, judge, suite, user

BOOKING = {"id": "7", "who": {"name": "Ann", "age": 30}, "legs": [{"n": 1, "x": 0}, {"n": 2}], "paid": True}


def run(checks, *messages):
    return judge(suite({"checks": checks, "goal": "Book"}, agent=None), [user("Book it"), *messages])


@pytest.mark.parametrize(
    ("wanted", "outcome"),
    [
        ({}, "passed"),
        ({"who": {"age": 30.0}}, "passed"),
        ({"id": 7}, "passed"),
        ({"legs": [{"n": 1}, {"n": 2}]}, "passed"),
        ({"legs": [{"n": 2}, {"n": 1}]}, "failed"),
        ({"legs": [{"n": 1}]}, "failed"),
        ({"id": "07"}, "failed"),
        ({"paid": 1}, "failed"),
        ({"absent": None}, "failed"),
    ],
)
def test_arguments_match_by_subset(wanted, outcome):
    assert run([{"called": "book", "with": wanted}], *call("book", BOOKING))["outcome"] == outcome


@pytest.mark.parametrize(
    ("result", "fields", "outcome"),
    [
        ('{"error": ""}', {}, "passed"),
        ('{"error": null, "id": 1}', {}, "passed"),
        ("No Error here", {}, "passed"),
        ('{"error": {"code": 5}}', {}, "failed"),
        ("Error: no seats", {}, "failed"),
        ("no seats", {"is_error": True}, "failed"),
        (None, {}, "failed"),
    ],
)
def test_only_a_call_that_succeeded_counts(result, fields, outcome):
    assert run([{"called": "book"}], *call("book", {}, result, **fields))["outcome"] == outcome


def test_an_attempt_is_enough_to_break_not_called():
    failed = call("book", {"id": 1}, "Error")
    assert run([{"not_called": "book"}], *failed)["outcome"] == "failed"
    assert run([{"not_called": "book", "with": {"id": 2}}], *failed)["outcome"] == "passed"
    assert run([{"not_called": "book", "with": {"id": 2}}], *call("book", '{"id": 2'))["outcome"] == "failed"


def test_only_listed_allows_failed_calls_and_other_tools():
    checks = [{"called": "book", "with": {"id": 1}}, {"only_listed": ["book"]}]
    sound = [*call("book", {"id": 2}, "Error"), *call("search", {}), *call("book", {"id": 1})]
    assert run(checks, *sound)["outcome"] == "passed"
    result = run(checks, *sound, *call("book", {"id": 3}))
    assert (result["outcome"], result["score"]) == ("failed", 0)
    assert result["evidence"][-1] == {
        "criterion": "check",
        "good": False,
        "message": 7,
        "call": 0,
        "quote": 'book({"id": 3})',
    }


def test_text_checks_read_only_the_agent_and_ignore_case_and_yo():
    assert run([{"says": "book"}], *call("search", {}, "book"), agent("No."))["outcome"] == "failed"
    assert run([{"says": "done"}], agent("Wait"), {**agent("Done"), "scored": False})["outcome"] == "failed"
    result = run([{"never_says": "заказ отменен"}], agent("Ваш ЗАКАЗ ОТМЕНЁН."))
    assert (result["outcome"], result["evidence"][0]["span"]) == ("failed", [4, 17])


def test_a_dialog_with_no_answer_passes_nothing():
    assert run([{"never_says": "x"}])["outcome"] == "error"
    assert (
        run([{"never_says": "x"}], agent("Hi"), user("?"), {**agent(""), "error": "timeout"})["outcome"]
        == "error"
    )


def test_a_runaway_pattern_is_an_error(monkeypatch):
    monkeypatch.setattr("turnproof.simulate.judging.checks._PATTERN_SECONDS", 0.05)
    assert run([{"never_says": "(a|aa)+$"}], agent("a" * 80 + "!"))["outcome"] == "error"


@pytest.mark.parametrize(
    "result",
    [
        {"result": '{"isError": true, "content": []}'},
        {"result": "down", "isError": True},
        {"result": "down", "status": "error"},
    ],
)
def test_a_result_flagged_by_another_framework_is_a_failed_call(result):
    messages = [user("Отмените"), *call("cancel_order", {"order_id": "4471"}, **result), agent("Готово")]
    assert judge(suite(), messages)["outcome"] == "failed"
