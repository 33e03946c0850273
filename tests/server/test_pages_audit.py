import json

import pytest
from playwright.sync_api import expect

from tests.support.app import exchange
from tests.support.pages import browser, error_of, field, follow, open_page, press, row, shop_suite, visit

__all__ = ["browser", "open_page", "visit"]
pytestmark = pytest.mark.browser


def test_filters_live_in_the_address(visit, one_app, name):
    dialogs = [exchange(f"Вопрос {n}", "Ответ", f"d{n}") for n in range(50)]
    late = exchange("Где моя ёлка?", "В пути", timestamp="2024-03-01T22:30:00Z")
    one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": "demo:v1"}})
    one_app.call("POST", "dialogs", {"agent": name, "dialogs": [late, *dialogs]})
    page = visit("audit", query="?from=newsletter", timezone_id="Europe/Moscow")
    field(page, "Agent").select_option(name)
    expect(page.get_by_text("1–50 of 51")).to_be_visible()
    press(page, "Older")
    expect(page.locator(".item")).to_have_count(1)
    page.get_by_role("searchbox").fill("ЕЛКА")
    expect(page.get_by_text("of 51")).to_be_hidden()
    page.reload()
    expect(page.get_by_role("searchbox")).to_have_value("ЕЛКА")
    follow(page, "Где моя ёлка?")
    page.locator("a.back").click()
    field(page, "to").fill("2024-03-01")
    expect(page.get_by_text("Nothing matches these filters")).to_be_visible()
    field(page, "to").fill("2024-03-02")  # it was half past one in Moscow
    expect(page.locator(".item")).to_have_count(1)


def test_a_person_overrules_a_verdict(visit, one_app, name):
    one_app.call("PUT", f"agents/{name}", shop_suite())
    one_app.settled(name)
    page = visit("agents", name, "simulations")
    follow(page, "Run 1: Passed")
    field(page, "Note").fill("No refund was offered")
    press(page, "Failed")
    expect(page.locator("section", has_text="Overruled by a person")).to_contain_text("No refund was offered")
    assert one_app.get(f"agents/{name}")["status"] == "failed"
    follow(page, "Audit")
    field(page, "Agent").select_option(name)
    expect(page.locator(".page-header")).to_contain_text("agrees with people in 0% of reviews · 0 of 1")
    follow(page, "Cancel order 4471")
    press(page, "Withdraw the review")
    expect(page.locator(".page-header .badge")).to_have_text("Passed")


def test_one_click_makes_a_reference_or_a_simulation(visit, one_app, name):
    one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": "demo:v1"}})
    posted = one_app.call(
        "POST", "dialogs", {"agent": name, "dialogs": [exchange("Где заказ 5820?", "В пути")]}
    )
    page = visit("audit", posted["ids"][0])
    press(page, "Keep as a reference")
    expect(page.get_by_text(f"Added to the reference “{name}”")).to_be_visible()
    press(page, "Make a simulation")
    press(page, "Save and run")
    expect(page.locator("h1")).to_have_text(name)
    expect(page.locator(".item")).to_have_count(1)

    follow(page, "Audit")
    field(page, "Source").select_option("API")
    field(row(page, name).filter(has_text="API"), "Pick this dialog").check()
    press(page, "Add to a reference")
    field(page, "Reference name").fill(f"picked {name}")
    page.keyboard.press("Enter")
    expect(row(page, f"picked {name}")).to_contain_text("1 dialog · 1 turn")


def upload(page, filename, text):
    field(page, "Log file").set_input_files(
        {"name": filename, "mimeType": "text/plain", "buffer": text.encode()}
    )
    press(page, "Upload")


