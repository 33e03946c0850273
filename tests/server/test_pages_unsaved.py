"""Typed text outlives another tab, another language and a colleague's save."""

import random

import pytest
from playwright.sync_api import expect

from tests.support.pages import (
    browser,
    error_of,
    field,
    follow,
    open_page,
    press,
    shop_suite,
    type_into,
    visit,
)

__all__ = ["browser", "open_page", "visit"]
pytestmark = pytest.mark.browser


def test_text_that_cannot_be_saved_yet_outlives_a_tab_and_a_language(visit, one_app, name):
    one_app.call("PUT", f"agents/{name}", shop_suite())
    page = visit("agents", name, "editor")
    page.locator("summary", has_text="Further options").first.click()
    field(page, "Protocol options").fill('{"answer": oops')
    expect(page.get_by_text("Unsaved changes")).to_be_visible()
    press(page, "Add an argument")
    type_into(page.locator(".pair-row").first, {"Value": "Ромашка"})
    press(page, "Add a tool")
    page.locator("details.attempt").get_by_role("button", name="JSON").first.click()
    type_into(page, {"Tool name": "find", "Parameters": '{"type": object'})
    follow(page, "Versions")
    expect(page.locator(".item")).to_have_count(1)
    follow(page, "Editor")
    press(page, "RU")
    expect(field(page, "Параметры протокола")).to_have_value('{"answer": oops')
    expect(field(page, "Значение")).to_have_value("Ромашка")
    expect(field(page, "Параметры")).to_have_value('{"type": object')
    press(page, "Сохранить и запустить")
    expect(page.get_by_role("alert")).to_have_count(3)
    press(page, "Отменить правки")
    expect(field(page, "Параметры протокола")).to_have_value("")
    assert one_app.get(f"agents/{name}")["version"] == 1


def instructions(app, name):
    return app.get(f"agents/{name}")["suite"]["agent"]["instructions"]


def test_different_paragraphs_merge_unasked_and_a_hand_merge_is_never_lost(visit, one_app, name):
    def prompt(*paragraphs):
        return "\n\n".join([*(f"Fact {number}." for number in range(30)), *paragraphs])

    def colleague_saves(*paragraphs):
        one_app.call("PUT", f"agents/{name}", shop_suite(instructions=prompt(*paragraphs)))

    colleague_saves("Be brief.", "Ship in 3 days.", "No gifts.")
    page = visit("agents", name, "editor")
    field(page, "Instructions").fill(prompt("Be kind.", "Ship in 3 days.", "No gifts."))
    colleague_saves("Be brief.", "Ship in 5 days.", "No gifts.")
    press(page, "Save and run")
    expect(page.get_by_text("Saved as version 3.")).to_be_visible()
    assert instructions(one_app, name) == prompt("Be kind.", "Ship in 5 days.", "No gifts.")

    follow(page, "Editor")
    field(page, "Instructions").fill(prompt("Be warm.", "Ship in 5 days.", "No gifts."))
    colleague_saves("Be formal.", "Ship in 5 days.", "Без подарков.")
    press(page, "Save and run")
    expect(field(page, "My text")).to_have_value(prompt("Be warm.", "Ship in 5 days.", "Без подарков."))
    expect(page.locator("dialog ins")).to_be_in_viewport()
    merged = prompt("Be warm and formal.", "Ship in 5 days.", "Без подарков.")
    field(page, "My text").fill(merged)
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    press(page, "Save and run")
    expect(field(page, "My text")).to_have_value(merged)
    field(page, "My text").fill(merged + "{{ oops }}")
    press(page, "Save")
    expect(error_of(page, "Instructions")).to_contain_text("not among the arguments")
    expect(field(page, "Instructions")).to_have_value(merged + "{{ oops }}")
    field(page, "Instructions").fill(merged + "!")
    press(page, "Save and run")
    page.get_by_role("radio").last.check()
    field(page, "My text").fill(merged)
    page.locator("dialog pre").click(click_count=3)
    expect(page.get_by_role("radio").first).to_be_checked()
    press(page, "Save")
    expect(page.get_by_text("Saved as version 5.")).to_be_visible()
    assert instructions(one_app, name) == merged

    press(page, "Edit")
    field(page, "Goal").fill("Cancel it at once")
    suite = one_app.get(f"agents/{name}")["suite"]
    suite["simulations"][0]["goal"] = "Cancel it politely"
    one_app.call("PUT", f"agents/{name}", suite)
    press(page, "Save and run")
    field(page, "My text").fill("Cancel it politely at once")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(1)
    expect(field(page, "Goal")).to_have_value("Cancel it politely at once")


