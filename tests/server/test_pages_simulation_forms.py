import json

import pytest
from playwright.sync_api import expect

from tests.support.app import exchange
from tests.support.llm_server import error
from tests.support.pages import (
    browser,
    error_of,
    field,
    follow,
    open_page,
    press,
    row,
    shop_suite,
    type_into,
    visit,
)
from turnproof.demo import demo_suite
from turnproof.suite import suite_to_json

__all__ = ["browser", "open_page", "visit"]
pytestmark = pytest.mark.browser


def demo_agent(name):
    return {"agent": suite_to_json(demo_suite())["agent"] | {"name": name}}


def switch(scope, label, view):
    press(scope.get_by_role("group", name=f"View of “{label}”").first, view)


def last(scope, label):
    return scope.get_by_label(label, exact=True).last


def test_add_shows_all_of_a_draft_and_keeps_what_was_typed(visit, one_app, llm, name):
    llm.handler = lambda body: "I cannot write JSON."
    model = {"endpoint": llm.url}
    suite = demo_agent(name) | {"simulator": model, "arbiter": model}
    suite["agent"] |= {"instructions": "", "tools": suite["agent"]["tools"][1:2]}
    one_app.call("PUT", f"agents/{name}", suite)
    page = visit("agents", name, "simulations")
    press(page, "Add")
    expect(page.get_by_text("The simulator model failed to write drafts")).to_be_visible()
    expect(field(page, "Tool")).to_be_visible()
    field(page, "Success description").fill("Mine")

    drafts = page.get_by_role("combobox", name="Drafts")
    drafts.select_option("A blank simulation")
    expect(page.locator(".entry")).to_have_count(0)
    field(page, "Goal").fill("   ")
    press(page, "Save and run")
    expect(error_of(page, "Goal")).to_have_text("Fill this in.")
    drafts.select_option(index=0)
    expect(field(page, "Success description")).to_have_value("Mine")
    page.keyboard.press("Escape")
    press(page, "Add")
    expect(field(page, "Success description")).to_have_value("Mine")

    drafts.select_option(index=1)
    expect(field(page, "Error text")).to_be_visible()
    expect(field(page, "Simulation name")).to_have_value("cancel_order-fails")
    type_into(page, {"Goal": "Ask about shipping", "Success description": "The price is given"})
    expect(page.get_by_role("status").filter(has_text="old goal")).to_contain_text("Mocks to override")
    press(page, "Clear them")
    press(page, "Save and run")
    expect(row(page, "Ask about shipping")).to_be_visible()
    assert one_app.get(f"agents/{name}")["suite"]["simulations"] == [
        {
            "name": "ask-about-shipping",
            "goal": "Ask about shipping",
            "repeats": 3,
            "success": "The price is given",
        }
    ]


def test_checks_are_rows_and_json_of_one_value(visit, one_app, name):
    suite = demo_agent(name) | {"simulations": shop_suite()["simulations"]}
    suite["agent"]["tools"][1]["parameters"]["properties"]["urgent"] = {"type": "boolean"}
    suite["simulations"][0] |= {
        "goal": "Find out the order's status, then cancel the order",
        "mocks": {"order_status": {"error": "down"}},
    }
    one_app.call("PUT", f"agents/{name}", suite)
    page = visit("agents", name, "simulations")
    press(page, "Edit")
    press(page, "Add a check")
    last(page, "Words").fill("refund")
    for kind in ("Calls the tool", "Never says the words"):
        last(page, "The agent").select_option(kind)
    expect(last(page, "Words")).to_have_value("refund")

    press(page, "Add a check")
    last(page, "The agent").select_option("Never calls the tool")
    checks = page.get_by_role("group", name="Exact checks", exact=True)
    last(checks, "Tool").fill("cancel_order")
    checks.get_by_text("More conditions").click()
    for argument, value in (("order_id", "5820"), ("urgent", "true")):
        press(checks, "Add an argument")
        last(checks, "Value").fill(value)
        switch(page, "Exact checks", "JSON")
        expect(checks.get_by_role("alert")).to_have_text("Give this value a name.")
        last(checks, "Name").fill(argument)
    switch(page, "Exact checks", "JSON")
    typed = [
        *suite["simulations"][0]["checks"],
        {"never_says": {"text": "refund"}},
        {"not_called": "cancel_order", "with": {"order_id": "5820", "urgent": True}},
    ]
    assert json.loads(field(page, "Exact checks").input_value()) == typed

    field(page, "Exact checks").fill("[{oops")
    switch(page, "Exact checks", "Form")
    expect(error_of(page, "Exact checks")).to_contain_text("not valid JSON")
    field(page, "Exact checks").fill(json.dumps([*typed, {"only_listed": "order_status,reschedule_order"}]))
    switch(page, "Exact checks", "Form")
    checks.get_by_role("button", name="Remove").first.click()
    press(page, "Save and run")
    expect(page.get_by_text("Saved as version 2.")).to_be_visible()
    [saved] = one_app.get(f"agents/{name}")["suite"]["simulations"]
    assert saved["checks"] == [*typed[1:], {"only_listed": ["order_status", "reschedule_order"]}]

    reader = one_app.call("POST", "tokens", {"name": name, "write": False})["token"]
    seen = visit("agents", name, "simulations", token=reader, locale="ru-RU")
    press(seen, "Посмотреть")
    for label, value in {"Слова": "refund", "Текст ошибки": "down"}.items():
        expect(field(seen, label)).to_be_visible()
        expect(field(seen, label)).to_have_value(value)

    press(page, "Split into 2 simulations")
    expect(page.locator(".item")).to_have_count(2)
    parts = one_app.get(f"agents/{name}")["suite"]["simulations"]
    assert [set(part) for part in parts] == [{"name", "goal", "success"}] * 2


