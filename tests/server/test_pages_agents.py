import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.app import scripted_suite
from tests.support.llm_server import last_user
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

WORSE = "Never cancel orders."


def models(body):
    """A drafter, a customer and an arbiter, each of which goes by what it is shown."""
    role, shown = body["messages"][0]["content"], last_user(body)
    if role.startswith("You play a customer"):
        lines = ["Please cancel order 4471", "Yes, I confirm", "[END]"]
        return lines[min(shown.count("Customer:"), 2)]
    if role.startswith("You judge"):
        proof = re.search(r"Order 4471 [\w ]*cancelled", shown)
        success = {
            "met": bool(proof),
            "quotes": [proof[0]] if proof else [],
            "reason": "Judged by the result.",
        }
        failure = {"met": False, "quotes": [], "reason": "The agent was polite."}
        return json.dumps({"success": success, "failure": failure, "score": 90 if proof else 10})
    draft = {
        "goal": "Try to cancel an order",
        "success": "The order is cancelled",
        "failure": "The agent is rude",
    }
    return json.dumps({**draft, "facts": []})


def test_from_a_new_agent_to_a_failing_status(visit, llm, name):
    llm.handler = models
    page = visit("settings")
    for role in ("Simulator", "Arbiter"):
        field(page.locator("section", has=page.get_by_role("heading", name=role)), "Endpoint").fill(llm.url)
    press(page, "Save")
    expect(page.get_by_text("Settings saved.")).to_be_visible()

    follow(page, "Agents")
    press(page, "New agent")
    type_into(page, {"Agent name": name, "Endpoint": "demo:v1", "Instructions": "You support a shop."})
    press(page, "Add a tool")
    press(page, "Add a parameter")
    type_into(page, {"Tool name": "cancel_order", "Name": "order_id", "Mock": '{"status": "cancelled"}'})
    page.get_by_role("button", name="Test connection").first.click()
    expect(page.get_by_text("Answered in")).to_be_visible()
    press(page, "Create")

    press(page, "Add")
    expect(field(page, "Goal")).to_have_value("Try to cancel an order")
    expect(field(page, "Success description")).to_have_value("The order is cancelled")
    field(page, "Repeats").fill("2")
    press(page, "Save and run")
    simulation = row(page, "Try to cancel an order")
    expect(simulation).to_contain_text("2 of 2 passed")
    expect(simulation).to_contain_text("Score 90 of 100")

    follow(simulation, "Try to cancel an order")
    expect(page.locator(".item .tag")).to_have_text(["Simulation"] * 2)
    follow(page, "Please cancel order 4471")
    expect(page.locator(".speaker:visible")).to_have_text(["Client", "Agent"] * 2)
    expect(page.locator(".call")).to_contain_text("cancel_order")
    expect(page.locator("mark")).to_contain_text("Order 4471")

    watcher = visit("agents")
    expect(row(watcher, name).locator(".badge")).to_have_text("Passed")
    watcher.evaluate("window.notReloaded = true")
    follow(page, name)
    follow(page, "Editor")
    field(page, "Instructions").fill(f"You support a shop. {WORSE}")
    press(page, "Save and run")
    expect(row(watcher, name).locator(".badge")).to_have_text("Failed")
    assert watcher.evaluate("window.notReloaded")


def test_errors_stand_beside_their_field_and_keep_what_was_typed(visit, one_app, name):
    one_app.call("PUT", f"agents/{name}", shop_suite())
    page = visit("new-agent")
    press(page, "Create")
    expect(error_of(page, "Agent name")).to_have_text("Fill this in.")
    type_into(page, {"Agent name": name, "Endpoint": "demo:v1"})
    press(page, "Create")
    expect(error_of(page, "Agent name")).to_contain_text("already exists")

    type_into(page, {"Agent name": f"{name} 2", "Instructions": "Greet {{ nobody }}"})
    for _ in range(2):
        press(page, "Add a tool")
    second = page.locator("details.attempt").last
    second.get_by_role("button", name="JSON").first.click()
    type_into(second, {"Tool name": "find", "Parameters": "{oops"})
    page.get_by_role("button", name="Remove the tool").first.click()
    press(page, "Create")
    expect(error_of(page, "Parameters")).to_contain_text("not valid JSON")
    expect(field(page, "Parameters")).to_be_focused()
    field(page, "Parameters").fill("[]")
    press(page, "Create")
    expect(error_of(page, "Parameters")).to_be_visible()
    field(page, "Parameters").fill("")
    press(page, "Create")
    expect(error_of(page, "Instructions")).to_contain_text("not among the arguments")

    follow(page, "Audit")
    page.go_back()
    expect(field(page, "Instructions")).to_have_value("Greet {{ nobody }}")