def test_a_merge_of_texts_loses_no_change_and_doubles_no_line(visit):
    def edited(lines, who):
        changes = {
            index: chance.choice(["change", "insert", "remove"]) for index in chance.sample(range(8), 2)
        }
        done = {"change": "{who} {line}", "insert": "{line}\n{who} after {line}", "remove": ""}
        return [
            part
            for index, line in enumerate(lines)
            for part in done.get(changes.get(index), "{line}").format(who=who, line=line).splitlines()
        ]

    def merged(cases):
        script = "async (cases) => { const { mergeTexts } = await import('/static/lib/merge-text.js');"
        return page.evaluate(script + "return cases.map((texts) => mergeTexts(...texts)) }", cases)

    page, chance, base = visit("agents"), random.Random(0), [f"line {n}" for n in range(8)]
    edits = [(edited(base, "mine"), edited(base, "theirs")) for _ in range(300)]
    results = merged([["\n".join(lines) for lines in (base, *pair)] for pair in edits])
    again = merged(
        [["\n".join(base), own, "\n".join(e[1])] for e, (own, _) in zip(edits, results, strict=True)]
    )
    for (mine, theirs), (own, other), (twice, _) in zip(edits, results, again, strict=True):
        assert twice == own
        for text, edit in ((own, mine), (other, theirs)):
            lines = text.split("\n")
            assert len(lines) == len(set(lines))
            assert set(edit) - set(base) <= set(lines)
            assert not (set(base) - set(edit)) & set(lines)
    assert 100 < sum(own == other for own, other in results) < 300
    assert merged([["a\r\nb\r\nc", "A\nb\nc", "a\r\nB\r\nc"], ["a", "a\nb", "a\nc"]]) == [
        ["A\nB\nc"] * 2,
        ["a\nb", "a\nc"],
    ]


def test_rules_that_two_people_add_are_both_kept(visit):
    script = """async (cases) => {
        const { merge } = await import("/static/lib/merge.js");
        return cases.map((lists) => merge(...lists.map((rules) => ({ rules })), () => "asked").rules);
    }"""
    a, b, c, d = ({"never_says": word} for word in "abcd")
    cases = [[None, [a], [b]], [[a, b], [b, c], [a, b, c, d]], [[a], [b], [c]]]
    assert visit("agents").evaluate(script, cases) == [[b, a], [b, c, d], "asked"]


def test_a_draft_outlives_its_agents_renaming_and_deletion(visit, one_app, name):
    one_app.call("PUT", f"agents/{name} 0", {"agent": {"endpoint": "demo:v1"}})
    page = visit("agents", f"{name} 0", "editor")
    field(page, "Instructions").fill("One.")
    press(page, "Rename the agent")
    field(page, "Agent name").fill("a/b")
    press(page, "Rename")
    expect(error_of(page, "Agent name")).to_contain_text("without “/”")
    field(page, "Agent name").fill(f"{name} 1")
    press(page, "Rename")
    expect(page.locator("h1")).to_have_text(f"{name} 1")
    one_app.call("POST", f"agents/{name} 1/rename", {"name": name})
    press(page, "Save and run")
    expect(page.locator("h1")).to_have_text(name)
    assert instructions(one_app, name) == "One."

    follow(page, "Editor")
    field(page, "Instructions").fill("Two.")
    one_app.call("DELETE", f"agents/{name}")
    follow(page, "Agents")
    follow(page.locator(".notice"), name)
    expect(page.get_by_text("has been deleted or renamed")).to_be_visible()
    for _ in range(2):
        one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": "demo:v1", "instructions": "Theirs."}})
    page.go_back()
    follow(page.locator(".notice"), name)
    expect(page.locator(".page-header")).to_contain_text("Version 2")
    expect(page.get_by_text("has been deleted or renamed")).to_be_visible()
    press(page, "Save and run")
    press(page, "Save as a new agent")
    expect(error_of(page, "Agent name")).to_contain_text("already exists")
    field(page, "Agent name").fill("a/b")
    press(page, "Save as a new agent")
    expect(error_of(page, "Agent name")).to_contain_text("without “/”")
    field(page, "Agent name").fill(f"{name} 2")
    press(page, "Save as a new agent")
    expect(page.locator("h1")).to_have_text(f"{name} 2")
    assert [instructions(one_app, each) for each in (name, f"{name} 2")] == ["Theirs.", "Two."]


def test_a_restore_names_the_simulations_that_were_added_later(visit, one_app, name):
    one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": "demo:v1", "instructions": "Old."}})
    one_app.call("PUT", f"agents/{name}", shop_suite())
    page = visit("agents", name, "versions", 1)
    press(page, "Restore this version")
    expect(page.get_by_role("dialog")).to_contain_text("Simulations: cancel")
    press(page, "Restore")
    expect(page.get_by_text("Saved as version 3.")).to_be_visible()
    assert (instructions(one_app, name), len(one_app.get(f"agents/{name}")["simulations"])) == ("Old.", 1)
