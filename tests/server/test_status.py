"""A version has one status, wherever it is shown, and people's verdicts are part of it."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.app import eventually, exchange, scripted_suite
from tests.support.llm_server import echo, error, last_user, tool_call
from tests.support.pages import browser, field, follow, open_page, press, row, visit

__all__ = ["browser", "open_page", "visit"]


def breaking(*questions):
    """An agent that echoes, but makes a wrong call for these questions. That verdict needs no model."""

    def answer(body):
        if last_user(body) in questions and body["messages"][-1]["role"] == "user":
            return tool_call("delete_account", {})
        return echo(body)

    return answer


def reference_on_save(app, name, llm):
    app.call("PUT", f"agents/{name}", scripted_suite(llm.url))
    lines = [json.dumps(exchange(f"Q{n}", f"You said: Q{n}", f"d{n}")) for n in range(2)]
    added = app.call("POST", "dialogs/import", params={"reference": name}, content="\n".join(lines))
    app.call("PATCH", f"references/{added['reference']}", {"on_save": [name]})
    app.settled(name)
    return added["reference"]


def status(app, name):
    """Once it has settled, and if the agent, the list with its trend, and the versions all agree."""
    agent = app.settled(name)
    [listed] = [each for each in app.get("agents")["items"] if each["name"] == name]
    versions = app.get(f"agents/{name}/versions")["items"]
    others = listed, listed["trend"][-1], versions[0], app.get(f"agents/{name}/versions/{agent['version']}")
    assert [each["status"] for each in others] == [agent["status"]] * 4
    return agent["status"]


def replay(app, name, reference, **options):
    return app.call("POST", "replays", {"agent": name, "reference": reference, **options})["id"]


def dialog_of(app, name, dialog_id):
    listed = app.get("dialogs", agent=name, source="replay")["items"]
    return next(each["id"] for each in listed if each["dialog_id"] == dialog_id)


def review(app, id_, outcome, note=""):
    app.call("PUT", f"dialogs/{id_}/review", {"outcome": outcome, "note": note})


def test_a_status_waits_for_the_replay_and_the_latest_decides(one_app, name, llm, gate):
    app = one_app
    gate.holds = lambda body: last_user(body) != "Hello"
    reference = reference_on_save(app, name, llm)
    app.call("PUT", f"agents/{name}", scripted_suite(llm.url))
    agent = eventually(lambda: (found := app.get(f"agents/{name}"))["finished"] and found)
    assert (agent["status"], agent["simulations"][0]["status"]) == ("running", "passed")
    app.call("POST", f"replays/{agent['replays'][0]['id']}/cancel")
    assert status(app, name) == "incomplete"

    llm.handler = breaking("Q0", "Q1")
    regression = replay(app, name, reference)
    assert status(app, name) == "failed"
    assert "2 of 2 turns got worse" in app.get(f"agents/{name}")["replays"][0]["summary"]
    assert app.replayed(replay(app, name, reference, baseline=regression))["conclusion"] == "unchanged"
    assert status(app, name) == "failed"
    llm.handler = gate
    app.call("POST", f"replays/{replay(app, name, reference)}/cancel")
    assert status(app, name) == "failed"

    llm.handler = echo
    replay(app, name, reference, only=["d0"])
    assert status(app, name) == "failed"
    assert [each["part"] for each in app.get(f"agents/{name}")["replays"]] == [[], ["d0"]]
    replay(app, name, reference)
    assert (status(app, name), len(app.get(f"agents/{name}")["replays"])) == ("passed", 1)
    app.call("PUT", f"agents/{name}", {"agent": {"endpoint": llm.url}})
    assert status(app, name) == "passed"
    app.call("PUT", f"agents/{name}", scripted_suite(llm.url) | {"rules": [{"never_says": "Q1"}]})
    assert status(app, name) == "failed"
    review(app, dialog_of(app, name, "d1"), "passed")
    assert status(app, name) == "passed"


def test_a_replay_follows_a_persons_verdicts_and_their_withdrawal(app, name, llm):
    reference = reference_on_save(app, name, llm)
    llm.handler = breaking("Q0", "Q1")
    number = app.replayed(replay(app, name, reference))["id"]
    measured = app.get(f"replays/{number}/report")
    first, second = dialog_of(app, name, "d0"), dialog_of(app, name, "d1")

    review(app, first, "passed", "Agreed with the client")
    assert app.get(f"replays/{number}")["summary"].startswith(
        "A person passed 1 dialog. 1 of 2 turns got worse"
    )
    review(app, second, "passed")
    report, [point] = (
        app.get(f"replays/{number}/report"),
        app.get(f"agents/{name}/history")["items"][0]["runs"][1:],
    )
    assert (status(app, name), report["conclusion"]) == ("passed", "unchanged")
    assert (point["status"], point["overruled"]) == ("unchanged", 2)
    assert "A person passed the dialog d0. Agreed with the client" in report["notes"]
    assert report["dialogs"] == measured["dialogs"]

    app.call("DELETE", f"dialogs/{first}/review")
    app.call("POST", "dialogs/delete", {"ids": [second]})
    assert (status(app, name), app.get(f"replays/{number}/report")) == ("failed", measured)


def test_a_verdict_counts_against_a_baseline_and_when_given_during_the_replay(one_app, name, llm, gate):
    app = one_app
    gate.holds = lambda body: last_user(body) == "Q1"
    app.call("PUT", "settings", {"concurrency": 1})
    reference = reference_on_save(app, name, llm)
    number = replay(app, name, reference)
    eventually(lambda: gate.waiting)
    review(app, dialog_of(app, name, "d0"), "failed")
    gate.opened.set()
    assert (app.replayed(number)["summary"], status(app, name)) == ("A person failed 1 dialog.", "failed")

    llm.handler = breaking("Q0")
    baseline = app.replayed(replay(app, name, reference))["id"]
    llm.handler = breaking("Q0", "Q1")
    number = app.replayed(replay(app, name, reference, baseline=baseline))["id"]
    review(app, dialog_of(app, name, "d0"), "passed")
    assert app.get(f"replays/{number}")["conclusion"] == "regression"
    review(app, dialog_of(app, name, "d1"), "passed")
    assert "0 newly degraded, 0 improved" in app.get(f"replays/{number}")["summary"]
    app.call("DELETE", f"dialogs/{dialog_of(app, name, 'd0')}/review")
    assert app.get(f"replays/{number}")["conclusion"] == "unchanged"


def test_nobody_passes_an_answer_that_was_not_given(one_app, name, llm):
    app, wrong = one_app, breaking("Q0")
    reference = reference_on_save(app, name, llm)
    llm.handler = lambda body: error(400, "Too long") if last_user(body) == "Q1" else wrong(body)
    number = app.replayed(replay(app, name, reference))["id"]
    for dialog_id in ("d0", "d1"):
        review(app, dialog_of(app, name, dialog_id), "passed")
    assert status(app, name) == "incomplete"
    assert "1 of 2 turns could not be tested" in app.get(f"replays/{number}")["summary"]


def test_an_overrule_is_signed_and_a_rerun_keeps_the_earlier_repeats(app, name, llm):
    def simulation():
        return app.settled(name)["simulations"][0]

    suite = scripted_suite(llm.url, repeats=2) | {"rules": [{"never_says": "Hello"}]}
    app.call("PUT", f"agents/{name}", suite)
    measured = simulation()
    first, second = (run["dialog"] for run in measured["runs"])
    review(app, first, "passed", "A greeting is fine")
    assert (simulation()["status"], simulation()["reason"]) == ("failed", measured["reason"])
    review(app, second, "passed", "A greeting is fine")
    found = simulation()
    assert (found["status"], found["overruled"], found["score"]) == ("passed", 2, None)
    assert found["reason"] == "A person overruled the verdict. A greeting is fine"
    app.call("DELETE", f"dialogs/{second}")
    found = simulation()
    assert (found["status"], found["overruled"], found["reason"]) == ("failed", 1, measured["reason"])

    llm.handler = lambda body: "I said so"
    for _ in range(2):
        app.call("POST", f"agents/{name}/run")
        found = simulation()
    assert (found["status"], found["repeats"], found["earlier"]["passed"]) == ("passed", 2, 3)
    app.call("DELETE", f"dialogs/{first}/review")
    runs = simulation()["earlier"]["runs"]
    assert [run["outcome"] for run in runs] == ["failed", "failed", "passed", "passed"]
    assert [run["dialog"] for run in runs[:2]] == [first, None]


@pytest.mark.browser
def test_every_page_shows_a_regression_and_who_overruled_it(visit, one_app, name, llm):
    reference_on_save(one_app, name, llm)
    llm.handler = breaking("Q0")
    one_app.call("PUT", f"agents/{name}", scripted_suite(llm.url))
    page = visit("agents")
    expect(row(page, name).locator(".badge")).to_have_text("Failed")
    follow(page, name)
    expect(page.get_by_role("status").first).to_have_text("Failed")
    expect(page.locator(".notice.bad")).to_contain_text("Regression. 1 of 2 turns got worse")
    follow(page, "Versions")
    expect(row(page, "Version 2")).to_contain_text(f"Regression: {name}Failed")

    page.goto(f"{one_app.url}/#/audit/{dialog_of(one_app, name, 'd0')}")
    field(page, "Note").fill("The client asked for it")
    press(page, "RU")
    press(page, "Успех")
    follow(page, "Отчёт о прогоне")
    expect(page.locator(".conclusion")).to_contain_text(
        "Человек признал диалог d0 успешным. The client asked"
    )
    follow(page, "Агенты")
    expect(row(page, name).locator(".cell.end")).to_have_text("УспехИсправлено людьми: 1")


@pytest.mark.browser
def test_versions_tell_errors_and_keys_and_simulations_tell_people_and_reruns(visit, one_app, name, llm):
    for keyed in ({}, {"api_key": "a-wrong-key"}):
        one_app.call("PUT", f"agents/{name}", scripted_suite(llm.url, **keyed))
        one_app.settled(name)
        llm.handler = lambda body: error(401, "Wrong key")
    page = visit("agents", name, "versions", viewport={"width": 390, "height": 740})
    expect(row(page, "Version 2")).to_contain_text("KeysBroke: talk")
    expect(page.locator(".beside")).to_contain_text("A key was entered")
    expect(page.locator(".beside .assessment")).to_contain_text("Wrong key")

    for _ in range(8):
        one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": llm.url}})
    llm.handler = echo
    one_app.call("PUT", f"agents/{name}", scripted_suite(llm.url, says="never"))
    expect(row(page, "Version 11")).to_be_visible()
    follow(page, "Version 1")
    expect(page.get_by_role("heading", name="Version 1", exact=True)).to_be_in_viewport()

    follow(page, "Simulations")
    follow(page, "Run 1: Failed")
    press(page, "Passed")
    expect(page.get_by_text("The machine's, which no longer counts.")).to_be_visible()
    page.go_back()
    expect(row(page, "Talk")).to_contain_text("PassedOverruled by people: 1")
    expect(row(page, "Talk").locator(".clamped")).to_have_text("talk · A person overruled the verdict.")
    press(page, "Run again")
    expect(row(page, "Talk")).to_contain_text("0 of 1 passedEarlier: 1 of 1")
    follow(page, "Run 1: Passed, by a person")
    press(page, "Delete")
    expect(page.get_by_role("dialog")).to_contain_text("the machine's counts again: Failed.")


@pytest.mark.browser
def test_a_human_operator_is_not_called_the_agent(visit, one_app):
    said = [
        ("user", "Hi"),
        ("bot", "One moment"),
        ("operator", "Anna here"),
        ("agent", "Hello"),
        ("bot", "Bye"),
    ]
    messages = [{"role": role, "content": text} for role, text in said]
    [id_] = one_app.call("POST", "dialogs", {"dialogs": [{"messages": messages}]})["ids"]
    page = visit("audit", id_)
    expect(page.locator(".speaker")).to_have_text(["Client", "Agent", "Human operator", "", "Agent"])
    for role, label in {"оператор": "Human operator", "agent": "Agent", "admin": "Human operator"}.items():
        messages = [{"role": "user", "content": "Hi"}, {"role": role, "content": "No bot here"}]
        [id_] = one_app.call("POST", "dialogs", {"dialogs": [{"messages": messages}]})["ids"]
        page.goto(f"{one_app.url}/#/audit/{id_}")
        expect(page.locator(".speaker")).to_have_text(["Client", label])