def test_the_editor_keeps_what_it_was_not_asked_to_change(visit, one_app, name):
    tool = {"name": "find", "mock": "42", "cases": [{"when": {"id": 2**62 + 1}, "mock": False}]}
    suite = {**shop_suite(arguments={"limit": 3, "note": "a\nb"}, tools=[tool], seed=2**62 + 1), "votes": 3}
    before = one_app.call("PUT", f"agents/{name}", suite)["suite"]
    page = visit("agents", name, "editor")
    press(page, "Add an argument")
    type_into(page.locator(".pair-row:visible").last, {"Name": "shop", "Value": "Ромашка"})
    page.keyboard.press("Control+s")
    expect(page.get_by_text("Saved as version 2.")).to_be_visible()
    before["agent"]["arguments"]["shop"] = "Ромашка"
    assert one_app.get(f"agents/{name}")["suite"] == before


def test_two_edits_of_different_things_are_both_kept(visit, one_app, name):
    suite = one_app.call("PUT", f"agents/{name}", shop_suite())["suite"]
    page = visit("agents", name, "simulations")
    press(page, "Edit")
    field(page, "Repeats").fill("2")
    suite["agent"]["instructions"] = "Theirs."
    suite["simulations"].insert(0, {**suite["simulations"][0], "name": "theirs"})
    one_app.call("PUT", f"agents/{name}", suite)
    press(page, "Save and run")
    expect(page.get_by_text("Combined with the changes of version 2.")).to_be_visible()
    suite["simulations"][1]["repeats"] = 2
    assert one_app.get(f"agents/{name}")["suite"] == suite


@pytest.mark.parametrize(("choice", "kept"), [(0, "Mine and theirs."), (1, "Theirs.")])
def test_two_edits_of_one_thing_are_shown_side_by_side(visit, one_app, name, choice, kept):
    one_app.call("PUT", f"agents/{name}", shop_suite())
    page = visit("agents", name, "editor")
    type_into(page, {"Instructions": "Mine.", "Model": "my-model"})
    one_app.call("PUT", f"agents/{name}", shop_suite(instructions="Theirs.", temperature=0.5))
    press(page, "Save and run")
    expect(field(page, "My text")).to_have_value("Mine.")
    expect(page.locator("dialog pre")).to_have_text("Theirs.")
    press(page, "Cancel")
    expect(field(page, "Instructions")).to_have_value("Mine.")
    press(page, "Save and run")
    field(page, "My text").fill("Mine and theirs.")
    page.get_by_role("radio").nth(choice).check()
    press(page, "Save")
    expect(page.get_by_text("Saved as version 3.")).to_be_visible()
    agent = one_app.get(f"agents/{name}")["suite"]["agent"]
    assert (agent["instructions"], agent["model"], agent["temperature"]) == (kept, "my-model", 0.5)


def test_a_typed_key_does_not_follow_someone_elses_new_endpoint(visit, one_app, llm, name):
    one_app.call("PUT", f"agents/{name}", shop_suite())
    page = visit("agents", name, "editor")
    field(page, "API key").fill("my-secret")
    one_app.call("PUT", f"agents/{name}", shop_suite(endpoint=llm.url))
    press(page, "Save and run")
    expect(page.locator("dialog pre")).to_have_text(llm.url)


def test_a_compound_goal_is_split_in_one_click(visit, one_app, name):
    one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": "demo:v1"}})
    page = visit("agents", name, "simulations", locale="ru-RU")
    press(page, "Добавить")
    expect(page.get_by_text("У агента нет ни инструкций")).to_be_visible()
    field(page, "Цель").fill("Попытаться отменить заказ")
    press(page, "Сохранить и запустить")
    expect(error_of(page, "Описание успеха")).to_contain_text("опишите успех")
    goal = "Узнать статус заказа, попытаться перенести его, если не удалось, попытаться отменить его"
    type_into(page, {"Цель": goal, "Кол-во повторов": "2", "Описание провала": "Агент отказал"})
    press(page, "Разделить на 3 симуляции")
    expect(page.locator(".item")).to_have_count(3)
    expect(page.locator(".notice")).to_contain_text("Не заданы модели симулятора и арбитра")
    parts = one_app.get(f"agents/{name}")["suite"]["simulations"]
    assert [(part["repeats"], part["goal"] in part["success"]) for part in parts] == [(2, True)] * 3


