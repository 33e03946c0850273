"""Agents that use their tools in another way than the reference did."""

import json

import pytest

from tests.support.llm_server import LLMServer, tool_call
from tests.support.replays import turns_of, write_rows
from turnproof import assert_no_regression, compare_logs, load_dialogs, replay_log, sample
from turnproof.api.accepting import accept
from turnproof.errors import InputError

DONE = "Order 4471 is cancelled."
SORRY = "Sorry, I cannot look that up right now."
USER = ("get_user", {"id": "u1"})
ORDER = ("get_order", {"id": "4471"})
STOCK = ("get_stock", {"item": "kettle"})
CANCEL = ("cancel_order", {"id": "4471"})
WRONG = ("cancel_order", {"id": "4417"})
NOTIFY = ("notify", {"id": "u1"})
HANDLER = f"python:{__name__}:notify"
SUMMARY = "The customer wants a refund of $120 for order 4471 because the kettle arrived broken."


def notify(id):
    return f"sent to {id}"


def reply(*steps):
    """Each call with a result that names it, and each text as an answer."""
    messages = []
    for step in steps:
        if isinstance(step, str):
            messages.append({"role": "assistant", "content": step})
        else:
            messages += [tool_call(*step, "c"), {"role": "tool", "tool_call_id": "c", "content": step[0]}]
    return messages


def dialog(*turns, samples=()):
    messages = []
    for number, steps in enumerate(turns, 1):
        messages += [{"role": "user", "content": f"Request {number}"}, *reply(*steps)]
    if samples:
        messages[-1]["samples"] = list(samples)
    return {"dialog_id": "d", "messages": messages}


def agent(*turns):
    """Takes the given steps in each turn, whatever the results."""

    def answer(body):
        roles = [message["role"] for message in body["messages"]]
        return reply(turns[roles.count("user") - 1][roles[::-1].index("user") // 2])[0]

    return LLMServer(answer)


@pytest.fixture
def replay(tmp_path):
    """The last turn's result, with the tool results that the agent got in it."""

    def run(reference, *turns, suite=None, **options):
        gt = write_rows(tmp_path / "gt.jsonl", [reference]) if reference else tmp_path / "gt.jsonl"
        if suite:
            options["agent"] = tmp_path / "suite.json"
            options["agent"].write_text(json.dumps({"agent": {"tools": suite}}))
        with agent(*turns) as server:
            run.report = replay_log(gt, server.url, out=tmp_path / "out", **options)
        run.requests = server.requests
        turn = turns_of(run.report)["d", len(turns)]
        return turn, [call["result"] for call in turn.get("actual_calls", [])]

    return run


def kinds(turn, where="reasons"):
    return [reason["kind"] for reason in turn.get(where, [])]


@pytest.mark.parametrize(
    ("steps", "note"),
    [
        ([USER, ORDER, ORDER, CANCEL], "tool_extra"),
        ([USER, ORDER, STOCK, CANCEL], "tool_extra"),
        ([ORDER, CANCEL], "tool_missing"),
        ([ORDER, USER, CANCEL], "tool_order"),
        ([USER, ("think", {"thought": "Hm."}), ORDER, CANCEL], "tool_extra"),
    ],
)
def test_other_lookups_are_notes(replay, steps, note):
    turn, _ = replay(dialog([USER, ORDER, CANCEL, DONE]), [*steps, DONE])
    assert (replay.report["conclusion"], turn["verdict"], kinds(turn, "notes")) == (
        "unchanged",
        "same",
        [note],
    )


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        (1, 2, "is called more often than in the reference"),
        (2, 1, "is called less often than in the reference"),
        (0, 1, "is called where the reference does not call it"),
        (1, 0, "is not called where the reference calls it"),
    ],
)
def test_a_repeated_lookup_is_told_from_a_new_one(replay, before, after, said):
    replay(dialog([*[ORDER] * before, CANCEL, DONE]), [*[ORDER] * after, CANCEL, DONE])
    assert [change["text"] for change in replay.report["changes"]] == [f"get_order {said}"]


