import json
import re

import pytest
from playwright.sync_api import expect

from tests.server.test_references import echoed, exported, start, upload
from tests.support.app import exchange
from tests.support.llm_server import last_user
from tests.support.pages import browser, error_of, field, follow, open_page, press, row, visit

__all__ = ["browser", "open_page", "visit"]
pytestmark = pytest.mark.browser


def held(page, text):
    return page.locator(".held").filter(has_text=text)


def test_a_reference_is_opened_mended_sampled_and_replayed_in_part(visit, one_app, llm, name):
    one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": llm.url}})
    reference = upload(one_app, name, *echoed(3))
    page = visit("replays")
    follow(page, name)
    field(held(page, "Number 1"), "Pick this dialog").check()
    press(page, "Take out")
    expect(page.locator(".held")).to_have_count(2)
    follow(page, "1. Dialogs added")
    expect(page.get_by_text("This is revision 1.")).to_be_visible()
    expect(page.locator(".held")).to_have_count(3)
    follow(page, "Show the newest")
    expect(page.locator(".held")).to_have_count(2)
    press(row(page, "2. Dialogs taken out"), "Undo")
    field(held(page, "Number 1"), "Pick this dialog").check()
    press(page, "Tags")
    field(page, "Tag").fill("vip")
    press(page, "Save")
    page.get_by_role("button", name="#vip").click()
    expect(page.locator(".held")).to_have_count(1)

    press(page, "Add samples")
    press(page, "Start")
    expect(error_of(page, "Version")).to_be_visible()  # no version has passed yet
    field(page, "Agent").select_option(name)
    field(page, "Version").fill("1")
    press(page, "Start")
    expect(page.get_by_text("Added 3 samples to 3 turns.")).to_be_visible()
    held(page, "Number 1").locator("summary").click()
    page.get_by_text("Samples: 1").click()
    expect(page.locator(".others .bubble")).to_have_text("You said: Number 1")

    press(page, "Start a replay")
    field(page, "Dialogs").select_option("#vip (1)")
    page.get_by_label("Replay it on every save").check()
    field(page, "Version").fill("9")
    press(page, "Start")
    expect(page.get_by_role("alert")).to_be_visible()
    assert one_app.get(reference)["on_save"] == []
    field(page, "Version").fill("")
    press(page, "Start")
    expect(page.get_by_text("Only a part of the reference was replayed: 1 of 3.")).to_be_visible()
    expect(page.locator(".page-header")).to_contain_text("revision 5 · #vip")
    assert one_app.get(reference)["on_save"] == [name]


def test_a_change_is_accepted_in_all_its_turns_but_hides_no_other(visit, one_app, llm, name):
    old = "Delivery takes 3 days. It costs 100 roubles."
    new = old.replace("3 days", "30 days")
    llm.handler = lambda body: new.replace("100", "900") if "worst" in last_user(body) else new
    one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": llm.url}})
    reference = upload(one_app, name, *(exchange(f"Delivery, {n}?", old, n) for n in ("a", "b", "worst")))
    page = visit("replays", one_app.replayed(start(one_app, name, reference, confirm=1))["id"])
    accepted = page.locator(".turn").get_by_text("Accepted", exact=True)
    page.locator("button.change", has_text="3 turns").click()
    press(page, "Replace all in the reference")
    expect(page.get_by_label("which would then pass too: 1")).not_to_be_checked()
    press(page, "Accept")
    expect(accepted).to_have_count(2)
    assert [dialog.turns[0].answer for dialog in exported(one_app, reference)] == [new, new, old]
    expect(page.get_by_text("The reference has changed since")).to_be_visible()
    press(page, "Undo")
    expect(accepted).to_have_count(0)
    one_app.call("POST", f"{reference}/revisions/2/restore")
    expect(accepted).to_have_count(2)

    press(page, "RU")
    press(page, "Скачать")
    with page.expect_download() as download:
        follow(page, "report.html")
    assert '<html lang="ru">' in download.value.path().read_text("utf-8")
    press(page, "Закрыть")
    press(page, "Прогнать снова")
    field(page, "Диалоги").select_option("Непройденные: 3")
    press(page, "Запустить")
    expect(page.locator(".page-header")).to_contain_text("редакция 4 · только 3 диалога")
    again = one_app.replayed(one_app.get("replays", agent=name)["items"][0]["id"])
    assert (again["options"]["confirm"], again["overall"]["degraded_turns"]) == (1, 1)


def test_nothing_joins_a_reference_by_a_slip(visit, one_app, name):
    posted = {
        "agent": name,
        "dialogs": [exchange("Когда?", "Через 3 дня."), exchange("Когда?", "Через 30 дней.")],
    }
    good, bad = one_app.call("POST", "dialogs", posted)["ids"]
    one_app.call("PUT", f"dialogs/{bad}/review", {"outcome": "failed"})
    reference = f"references/{one_app.call('POST', 'references', {'name': name, 'dialogs': [good]})['id']}"
    page = visit("audit", bad)
    press(page, "Keep as a reference")
    expect(page.locator("dialog")).to_contain_text("a correct agent fails")
    press(page, "Continue")
    expect(page.get_by_text("Nothing new was added")).to_be_visible()
    press(page, "Keep as a reference")
    field(page, "Dialogs that did not pass").select_option(index=1)
    field(page, "Dialogs with the same questions").select_option("Put them in place of the earlier ones")
    press(page, "Continue")
    expect(page.get_by_text(re.compile("Added to the reference"))).to_be_visible()
    assert [dialog.turns[0].answer for dialog in exported(one_app, reference)] == ["Через 30 дней."]

    follow(page, "Replays")
    for month, extension in (("03", "jsonl"), ("04", "jsonl"), ("04", "json")):
        expect(page.locator("dialog")).to_have_count(0)
        press(page, "Upload a log")
        log = json.dumps(exchange(f"{name} {month} {extension}", "Да")).encode()
        file = {"name": f"{name} 01.{month}.2024.{extension}", "mimeType": "text/plain", "buffer": log}
        field(page, "Log file").set_input_files(file)
        press(page, "Upload")
    expect(error_of(page, "Reference name")).to_contain_text("There is already a reference")
    sizes = {
        each["name"]: each["dialogs"] for each in one_app.get("references")["items"] if name in each["name"]
    }
    assert sizes == {name: 1, f"{name} 01.03.2024": 1, f"{name} 01.04.2024": 1}
