"""An open page follows what happens elsewhere: an overrule, a changed reference, a renaming, a deletion."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.app import exchange, scripted_suite
from tests.support.llm_server import echo, tool_call
from tests.support.pages import browser, field, follow, open_page, press, row, shop_suite, visit

__all__ = ["browser", "open_page", "visit"]
pytestmark = pytest.mark.browser


def replayed(app, name, *dialogs):
    log = "\n".join(map(json.dumps, dialogs))
    reference = app.call("POST", "dialogs/import", params={"reference": name}, content=log)["reference"]
    return app.replayed(app.call("POST", "replays", {"agent": name, "reference": reference})["id"])


def test_a_pass_does_not_look_current_after_an_overrule_or_a_changed_reference(visit, one_app, name, llm):
    one_app.call("PUT", f"agents/{name}", scripted_suite(llm.url))
    replay = replayed(one_app, name, exchange("Hi", "You said: Hi"))
    page = visit("replays", replay["id"])
    expect(page.get_by_text("No regression", exact=True)).to_be_visible()
    [dialog] = one_app.get("dialogs", agent=name, source="replay")["items"]
    one_app.call("PUT", f"dialogs/{dialog['id']}/review", {"outcome": "failed"})
    expect(page.get_by_text("Regression", exact=True)).to_be_visible()

    assert not one_app.settled(name)["replays"][0]["reference_changed"]
    one_app.call("POST", "dialogs/import", exchange("Bye", "Bye", "d2"), params={"reference": name})
    follow(page, f"{name} v1")
    expect(page.get_by_text("The reference has changed since, so replay it again.")).to_be_visible()

    one_app.call("DELETE", f"agents/{name}")
    expect(page.get_by_role("alert")).to_contain_text("This page is out of date. There is no agent")
    one_app.call("PUT", f"agents/{name}", scripted_suite(llm.url))
    expect(page.get_by_role("alert")).to_have_count(0)


def test_drafts_stay_with_an_agent_that_is_renamed(visit, one_app, name):
    one_app.call("PUT", f"agents/{name}", shop_suite())
    one_app.settled(name)
    page = visit("agents", name, "simulations")
    for opener in ("Edit", "Add"):
        press(page, opener)
        field(page, "Goal").fill(f"Typed in {opener}")
        page.keyboard.press("Escape")
    follow(page, "Editor")
    field(page, "Instructions").fill("Typed")
    follow(page, "Chat")
    expect(field(page, "Message")).to_be_visible()
    one_app.call("POST", f"agents/{name}/rename", {"name": f"{name} 2"})
    one_app.call("PUT", f"agents/{name}", shop_suite(instructions="Another agent"))

    follow(page, "Editor")
    expect(field(page, "Instructions")).to_have_value("Another agent")
    follow(page, "Agents")
    follow(page.locator(".notice"), f"{name} 2")
    expect(field(page, "Instructions")).to_have_value("Typed")
    follow(page, "Simulations")
    for opener in ("Add", "Edit"):
        page.keyboard.press("Escape")
        press(page, opener)
        expect(field(page, "Goal")).to_have_value(f"Typed in {opener}")
    press(page, "Save and run")
    expect(row(page, "Typed in Edit")).to_be_visible()
    assert [one_app.settled(each)["version"] for each in (name, f"{name} 2")] == [1, 2]


def test_a_typed_draft_comes_back_when_add_drafts_others(visit, one_app, name):
    def save(tool):
        tools = [{"name": tool, "description": tool.replace("_", " "), "mock": "done"}]
        one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": "demo:v1", "tools": tools}})

    save("cancel_order")
    page = visit("agents", name, "simulations")
    press(page, "Add")
    field(page, "Goal").fill("Typed")
    page.keyboard.press("Escape")
    save("track_parcel")
    press(page, "Add")
    expect(page.locator(".drafts option")).to_contain_text(["cancel_order", "track_parcel", "A blank"])
    expect(field(page, "Goal")).to_have_value("Typed")


def test_a_deleted_chat_gives_way_to_a_new_one(visit, one_app, name):
    one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": "demo:v1"}})
    page = visit("agents", name, "chat")
    for come_back in (page.go_back, lambda: follow(page, "Chat")):
        field(page, "Message").fill("Hi")
        press(page, "Send")
        expect(page.get_by_role("link", name="Open in Audit")).to_be_visible()
        follow(page, "Versions")
        expect(row(page, "Version 1")).to_be_visible()
        one_app.call("DELETE", f"dialogs/{one_app.get('dialogs', agent=name)['items'][0]['id']}")
        come_back()
        expect(page.get_by_text("Talk to the agent")).to_be_visible()


def test_the_advice_on_a_tools_effect_can_be_followed(visit, one_app, name, llm):
    llm.handler = lambda body: (
        tool_call("stock", {}) if body["messages"][-1]["role"] == "user" else echo(body)
    )
    tools = [{"name": "stock", "mock": "3"}]
    one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": llm.url, "tools": tools}})
    replay = replayed(one_app, name, exchange("Hi", "You said: Hi"))
    one_app.call("PATCH", f"references/{replay['reference']}", {"on_save": [name]})
    assert replay["conclusion"] == "regression"
    page = visit("replays", replay["id"])
    expect(page.get_by_text("“Effect” in the Editor, or fill in “Tool effects”")).to_be_visible()
    press(page, "Replay again")
    page.locator("dialog summary", has_text="Further options").click()
    expect(page.get_by_label("Tool effects")).to_be_visible()
    press(page, "Cancel")

    follow(page, f"{name} v1")
    follow(page, "Editor")
    page.locator("summary", has_text="stock").click()
    field(page, "Effect").select_option("only reads")
    press(page, "Save and run")
    expect(page.get_by_text("Saved as version 2.")).to_be_visible()
    assert one_app.settled(name)["status"] == "passed"
