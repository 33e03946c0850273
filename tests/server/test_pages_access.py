"""Who may do what on the pages, and what one person leaves in a tab for the next."""

import pytest
from playwright.sync_api import expect

from tests.support.app import scripted_suite
from tests.support.pages import browser, error_of, field, follow, open_page, press, row, type_into, visit

__all__ = ["browser", "open_page", "visit"]

pytestmark = pytest.mark.browser

TYPED = {"Instructions": "A private draft", "API key": "sk-typed-and-not-saved"}


def sign_in(page, token):
    field(page, "Access token").fill(token)
    page.keyboard.press("Enter")
    expect(page.locator(".sidebar")).to_be_visible()


def leave_traces(page):
    type_into(page, TYPED)
    page.evaluate("window.kept = sessionStorage.kept = localStorage.kept = 'private'")


def assert_no_traces(page, editor):
    page.evaluate("address => { location.hash = address }", editor)
    expect(field(page, "Instructions")).to_have_value("Saved")
    expect(field(page, "API key")).to_have_value("")
    assert "private" not in page.evaluate("JSON.stringify([window.kept, sessionStorage, localStorage])")


def test_nothing_typed_reaches_the_next_person_in_any_tab(visit, one_app, name):
    one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": "demo:v1", "instructions": "Saved"}})
    first, second = (one_app.call("POST", "tokens", {"name": name, "write": True})["token"] for _ in "12")
    page = visit("agents", name, "editor", token=first)
    editor = page.evaluate("location.hash")
    leave_traces(page)

    def expire():
        page.context.clear_cookies()
        follow(page, "Audit")

    expire()
    sign_in(page, first)
    page.go_back()
    expect(field(page, "Instructions")).to_have_value(TYPED["Instructions"])
    expire()
    sign_in(page, second)
    assert_no_traces(page, editor)

    beside = page.context.new_page()
    beside.goto(page.url)
    for tab in (page, beside):
        leave_traces(tab)
    press(page, "Sign out")
    for tab in (page, beside):
        expect(tab.locator("h1")).to_have_text("Sign in")
    for tab in (page, beside):
        sign_in(tab, second)
        assert_no_traces(tab, editor)


def test_settings_opened_earlier_keep_a_colleagues_model_and_key(visit, one_app):
    def colleague_saves(model):
        simulator = {"endpoint": "demo:v1", "model": model, "api_key": "their-key"}
        one_app.call("PUT", "settings", {"simulator": simulator})

    def save(*, choosing=None):
        press(page, "Save")
        if choosing:
            field(page.get_by_role("dialog"), "Simulator").select_option(choosing)
            press(page.get_by_role("dialog"), "Save")
        expect(field(page, "Model")).to_have_value("theirs" if not choosing else "newer")
        stored = one_app.get("settings")
        return stored["simulator"]["model"], stored["keys"]["simulator"], stored["retries"]

    page = visit("settings")
    field(page, "Retries").fill("7")
    colleague_saves("theirs")
    assert save() == ("theirs", True, 7)

    type_into(page, {"Endpoint": "demo:v2", "Retries": "8"})
    one_app.call("PUT", "settings", {"retries": 7, "simulator": {"endpoint": "demo:v1", "model": "newer"}})
    assert save(choosing="Theirs: newer · demo:v1") == ("newer", True, 8)


def test_an_author_is_the_default_and_is_told_what_only_an_administrator_changes(visit, one_app, name, llm):
    url = f"{llm.url}?version={name[-8:]}"
    one_app.call("PUT", f"agents/{name}", scripted_suite(url))
    admin = visit("settings")
    press(admin, "New token")
    field(admin.get_by_role("dialog"), "Name").fill(name)
    press(admin, "Create")
    page = visit("settings", token=field(admin, "Access token").input_value())
    expect(page.locator(".account small")).to_have_text("Author")
    expect(field(page, "Endpoint")).to_be_disabled()
    expect(row(page, url)).to_be_visible()
    assert page.get_by_role("button", name="New token").or_(page.get_by_text("Withdraw")).count() == 0

    follow(page, "Agents")
    follow(page, name)
    follow(page, "Editor")
    field(page, "Endpoint").fill(f"{llm.url}/other")
    expect(page.locator(f'datalist option[value="{url}"]').first).to_be_attached()
    page.keyboard.press("Control+Enter")
    expect(error_of(page, "Endpoint")).to_contain_text("No administrator has set up")

    press(admin, "Close")
    press(row(admin, url), "Withdraw")
    press(admin.get_by_role("dialog"), "Withdraw")
    expect(row(admin, url)).to_have_count(0)

    press(admin, "New token")
    admin.context.clear_cookies()
    expect(admin.locator("h1")).to_have_text("Sign in")
    expect(admin.locator("dialog")).to_have_count(0)
