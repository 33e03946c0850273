import json
import re
from pathlib import Path
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

import turnproof
from tests.support.app import scripted_suite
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
from turnproof.server.store.replays import ReplayOptions
from turnproof.server.uploading import UploadOptions

__all__ = ["browser", "open_page", "visit"]

MODULES = list(Path(turnproof.__file__).parent.rglob("*.js"))
STRING = r'"(?:[^"\\]|\\.)*"'
MARKUP = "<img src=x onerror=alert(1)> & #?%"


def test_every_phrase_has_russian_with_the_same_values():
    models = ReplayOptions, UploadOptions
    options = [each for model in models for each in model.model_json_schema()["properties"].values()]
    russian, used = (
        {},
        {text for each in options for text in (each["title"], *each.get("x-labels", {}).values())},
    )
    for module in MODULES:
        source = module.read_text("utf-8")
        used |= set(map(json.loads, re.findall(rf"\bt\(\s*({STRING})", source)))
        if module.name == "ru.js":
            russian |= {
                json.loads(a): json.loads(b) for a, b in re.findall(rf"({STRING}):\s+({STRING})", source)
            }
    assert used == set(russian)
    for english, translation in russian.items():
        assert set(re.findall(r"\{\w+\}", english)) == set(re.findall(r"\{\w+\}", translation))
        assert translation.count("|") == 2 * english.count("|")


def test_no_module_turns_text_into_markup():
    sinks = re.compile(r"innerHTML|outerHTML|insertAdjacentHTML|document\.write|\beval\(")
    assert [module.name for module in MODULES if sinks.search(module.read_text("utf-8"))] == []


@pytest.mark.browser
def test_signing_in_leads_to_the_shared_address(one_app, open_page):
    page = open_page(f"{one_app.url}/#/replays")
    field(page, "Access token").fill("wrong")
    page.keyboard.press("Enter")
    expect(error_of(page, "Access token")).to_contain_text("wrong or has been revoked")
    field(page, "Access token").fill(f" {one_app.token} ")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Replays")
    press(page, "RU")
    expect(page.locator(".sidebar nav a")).to_have_text(["Агенты", "Аудит", "Прогоны", "Настройки"])
    press(page, "Выйти")
    page.reload()
    expect(page.locator("h1")).to_have_text("Войти")


@pytest.mark.browser
def test_the_printed_link_leaves_no_token_in_the_address(one_app, open_page):
    page = open_page(one_app.link)
    expect(page.locator("h1")).to_have_text("Agents")
    assert page.url == f"{one_app.url}/#/agents"
    page.goto(f"{one_app.url}/#/agents/%D0")
    expect(page.get_by_text("Nothing is at this address")).to_be_visible()


@pytest.mark.browser
def test_a_read_only_token_reads_until_it_is_revoked(visit, one_app, name):
    one_app.call("PUT", f"agents/{name}", shop_suite())
    page = visit("settings")
    press(page, "New token")
    field(page.get_by_role("dialog"), "Name").fill(name)
    field(page, "Access").select_option("Read only")
    press(page, "Create")
    reader = visit("agents", name, "simulations", token=field(page, "Access token").input_value())
    expect(reader.get_by_role("button", name="Add")).to_be_disabled()
    press(page, "Close")
    press(row(page, name), "Revoke")
    press(page.get_by_role("dialog"), "Revoke")
    expect(reader.locator("h1")).to_have_text("Sign in")


@pytest.mark.browser
def test_a_stored_key_is_not_shown_and_its_loss_is_announced(visit, one_app, llm):
    page = visit("settings")
    type_into(page, {"Endpoint": llm.url, "API key": "sk-very-secret", "Token budget per run": "5000"})
    press(page, "Save")
    expect(field(page, "API key")).to_have_attribute("placeholder", re.compile("^Stored"))
    expect(field(page, "API key")).to_have_value("")
    page.get_by_role("button", name="Test connection").first.click()
    expect(page.get_by_text("Answered in")).to_be_visible()
    assert llm.seen[-1].headers["Authorization"] == "Bearer sk-very-secret"
    field(page, "Endpoint").fill("demo:v1")
    press(page, "Save")
    expect(page.get_by_text("Simulator: the stored key does not go to the new address")).to_be_visible()
    settings = one_app.get("settings")
    assert (settings["token_budget"], settings["keys"]["simulator"], settings["arbiter"]) == (
        5000,
        False,
        None,
    )


@pytest.mark.browser
def test_markup_stays_text_and_every_page_fits_a_phone(visit, one_app, llm, name):
    name, text = f"{MARKUP} {name}", f"{MARKUP} {'ш' * 150}"
    tools = [{"name": "find", "description": text, "mock": text}]
    suite = scripted_suite(llm.url, script=[text], instructions=text, tools=tools, arguments={"a": text})
    suite["simulations"][0] |= {"name": text, "goal": text}
    one_app.call("PUT", f"agents/{quote(name)}", suite)
    dialog = one_app.settled(name)["simulations"][0]["runs"][0]["dialog"]
    one_app.call("POST", "references", {"name": text, "dialogs": [dialog]})
    page = visit("agents", viewport={"width": 360, "height": 700})

    def check(selector):
        expect(page.locator(selector).filter(has_text=MARKUP).first).to_be_visible()
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 360, page.url

    check(".item")
    follow(page, name)
    check("main:has(.tabs) .item")
    for tab, selector in [("Editor", "summary"), ("Versions", ".diff"), ("Chat", "main:has(.chat-log)")]:
        follow(page, tab)
        check(selector)
    follow(page, "Audit")
    check("main:has(.filters) .item")
    page.get_by_role("link", name=MARKUP).first.click()
    check(".bubble")
    follow(page, "Replays")
    check(".item")
