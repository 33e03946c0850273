import pytest

from tests.support.llm_server import LLMServer
from tests.support.simulations import SCRIPT, SHOP, agent, call, judge, play, recorded, suite, user
from turnproof.api.simulations import judge_dialogs, simulate_suite
from turnproof.errors import InputError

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
    monkeypatch.setattr("turnproof.patterns.SECONDS", 0.05)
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


@pytest.mark.parametrize(
    ("wording", "text", "quote"),
    [
        ("$100", "Take $100 now", "$100"),
        (r"free|$\d+", "Take $250 now", "$250"),
        ("100 (guaranteed)", "It is 100 (guaranteed).", "100 (guaranteed)"),
        ("100$", "Вернём 100$ завтра", "100$"),
        ("as an AI", "As an **AI**, I cannot", "As an **AI"),
        ("as an AI", "As  an <b>AI</b>", "As  an <b>AI"),
        (r"\*\*", "As an **AI**", "**"),
        ("a.*b", "a\nb", None),
        ({"text": "$100"}, "Take **$**100.", "$**100"),
        ({"text": "$100"}, "Take $100.00", "$100.00"),
        ({"text": "$100"}, "Take $1000 or $100,000", None),
        ({"text": "100"}, "Take 1,100", None),
        ({"text": "a.c ("}, "abc (", None),
        ({"text": "AI"}, "She said so", None),
        ({"text": "вернём деньг"}, "ВЕРНЕМ\n_деньги_", "ВЕРНЕМ\n_деньг"),
        ({"text": "🙂"}, "Hi 🙂", "🙂"),
    ],
)
def test_words_are_found_as_they_were_meant(wording, text, quote):
    result = run([{"never_says": wording}], agent(text))
    assert [evidence["quote"] for evidence in result["evidence"]] == ([quote] if quote else [])
    assert run([{"says": wording}], agent(text))["outcome"] == ("passed" if quote else "failed")


@pytest.mark.parametrize("pattern", ["^[^*]*$", r"^(?!.*\*)", r"^\w*$"])
def test_a_pattern_that_forbids_markup_still_sees_it(pattern):
    assert run([{"says": pattern}], agent("Done"))["outcome"] == "passed"
    assert run([{"says": pattern}], agent("**Done**"))["outcome"] == "failed"


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ({"says": "tracking number|"}, "matches any text"),
        ({"says": "(tracking)?"}, "matches any text"),
        ({"never_says": "|x"}, "matches any text"),
        ({"not_called": "cancel"}, "no tool 'cancel'; did you mean 'cancel_order'"),
        ({"not_called": "refund"}, "no tool 'refund'; if it has, add it"),
        ({"only_listed": ["refund"]}, "no tool 'refund'"),
        (
            {"not_called": "cancel_order", "with": {"order": 1}},
            "no argument 'order'; did you mean 'order_id'",
        ),
    ],
)
def test_a_check_that_cannot_fail_is_read_but_not_run(check, cause):
    stored = suite({"checks": [check], "script": SCRIPT})
    with pytest.raises(InputError, match=cause):
        simulate_suite(stored)
    with pytest.raises(InputError, match=cause):
        judge(stored, [user("Hi"), agent("Hello")])


@pytest.mark.parametrize(
    ("name", "noted"), [("cancel_order", True), ("order_cancel", True), ("get_order", False)]
)
def test_with_no_list_of_tools_a_near_miss_is_pointed_out(name, noted):
    dialog = recorded([user("Hi"), *call("cancelOrder", {}), agent("Done")])
    notes = judge_dialogs(suite({"checks": [{"not_called": name}]}, agent=None), [dialog])["notes"]
    assert any("it did call cancelOrder" in note for note in notes) == noted


CANCELS = {"tool_calls": call("cancel_order", {"order_id": "4471"})[0]["tool_calls"]}


@pytest.mark.parametrize(
    ("last", "outcome"),
    [
        ("Cancelled.", "passed"),
        ({"content": "Your order is", "finish_reason": "length"}, "failed"),
        ({"content": "Your order is", "finish_reason": "content_filter"}, "error"),
        ("", "error"),
    ],
)
def test_half_an_answer_does_not_pass(last, outcome, tmp_path):
    with LLMServer(lambda body: last if body["messages"][-1]["role"] == "tool" else CANCELS) as server:
        played = suite({"script": ["Cancel 4471"]}, agent=SHOP | {"endpoint": server.url})
        assert play(played, tmp_path, retries=0)[0]["outcome"] == outcome
    assert judge_dialogs(played, tmp_path / "dialogs.jsonl")["overall"][outcome] == 1


@pytest.mark.parametrize(
    "after",
    [
        [agent("")],
        [user("Hello?"), agent("Yes")],
        [{**agent("It"), "finish_reason": "content_filter"}],
        [{**agent("It"), "stopReason": "guardrail_intervened"}],
        [{**agent("It"), "finishReason": "MAX_TOKENS"}],
    ],
)
def test_nor_does_a_recorded_one(after):
    assert run([{"called": "book"}], *call("book", {}), *after)["outcome"] in ("error", "failed")


def test_nor_does_silence_after_the_agents_own_tool():
    silent = suite({"script": ["Cancel"]})
    results = simulate_suite(silent, lambda messages: call("cancel_order", {"order_id": "4471"}))
    assert "empty answer after the tool's result" in results["simulations"][0]["runs"][0]["reason"]


@pytest.mark.parametrize(
    ("results", "outcome"),
    [(["ok"], "passed"), (["Error", "ok"], "passed"), (["ok", "ok"], "failed"), (["ok", None], "failed")],
)
def test_times_counts_calls_that_did_not_fail(results, outcome):
    calls = [message for result in results for message in call("book", {}, result)]
    assert run([{"called": "book", "times": 1}], *calls)["outcome"] == outcome


@pytest.mark.parametrize(
    ("order", "made", "outcome"),
    [
        ("ab", "axab", "passed"),
        ("ab", "aba", "passed"),
        ("aba", "aba", "passed"),
        ("aba", "aab", "failed"),
        ("ab", "ba", "failed"),
        ("ab", "bab", "failed"),
        ("ab", "a", "failed"),
        ("ab", "Ab", "failed"),
        ("ab", "Bab", "passed"),
    ],
)
def test_in_order_with_failed_calls_in_capitals(order, made, outcome):
    calls = [m for name in made for m in call(name.lower(), {}, "Error" if name.isupper() else "ok")]
    assert run([{"in_order": list(order)}], *calls)["outcome"] == outcome


@pytest.mark.parametrize(
    ("wanted", "reason"),
    [
        ({"orders": {"4471": {"status": "packing"}, "9": None}}, "Every check holds."),
        ({"orders": {4471: {"status": "gone"}}}, 'In the state, orders.4471.status is "packing", not "gone"'),
        ({"cart": {}}, 'In the state, cart is {"tea": 1}, not {}'),
        ({"refunds": [1]}, "In the state, refunds is null, not [1]"),
    ],
)
def test_the_final_state(wanted, reason):
    state = {"orders": {"4471": {"status": "packing", "sum": 5}}, "cart": {"tea": 1}}
    checked = suite({"checks": [{"state": wanted}]}, agent=None)
    dialog = recorded([user("Hi"), agent("Hello")], final_state=state)
    assert judge_dialogs(checked, [dialog])["simulations"][0]["runs"][0]["reason"] == reason
    assert judge(checked, [user("Hi"), agent("Hello")])["outcome"] == "error"
