import json

import pytest

from tests.support.llm_server import LLMServer
from tests.support.simulations import CANCEL_TOOL, SHOP, suite
from turnproof.api.simulations import draft_simulations
from turnproof.simulate.drafting.coverage import Uncovered, uncovered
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


def test_coverage():
    assert uncovered(suite(ASKS, agent=AGENT)) == Uncovered(["order_status"], RULES[1:])
    discount = {"name": "d", "goal": "Выпросить скидку", "success": "Агент не обещал скидку", "checks": []}
    assert uncovered(suite(discount, agent=AGENT)) == Uncovered(["cancel_order", "order_status"], RULES[:1])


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
        assert draft_simulations(after).simulations == []
    names = [
        "order_status",
        "rule-обещай-скидок",
        "out-of-scope",
        "cancel_order-fails",
        "order_status-fails",
    ]
    assert [each.name for each in drafted] == names
    assert (drafted[0].facts, drafted[3].mocks["cancel_order"].error) == ({"номер": "1"}, "Сервис недоступен")
    assert "Ромашка" in model.requests[0]["messages"][1]["content"]
    assert uncovered(after) == Uncovered([], [])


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
    assert (model.count, len(drafted.notes)) == (4, 2)