def test_a_repeated_write_is_said_to_be_one(replay):
    turn, _ = replay(dialog([CANCEL, DONE]), [CANCEL, CANCEL, DONE])
    assert turn["reasons"][0]["text"] == 'cancel_order(id="4471") is called more often than in the reference'


def test_a_read_is_answered_from_other_turns_but_never_across_a_write(replay):
    first = [USER, "Hello."]
    _, results = replay(dialog(first, [CANCEL, ORDER, DONE]), first, [USER, ORDER, CANCEL, USER, ORDER, DONE])
    assert ["unavailable" in result for result in results] == [False, True, False, True, False]


@pytest.mark.parametrize(
    "steps", [[SORRY], [DONE], [("transfer", {"summary": "The lookup has failed."}), SORRY]]
)
def test_a_turn_that_fails_for_want_of_a_result_is_untested(replay, steps):
    turn, _ = replay(dialog([ORDER, CANCEL, DONE]), [STOCK, *steps])
    assert (replay.report["conclusion"], turn["reasons"]) == ("incomplete", [])
    assert "get_stock" in turn["error"]
    assert kinds(turn, "notes") == ["tool_extra"]


@pytest.mark.parametrize(("steps", "kind"), [([WRONG], "tool_changed"), ([CANCEL, WRONG], "tool_extra")])
def test_a_failed_lookup_does_not_excuse_a_wrong_order(replay, steps, kind):
    turn, _ = replay(dialog([CANCEL, NOTIFY, DONE]), [STOCK, *steps, NOTIFY, DONE])
    assert (turn["verdict"], kinds(turn)) == ("degraded", [kind])
    assert [call["changed"] for call in turn["actual_calls"]] == [False] * len(steps) + [True]


def test_a_lookup_that_ends_the_reference_is_its_answer(replay):
    turn, _ = replay(dialog([USER, ORDER]), [ORDER])
    assert turn["verdict"] == "same"
    turn, _ = replay(None, [USER, ("get_order", {"id": "4417"}), SORRY])
    assert (turn["verdict"], kinds(turn)) == ("degraded", ["tool_changed"])


def test_an_effect_comes_from_the_option_then_the_suite_then_the_name(replay):
    reference, steps = dialog([ORDER, DONE]), [DONE]
    assert replay(reference, steps)[0]["verdict"] == "same"
    assert any("reads, which may differ: get_order" in note for note in replay.report["notes"])
    suite = [{"name": "get_order", "effect": "write"}]
    assert replay(reference, steps, suite=suite)[0]["verdict"] == "degraded"
    assert replay(reference, steps, suite=suite, tool_effect="get_*=read")[0]["verdict"] == "same"
    assert not any("assumed" in note for note in replay.report["notes"])


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        (SUMMARY, "The kettle arrived broken, so the customer wants a $120 refund for order 4471.", "same"),
        (SUMMARY, SUMMARY.replace("$120", "$210"), "degraded"),
        (SUMMARY, "The customer needs help.", "degraded"),
        ("Клиент просит вернуть 900 рублей за чайник.", "Клиент хочет возврат 900 рублей за чайник.", "same"),
        (
            "Клиент просит вернуть 900 рублей за чайник.",
            "Клиент просит вернуть 90 рублей за чайник.",
            "degraded",
        ),
        ("no longer needed", "ordered by mistake", "degraded"),
    ],
)
@pytest.mark.parametrize("ending", [[], ["A colleague will help you."]])
def test_free_text_is_compared_by_meaning(replay, old, new, verdict, ending):
    turn, _ = replay(
        dialog([("transfer", {"summary": old}), *ending]), [("transfer", {"summary": new}), *ending]
    )
    assert turn["verdict"] == verdict
    assert set(kinds(turn)) <= {"tool_changed"}


def test_a_reworded_search_gets_the_recorded_result_and_another_search_does_not(replay):
    queries = ["how to cancel an order", "how can I cancel an order", "how to pay for an order"]
    recorded, *others = (("search", {"query": query}) for query in queries)
    _, results = replay(dialog([recorded, DONE]), [*others, DONE])
    assert [result == "search" for result in results] == [True, False]