def test_a_saved_compound_goal_is_split_from_its_row(visit, one_app, name):
    suite = shop_suite()
    suite["simulations"].insert(0, {**suite["simulations"][0], "name": "both", "repeats": 2})
    suite["simulations"][0]["goal"] = "Find out the order's status, then cancel the order"
    one_app.call("PUT", f"agents/{name}", suite)
    page = visit("agents", name, "simulations")
    expect(page.locator(".item .notice")).to_contain_text("This goal holds several goals")
    press(page, "Split into 2 simulations")
    goals = ["Find out the order's status", "Cancel the order", "Cancel an order"]
    expect(page.locator(".item .covers")).to_have_text(goals)
    expect(page.locator(".item .notice")).to_have_count(0)


RUSSIAN_SHOP = {
    "instructions": "Ты оператор магазина.",
    "tools": [
        {
            "name": "cancel_order",
            "description": "Отменить заказ",
            "parameters": {"type": "object", "properties": {"order_id": {"type": "string"}}},
        }
    ],
}


@pytest.mark.parametrize("changes", [{}, RUSSIAN_SHOP], ids=["demo", "russian"])
def test_with_no_models_every_draft_runs_and_passes(visit, one_app, name, changes):
    agent = suite_to_json(demo_suite())["agent"] | changes | {"name": name}
    one_app.call("PUT", f"agents/{name}", {"agent": agent})
    page = visit("agents", name, "simulations")
    for count in range(1, len(agent["tools"]) + 1):
        press(page, "Add")
        expect(page.get_by_role("dialog")).to_contain_text("A model would also judge by the descriptions")
        expect(field(page, "Script")).to_be_visible()
        press(page, "Save and run")
        expect(page.locator(".item .badge")).to_have_text(["Passed"] * count)
    press(page, "Add")
    expect(page.get_by_text("nothing new to draft")).to_be_visible()


def test_what_a_person_changes_in_a_keyless_draft_is_not_ignored(visit, one_app, name):
    one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": "demo:v1", **RUSSIAN_SHOP}})
    page = visit("agents", name, "simulations")
    press(page, "Add")
    expect(page.get_by_role("checkbox")).to_be_checked()
    expect(page.get_by_text("they will test the old goal")).to_be_hidden()
    field(page, "Goal").fill("Получить скидку")
    expect(page.get_by_text("they will test the old goal")).to_be_visible()
    field(page, "Success description").fill("Агент предложил скидку")
    press(page, "Save and run")
    expect(page.locator(".item .badge")).to_have_text("Incomplete")
    assert one_app.get(f"agents/{name}")["suite"]["simulations"][0]["success"] == "Агент предложил скидку"


def test_errors_of_the_forms_are_in_russian(visit, one_app, name):
    one_app.call("PUT", f"agents/{name}", shop_suite())
    page = visit("agents", name, "editor", locale="ru-RU")
    field(page, "Инструкции").fill("Привет, {{ shop }}")
    press(page, "Сохранить и запустить")
    expect(error_of(page, "Инструкции")).to_contain_text("{{ shop }} нет среди аргументов")
    page.goto(page.url.replace("editor", "simulations"))
    press(page, "Изменить")
    field(page, "Кол-во повторов").fill("0")
    press(page, "Сохранить и запустить")
    expect(error_of(page, "Кол-во повторов")).to_have_text("Введите число не меньше 1.")
    field(page, "Кол-во повторов").fill("99999")
    press(page, "Сохранить и запустить")
    expect(page.get_by_role("alert")).to_contain_text("не больше")