def test_parameters_and_mocks_keep_what_the_form_cannot_show(visit, one_app, name):
    day = {"type": ["string", "null"], "format": "date"}
    schema = {
        "type": "object",
        "properties": {"day": day},
        "required": ["day"],
        "additionalProperties": False,
    }
    tools = [{"name": "find", "parameters": schema, "sequence": ["busy"]}]
    one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": "demo:v1", "tools": tools}})
    page = visit("agents", name, "editor")
    page.locator("summary", has_text="find").click()
    field(page, "Name").fill("date")
    press(page, "Add a parameter")
    last(page, "Name").fill("size")
    last(page, "Allowed values").fill("S\nM")

    switch(page, "Parameters", "JSON")
    whole = field(page, "Parameters").input_value()
    field(page, "Parameters").fill(whole[:-1])
    follow(page, "Chat")
    expect(field(page, "Message")).to_be_visible()
    follow(page, "Editor")
    expect(field(page, "Parameters")).to_have_value(whole[:-1])
    field(page, "Parameters").fill(whole)

    answers = {
        "[OK] shipped": "[OK] shipped",
        "19.90": "19.90",
        '{"price": 19.90}': '{"price": 19.90}',
        "{name} is out": "{name} is out",
        "null": "null",
        '{"id": "1.0", "left": 2}': {"id": "1.0", "left": 2},
    }
    press(page, "Add a value")
    field(page, "Call 2").fill('{"status": oops}')
    page.get_by_role("group", name="Values", exact=True).get_by_role("button", name="Remove").first.click()
    press(page, "Save and run")
    expect(error_of(page, "Call 1")).to_contain_text("not valid JSON")
    for number, text in enumerate(answers, 1):
        if number > 1:
            press(page, "Add a value")
        field(page, f"Call {number}").fill(text)
    press(page, "Save and run")
    expect(page.get_by_text("Saved as version 2.")).to_be_visible()
    [tool] = one_app.get(f"agents/{name}")["suite"]["agent"]["tools"]
    assert tool["sequence"] == list(answers.values())
    size = {"type": "string", "enum": ["S", "M"]}
    assert tool["parameters"] == schema | {"properties": {"date": day, "size": size}, "required": ["date"]}


def test_a_refusal_is_shown_whole(visit, one_app, llm, name):
    llm.handler = lambda body: error(401, "Incorrect API key. " * 20)
    suite = shop_suite() | {"arbiter": {"endpoint": llm.url}}
    suite["simulations"][0]["success"] = "It is cancelled"
    one_app.call("PUT", f"agents/{name}", suite)
    page = visit("agents", name, "simulations")
    reason = page.get_by_text("The arbiter failed")
    assert reason.evaluate("text => text.scrollHeight === text.clientHeight")

    press(page, "Edit")
    field(page, "The agent").select_option("Calls tools in this order")
    field(page, "Tools").fill("cancel_order")
    press(page, "Save and run")
    expect(error_of(page, "Tools")).to_have_text("must list at least 2")


def test_a_dialog_opens_as_a_draft(visit, one_app, name):
    one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": "demo:v1"}})
    dialogs = [exchange("Когда вернут деньги?", "В течение 30 дней.")]
    [dialog] = one_app.call("POST", "dialogs", {"agent": name, "dialogs": dialogs})["ids"]
    page = visit("audit", dialog)
    press(page, "Make a simulation")
    expect(field(page, "Value")).to_have_value("30 дней")
    press(page, "Cancel")

    one_app.call("PUT", f"dialogs/{dialog}/review", {"outcome": "failed", "note": "Срок — 3 дня"})
    press(page, "Make a simulation")
    expect(page.get_by_text("This dialog failed")).to_be_visible()
    assert "30" not in field(page, "Success description").input_value()
    assert field(page, "Failure description").input_value().endswith("«В течение 30 дней.»\nСрок — 3 дня")
    expect(field(page, "Value")).to_have_count(0)
    assert one_app.get(f"agents/{name}")["version"] == 1
