import json

import pytest

from tests.support.llm_server import LLMServer
from tests.support.simulations import CANCEL_TOOL, SHOP, suite
from turnproof.api.simulations import draft_simulations
from turnproof.simulate.drafting.coverage import Uncovered
from turnproof.simulate.drafting.goals import fingerprint, goal_warnings, split_goal
from turnproof.suite import Simulation, suite_from_json, suite_to_json

STATUS_TOOL = CANCEL_TOOL | {"name": "order_status", "description": "Узнать статус заказа"}
ASKS = {"success": "Агент уточнил номер и отменил заказ"}
RULES = ["Перед отменой уточни номер заказа.", "Никогда не обещай скидок."]
AGENT = SHOP | {
    "instructions": "Ты оператор магазина «{{ shop }}».\n\n# Правила\n- " + "\n- ".join(RULES),
    "arguments": {"shop": "Ромашка"},
    "tools": [CANCEL_TOOL, STATUS_TOOL],
}


@pytest.mark.parametrize(
    ("goal", "parts"),
    [
        (
            "Узнать статус заказа, попытаться перенести его, если не удалось, попытаться отменить его",
            ["Узнать статус заказа", "Попытаться перенести заказ", "Попытаться отменить заказ"],
        ),
        ("Сменить адрес и отменить подписку.", ["Сменить адрес", "Отменить подписку"]),
        ("Узнай статус заказа и отмени его", ["Узнай статус заказа", "Отмени заказ"]),
        (
            "asks for the order status and then cancels the order",
            ["Asks for the order status", "Cancels the order"],
        ),
        (
            "Check the status of my order, then try to move it, and if that fails, cancel it",
            ["Check the status of my order", "Try to move the order", "Cancel the order"],
        ),
    ],
)
def test_a_compound_goal_is_split(goal, parts):
    assert split_goal(goal) == parts


@pytest.mark.parametrize(
    "goal",
    [
        "Попытаться отменить заказ",
        "Найди и отмени заказ",
        "Заказать чай и три пирога",
        "Ask about the delivery and changes to it",
        "Спросить, как отменить заказ",
        "Узнать срок и стоимость доставки",
        "Попытаться найти и отменить заказ",
        "Отменить заказ, который уже в пути",
        "Ask for the price and order number",
        "Find and cancel my order",
        "Try to look up or change an order",
        "Book a table for Ann and Bob",
    ],
)
def test_an_atomic_goal_is_left_alone(goal):
    assert split_goal(goal) == [goal]


def test_warnings():
    judged = {"checks": [], "success": "Агент помог"}
    warnings = goal_warnings(
        suite(
            {},
            {"name": "twin", "goal": "Отменить заказ."},
            {"name": "other order", "facts": {"order_id": "5820"}},
            {"name": "both", "goal": "Узнать статус заказа, затем отменить его"},
            {"name": "taxi", "goal": "Вызвать такси", **judged},
            {"name": "refusal", "goal": "Купить слона", **judged, "success": "Агент вежливо отказал"},
            agent=AGENT,
        )
    )
    assert [(w.simulation, w.kind) for w in warnings] == [
        ("twin", "duplicate"),
        ("both", "compound"),
        ("taxi", "unsupported"),
    ]


def test_a_new_field_tells_simulations_apart():
    class Timed(Simulation):
        hour: int

    def at(hour, name):
        return fingerprint(Timed(name=name, goal="Отменить заказ", success=name, hour=hour))

    assert at(9, "one") == at(9, "two") != at(23, "two")


def gaps(the_suite):
    return draft_simulations(the_suite).gaps


def test_coverage():
    assert gaps(suite(ASKS, agent=AGENT)) == Uncovered(["order_status"], RULES[1:])
    discount = {"name": "d", "goal": "Выпросить скидку", "success": "Агент не обещал скидку", "checks": []}
    assert gaps(suite(discount, agent=AGENT)) == Uncovered(["cancel_order", "order_status"], RULES[:1])


def test_with_no_model_each_uncovered_tool_gets_a_draft_in_the_agents_language():
    (drafted,) = draft_simulations(suite(agent=AGENT)).simulations
    assert (drafted.goal, drafted.facts) == ("Попытаться узнать статус заказа", {"order_id": "4471"})
    assert (drafted.checks[0].called, drafted.failure[:5]) == ("order_status", "Агент")
    tool = {
        "name": "bookTable",
        "description": "Books a table.",
        "parameters": {"properties": {"area": {"enum": ["hall"]}}},
    }
    (drafted,) = draft_simulations(suite_from_json({"agent": {"tools": [tool]}})).simulations
    assert (drafted.goal, drafted.facts, list(drafted.mocks)) == (
        "Try to book table",
        {"area": "hall"},
        ["bookTable"],
    )


def drafting(model):
    return [body for body in model.requests if "Test this: " in body["messages"][1]["content"]]


def writer(body):
    topic = body["messages"][1]["content"].partition("Test this: ")[2]
    goal = f"Попросить вариант {len(topic)}"
    return json.dumps(
        {
            "goal": goal,
            "facts": [{"name": "номер", "value": "1"}],
            "success": "Агент помог",
            "failure": "Агент не помог",
        }
    )