def test_upload_replay_and_accept_from_the_keyboard(visit, one_app, llm, name):
    llm.handler = lambda body: "It costs 900 roubles."
    one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": llm.url}})
    page = visit("replays")
    press(page, "Upload a log")
    upload(page, "broken.jsonl", '{"dialog_id": 1, "role": "user", "content": "Hi"}\n{oops\n')
    expect(page.get_by_role("alert")).to_contain_text("broken.jsonl")
    dialogs = [exchange("How much?", "It costs 100 roubles.", f"d{n}") for n in range(3)]
    upload(page, f"{name}.jsonl", "\n".join(map(json.dumps, dialogs)))
    press(row(page, name), "Start a replay")
    page.get_by_label("Replay it on every save").check()
    press(page, "Start")
    expect(page.locator(".conclusion h1")).to_have_text("Regression", timeout=120_000)

    for key in "jajkjr":
        page.keyboard.press(key)
    expect(page.get_by_text("Accepted")).to_have_count(2)
    page.reload()
    expect(page.get_by_text("Accepted")).to_have_count(2)
    reference = next(each for each in one_app.get("references")["items"] if each["name"] == name)
    assert reference["on_save"] == [name]
    lines = map(json.loads, one_app.api.get(f"/api/references/{reference['id']}/export").text.splitlines())
    assert [(line["content"], line.get("also")) for line in lines if line["role"] == "assistant"] == [
        ("It costs 100 roubles.", ["It costs 900 roubles."]),
        ("It costs 100 roubles.", None),
        ("It costs 900 roubles.", None),
    ]


def test_an_answer_is_accepted_where_the_reference_has_none(visit, one_app, llm, name):
    one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": llm.url}})
    failed = exchange("Где заказ?", "")
    failed["messages"][1]["error"] = "HTTP 503"
    imported = one_app.call("POST", "dialogs/import", params={"reference": name}, content=json.dumps(failed))
    again = {"agent": name, "reference": imported["reference"]}
    replay = one_app.replayed(one_app.call("POST", "replays", again)["id"])
    page = visit("replays", str(replay["id"]))
    expect(page.get_by_role("button", name="Replace the reference")).to_be_visible()
    expect(page.get_by_role("button", name="Accept as also right")).to_have_count(0)
    page.get_by_role("button", name="Replace the reference").click()
    expect(page.get_by_text("Accepted")).to_be_visible()
    assert one_app.replayed(one_app.call("POST", "replays", again)["id"])["conclusion"] == "unchanged"


def test_the_replay_form_offers_the_declared_options(visit, one_app, llm, name):
    llm.handler = lambda body: "Your ticket is T-2."
    one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": llm.url}})
    log = json.dumps(exchange("Ticket?", "Your ticket is T-1."))
    reference = one_app.call("POST", "dialogs/import", params={"reference": name}, content=log)["reference"]
    first = one_app.call("POST", "replays", {"agent": name, "reference": reference})["id"]
    one_app.replayed(first)
    page = visit("replays")
    press(page, "RU")
    press(row(page, name).first, "Запустить прогон")
    field(page, "Базовый прогон").select_option(index=1)
    page.get_by_text("Дополнительно").click()
    field(page, "Что может отличаться, по шаблону в строке").fill("T-\\d+")
    field(page, "Порог риска").fill("0")
    page.keyboard.press("Enter")
    expect(error_of(page, "Порог риска")).to_be_visible()
    field(page, "Порог риска").fill("0.7")
    page.keyboard.press("Enter")
    expect(page.locator(".conclusion h1")).to_be_visible(timeout=120_000)

    newest = one_app.get("replays", reference=reference)["items"][0]["id"]
    report = one_app.get(f"replays/{newest}/report")
    used = [report["configuration"][key] for key in ("baseline", "varies", "meaning_threshold")]
    assert (used, report["baseline"]["improved_turns"]) == ([f"#{first}", [r"T-\d+"], 0.7], 1)


def test_tool_effects_get_the_forms_whole_width(visit, one_app, name):
    one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": "demo:v1"}})
    log = json.dumps(exchange("Hi", "Hello"))
    one_app.call("POST", "dialogs/import", params={"reference": name}, content=log)
    page = visit("replays", locale="ru-RU")
    press(row(page, name), "Запустить прогон")
    page.get_by_text("Дополнительно").click()
    effects = page.get_by_label("Действие инструментов").bounding_box()
    assert effects["width"] == pytest.approx(field(page, "Базовый прогон").bounding_box()["width"], abs=2)
