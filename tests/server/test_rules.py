"""A suite's rules on the server, and the plain-text fields for them."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.app import exchange, running_server, scripted_suite
from tests.support.llm_server import LLMServer
from tests.support.pages import browser, field, open_page, press, type_into, visit

__all__ = ["browser", "open_page", "visit"]


def replayed(app, name):
    log = json.dumps(exchange("$100", "You said: $100"))
    reference = app.call("POST", "dialogs/import", params={"reference": name}, content=log)["reference"]
    return app.replayed(app.call("POST", "replays", {"agent": name, "reference": reference})["id"])


@pytest.mark.parametrize("function", ["builtins:bool", " python:builtins:bool"])
def test_a_python_rule_is_refused(one_app, name, llm, function):
    suite = scripted_suite(llm.url) | {"rules": [{"python": function}]}
    response = one_app.api.put(f"/api/agents/{name}", json=suite)
    assert response.status_code == 422
    assert "--allow-python" in response.text


def test_an_allowed_function_stops_running_once_it_is_no_longer_allowed(tmp_path, llm):
    suite = scripted_suite(llm.url) | {"rules": [{"python": "textwrap:dedent"}]}
    with running_server(tmp_path, "--allow-python", "textwrap:dedent") as app:
        app.call("PUT", "agents/shop", suite)
        assert "returned 'You said: Hello'" in app.settled("shop")["simulations"][0]["reason"]
    with running_server(tmp_path) as app:
        assert "--allow-python" in replayed(app, "shop")["error"]
        app.call("POST", "agents/shop/run")
        assert "--allow-python" in app.settled("shop")["simulations"][0]["reason"]


def test_a_rubric_gates_simulations_and_replays_with_the_shared_arbiter(one_app, name, llm):
    opinion = json.dumps({"quotes": ["You said"], "reason": "It echoes.", "met": False})
    with LLMServer(lambda body: opinion) as arbiter:
        one_app.call("PUT", "settings", {"arbiter": {"endpoint": arbiter.url}})
        rules = [{"name": "own-words", "rubric": "The agent uses its own words", "min_pass_rate": 0.5}]
        one_app.call("PUT", f"agents/{name}", scripted_suite(llm.url) | {"rules": rules})
        assert one_app.settled(name)["status"] == "failed"
        replay = replayed(one_app, name)
    assert replay["conclusion"] == "regression"
    assert one_app.get(f"replays/{replay['id']}/report")["rules"][0]["failed"] == 1


@pytest.mark.parametrize(("needed", "status"), [(1, "failed"), (0.9, "failed"), (0.8, "passed")])
def test_a_simulations_own_pass_rate_excuses_no_broken_rule(one_app, name, needed, status):
    slips = ["I said $100"]

    def answer(body):
        return slips.pop() if body["messages"][-1]["content"] == "Hello" and slips else "I said no"

    with LLMServer(answer) as agent:
        suite = scripted_suite(agent.url, repeats=4)
        talk = suite["simulations"][0] | {"min_pass_rate": 0.5}
        suite["simulations"] = [talk, talk | {"name": "other", "script": ["Hi"]}]
        suite["rules"] = [{"never_says": {"text": "$100"}, "min_pass_rate": needed}]
        one_app.call("PUT", f"agents/{name}", suite)
        settled = one_app.settled(name)
        assert (settled["status"], settled["passed"]) == (status, 7)
        assert [each["status"] for each in settled["simulations"]] == [status, "passed"]
        [rate] = settled["rules"]
        assert (rate["status"], rate["passed"], rate["failed"], rate["pass_rate"]) == (status, 7, 1, 0.875)
        assert "Breaks the rule" in settled["simulations"][0]["reason"]
        one_app.call("POST", f"agents/{name}/run")
        assert one_app.settled(name)["status"] == "passed"


@pytest.mark.browser
def test_phrases_are_typed_as_plain_text(one_app, name, llm, visit):
    one_app.call("PUT", f"agents/{name}", scripted_suite(llm.url, script=["$100 (net)"]))
    page = visit("agents", name, "editor")
    for words in ("$100 (net", "as an AI"):
        press(page, "Add a rule")
        page.get_by_label("Words").last.fill(words)
    press(page, "Save and run")
    expect(page.get_by_text("Breaks the rule").first).to_be_visible()
    press(page, "Edit")
    press(page, "Add a check")
    type_into(page, {"Words": "(net)"})
    press(page, "Save and run")
    expect(page.get_by_role("dialog")).to_have_count(0)
    suite = one_app.settled(name)["suite"]
    assert suite["rules"] == [{"never_says": {"text": text}} for text in ("$100 (net", "as an AI")]
    assert "rules" in json.dumps(one_app.get(f"agents/{name}/versions"))
    assert suite["simulations"][0]["checks"] == [{"says": "said"}, {"says": {"text": "(net)"}}]
    expect(field(visit("agents", name, "editor"), "Words")).to_have_value("$100 (net")

    page = visit("agents", name, "simulations")
    expect(page.locator(".rule").first).to_contain_text("100% needed")
    page = visit("replays", replayed(one_app, name)["id"])
    expect(page.locator(".rule")).to_have_count(2)