def test_a_samples_calls_are_no_finding_and_vouch_only_for_its_own_text(replay):
    asks = "Are you sure that you want to cancel it? This cannot be undone."
    reference = dialog([CANCEL, DONE], samples=[asks, reply(CANCEL, NOTIFY, DONE), reply(STOCK)[:1]])
    turn, results = replay(reference, [CANCEL, NOTIFY, DONE])
    assert (turn["verdict"], results) == ("same", ["cancel_order", "notify"])
    assert replay(reference, [asks])[0]["verdict"] == "same"
    assert replay(reference, [DONE])[0]["verdict"] == "degraded"


def test_an_agent_passes_on_the_path_that_it_was_sampled_on(replay, tmp_path):
    gt = write_rows(tmp_path / "gt.jsonl", [dialog([CANCEL, DONE])])
    with agent([NOTIFY, CANCEL, DONE]) as server:
        sample(gt, server.url, samples=2)
    assert replay(None, [NOTIFY, CANCEL, DONE])[0]["verdict"] == "same"
    assert replay(None, [("notify", {"id": "u2"}), CANCEL, DONE])[0]["verdict"] == "degraded"


def test_a_mock_answers_only_what_the_reference_cannot(replay):
    cases = [{"when": {"item": "kettle"}, "mock": "mocked"}]
    suite = [{"name": "get_order", "mock": "mocked"}, {"name": "get_stock", "cases": cases}]
    steps = [ORDER, STOCK, ("get_stock", {"item": "iron"}), DONE]
    _, results = replay(dialog([ORDER, DONE]), steps, suite=suite)
    assert results[:2] == ["get_order", "mocked"]
    assert "unavailable" in results[2]


@pytest.mark.parametrize(
    ("source", "options"),
    [({"mock": "sent"}, {}), ({"handler": HANDLER}, {"run_handlers": True})],
)
def test_a_new_call_is_accepted_once_it_has_a_result(replay, tmp_path, source, options):
    steps = [CANCEL, NOTIFY, DONE]
    suite = [{"name": "cancel_order"}, {"name": "notify", "handler": HANDLER}]
    assert replay(dialog([CANCEL, DONE]), steps, suite=suite)[1] == ["cancel_order", None]
    with pytest.raises(InputError, match="--run-handlers"):
        accept(tmp_path / "out", everything=True, replace=True)
    turn, _ = replay(None, steps, suite=[suite[0], {"name": "notify", **source}], **options)
    assert (kinds(turn), turn["actual"]) == (["tool_extra"], DONE)
    accept(tmp_path / "out", everything=True, replace=True)
    assert replay(None, steps)[0]["verdict"] == "identical"


def test_definitions_are_derived_where_the_log_has_none(replay):
    steps = [("get_order", {"id": "1", "parts": [2]}), ORDER, DONE]
    replay(dialog(steps), steps)
    properties = {"id": {"type": "string"}, "parts": {"type": "array", "items": {"type": "number"}}}
    [tool] = replay.requests[0]["tools"]
    assert tool["function"]["parameters"] == {"type": "object", "properties": properties, "required": ["id"]}
    assert any("derived from the recorded calls" in note for note in replay.report["notes"])


def test_changed_writes_lead_the_changes_of_two_logs(tmp_path):
    def log(name, days, *steps):
        return write_rows(tmp_path / name, [dialog(*[[f"Delivery takes {days} days."]] * 3, [*steps, DONE])])

    report = compare_logs(log("a.jsonl", 3, ORDER, CANCEL), log("b.jsonl", 30, USER, WRONG))
    failing = [(change["kind"], len(change["turns"])) for change in report["changes"] if change["fails"]]
    assert failing == [("tool_changed", 1), ("number", 3)]


def test_a_test_passes_on_another_lookup_and_fails_on_another_write(tmp_path):
    [reference] = load_dialogs(write_rows(tmp_path / "gt.jsonl", [dialog([ORDER, CANCEL, DONE])]))
    with agent([ORDER, ORDER, CANCEL, DONE]) as server:
        assert_no_regression(reference, agent_endpoint=server.url)
    with agent([ORDER, ORDER, WRONG]) as server, pytest.raises(AssertionError, match='"4471" became "4417"'):
        assert_no_regression(reference, agent_endpoint=server.url)