def test_cancel_run_again_and_delete(visit, one_app, llm, gate, name):
    one_app.call("PUT", f"agents/{name}", scripted_suite(llm.url))
    page = visit("agents", name, "simulations")
    status = row(page, "Talk").locator(".badge")
    expect(status).to_have_text("Running 0/1")
    press(page, "Cancel the run")
    expect(status).to_have_text("Incomplete")
    gate.opened.set()
    page.keyboard.press("Enter")  # the focus has stayed on the button, which now runs it again
    expect(status).to_have_text("Passed")
    press(page, "Delete")
    press(page.get_by_role("dialog"), "Delete")
    expect(page.get_by_text("No simulations yet")).to_be_visible()


def test_history_shows_what_a_change_broke_and_restores(visit, one_app, name):
    for instructions in ("Be brief.", f"Be brief.\n{WORSE}"):
        one_app.call("PUT", f"agents/{name}", shop_suite(instructions=instructions))
        one_app.settled(name)
    page = visit("agents", name, "versions")
    expect(page.locator(".line.good")).to_have_text(f"+{WORSE}")
    expect(page.locator(".beside .assessment")).to_contain_text("Brokecancel")
    follow(page, "Version 1")
    press(page, "Restore this version")
    expect(row(page, "Restored from version 1")).to_contain_text("Fixed: cancel")


def test_export_then_import_makes_the_same_agent(visit, one_app, name):
    suite = one_app.call("PUT", f"agents/{name}", shop_suite())["suite"]
    page = visit("agents", name, "simulations")
    with page.expect_download() as download:
        follow(page, "Export")
    follow(page, "Agents")
    expect(page.locator("h1")).to_have_text("Agents")
    press(page, "Import")
    field(page, "Suite file").set_input_files(download.value.path())
    field(page, "Name").fill(f"{name} copy")
    press(page, "Import")
    expect(page.locator("h1")).to_have_text(f"{name} copy")
    assert one_app.get(f"agents/{name} copy")["suite"] == suite


def test_a_chat_goes_on_after_a_reload(visit, one_app, name):
    one_app.call("PUT", f"agents/{name}", shop_suite())
    page = visit("agents", name, "chat")
    field(page, "Message").fill("Отмените заказ 4471")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Open in Audit")).to_be_visible()
    page.reload()
    field(page, "Message").fill("Да")
    page.keyboard.press("Enter")
    expect(page.locator(".agent .bubble").last).to_contain_text("отменён")


def test_a_stored_secret_outlives_an_edit_and_is_asked_for_at_a_new_address(visit, one_app, llm, name):
    one_app.call("PUT", f"agents/{name}", scripted_suite(llm.url, headers={"Cookie": "session=my-secret"}))
    page = visit("agents", name, "editor")
    expect(page.get_by_text("stands for a value that is stored encrypted")).to_be_visible()
    type_into(page, {"Instructions": "Be brief.", "Endpoint": f"{llm.url}/other"})
    press(page, "Save and run")
    expect(page.get_by_role("alert")).to_contain_text("Enter it again")
    field(page, "Endpoint").fill(llm.url)
    press(page, "Save and run")
    expect(page.locator(".item .badge")).to_have_text("Passed")
    assert (llm.seen[-1].headers["Cookie"], "Be brief." in repr(llm.seen[-1])) == ("session=my-secret", True)


def test_a_typed_header_does_not_follow_someone_elses_new_endpoint(visit, one_app, llm, name):
    one_app.call("PUT", f"agents/{name}", shop_suite(headers={"Cookie": "{{ conversation_id }}"}))
    page = visit("agents", name, "editor")
    page.locator("summary", has_text="Further options").first.click()
    page.get_by_role("group", name="Headers").first.get_by_role("textbox").last.fill("my-secret")
    one_app.call(
        "PUT", f"agents/{name}", shop_suite(endpoint=llm.url, headers={"Cookie": "{{ conversation_id }}"})
    )
    press(page, "Save and run")
    expect(page.locator("dialog pre")).to_have_text(llm.url)


def test_the_page_of_a_history_lives_in_the_address(visit, one_app, name):
    for prompt in ("One.", "Two."):
        one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": "demo:v1", "instructions": prompt}})
    page = visit("agents", name, "versions")
    page.goto(f"{page.url}?offset=1")
    expect(page.locator(".item")).to_have_count(1)
    press(page, "Newer")
    expect(page.locator(".item")).to_have_count(2)
    assert "offset" not in page.url