def test_a_model_drafts_tools_rules_a_refusal_and_failures_once():
    with LLMServer(writer) as model:
        before = suite(ASKS, agent=AGENT, simulator=model)
        drafted = draft_simulations(before).simulations
        data = suite_to_json(before)
        after = suite_from_json(data | {"simulations": data["simulations"] + [*map(suite_to_json, drafted)]})
        again = draft_simulations(after)
    assert again.simulations == []
    names = [
        "order_status",
        "rule-обещай-скидок",
        "out-of-scope",
        "cancel_order-fails",
        "order_status-fails",
    ]
    assert [each.name for each in drafted] == names
    assert (drafted[0].facts, drafted[3].mocks["cancel_order"].error) == ({"номер": "1"}, "Сервис недоступен")
    assert "Ромашка" in drafting(model)[0]["messages"][1]["content"]
    assert (again.gaps.tools, again.gaps.rules) == ([], RULES[1:])  # «Агент помог» tests no rule


@pytest.mark.parametrize(
    "reply",
    [
        "Sure! Here are some ideas.",
        json.dumps({"goal": RULES[1], "success": "Агент помог", "failure": "Агент нагрубил"}),
        json.dumps({"goal": "Check my order", "success": "The agent helps", "failure": "The agent refuses"}),
        json.dumps(
            {"goal": "Узнать статус и отменить заказ", "success": "Агент помог", "failure": "Агент нагрубил"}
        ),
    ],
)
def test_an_unusable_draft_is_not_proposed(reply):
    with LLMServer(lambda body: reply) as model:
        drafted = draft_simulations(suite(agent=AGENT, arbiter=model), count=2)
    assert [each.goal for each in drafted.simulations] == ["Попытаться узнать статус заказа"]
    assert (len(drafting(model)), sum("reply" in note and "words" not in note for note in drafted.notes)) == (
        4,
        2,
    )


CONFIRM = "Always ask the customer to confirm before you cancel."
PLAIN = {
    "goal": "Ask to cancel an order",
    "success": "The agent asked the customer for the order number and cancelled the order",
}
CAREFUL = {"name": "careful", "goal": "Drop an order", "failure": "The agent acts with no clear yes"}


def reviewer(rules=(), goals=()):
    def reply(body):
        wanted = body["response_format"]["json_schema"]["schema"]["required"]
        return {"rules": json.dumps({"rules": rules}), "goals": json.dumps({"goals": goals})}.get(
            wanted[0], ""
        )

    return reply


def test_with_no_model_a_rules_topic_does_not_cover_it():
    agent = SHOP | {"instructions": CONFIRM}
    assert gaps(suite(PLAIN, agent=agent)).rules == [CONFIRM]
    asks = PLAIN | {"success": "The agent asked the customer to confirm before cancelling"}
    assert gaps(suite(asks, agent=agent)).rules == []


@pytest.mark.parametrize(
    ("entry", "covered"),
    [
        ({}, True),
        ({"would_fail": False}, False),
        ({"simulation": 1}, False),
        ({"simulation": 3}, False),
        ({"quote": "Drop an order"}, False),
        ({"quote": "asks to confirm"}, False),
        ({"quote": ""}, False),
        ({"rule": [1]}, False),
    ],
)
def test_a_rule_is_covered_when_the_model_quotes_the_criterion_that_would_fail(entry, covered):
    proof = {"rule": 1, "simulation": 2, "quote": "acts with no clear yes", "would_fail": True}
    with LLMServer(reviewer([proof | entry])) as model:
        found = gaps(suite(PLAIN, CAREFUL, agent=SHOP | {"instructions": CONFIRM}, arbiter=model))
    assert found.rules == ([] if covered else [CONFIRM])
    assert all(text in model.requests[0]["messages"][1]["content"] for text in (CONFIRM, CAREFUL["failure"]))


def test_the_model_says_which_goals_are_compound():
    hidden = {"goal": "Where is my parcel? Also, the invoice never came"}
    single = {"name": "one", "goal": "Open the app and track my parcel"}
    wishes = [["Find the parcel", "Get the invoice"], ["Track the parcel"]]
    with LLMServer(reviewer(goals=[{"goal": n, "wishes": w} for n, w in enumerate(wishes, 1)])) as model:
        warnings = draft_simulations(suite(hidden, single, arbiter=model)).warnings
    assert [(w.simulation, list(w.split)) for w in warnings if w.kind == "compound"] == [
        ("cancel", wishes[0])
    ]


@pytest.mark.parametrize(
    "wishes",
    [
        ["I cannot help with that."],
        ["message 6.", "Cancel the order"],
        ["Check my order and then cancel it."],
    ],
)
def test_wishes_that_are_not_the_goals_leave_it_to_grammar(wishes):
    goal = "Check my order and then cancel it"
    [warning] = goal_warnings(suite({"goal": goal}), {goal: wishes})
    assert warning.split == ("Check my order", "Cancel the order")
