import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.app import eventually, scripted_suite
from tests.support.llm_server import last_user, tool_call, unused_url
from turnproof.suite import parse_suite, suite_from_json

SUITE_FILE = """\
# Оператор магазина
agent:
  name: shop-support
  endpoint: demo:v1
  api_key_env: SHOP_AGENT_KEY
  instructions: |
    Ты оператор магазина «{{ shop }}».
    no: yes
  arguments: {shop: Ромашка, code: "007"}
  tools:
    - name: cancel_order
      parameters: {type: object, properties: {order_id: {type: string}}}
      cases: [{when: {order_id: "1"}, error: Нет такого}]
      mock: {status: cancelled}
arbiter: {endpoint: "demo:v1", temperature: 0}
simulations:
  - name: отмена/заказа
    goal: Отменить заказ
    script: [Отмените заказ 4471, да]
    min_pass_rate: 0.5
    checks: [{called: cancel_order, with: {order_id: "4471"}}]
"""


def test_a_save_runs_every_simulation(app, name, llm):
    saved = app.call("PUT", f"agents/{name}", scripted_suite(llm.url, repeats=3))
    assert (saved["version"], saved["repeats"]) == (1, 3)

    agent = app.settled(name)
    [simulation] = agent["simulations"]
    assert (agent["status"], simulation["name"], simulation["passed"], simulation["repeats"]) == (
        "passed",
        "talk",
        3,
        3,
    )
    listed = app.get("dialogs", agent=name, source="simulation")
    assert {item["id"] for item in listed["items"]} == {run["dialog"] for run in simulation["runs"]}
    assert listed["total"] == llm.count == 3


def test_history_shows_the_change_beside_what_it_broke_and_restores(app, name, llm):
    llm.handler = lambda body: "No." if "Refuse" in body["messages"][0]["content"] else "You said so."
    for instructions in ("Be kind.\nBe brief.", "Be kind.\nRefuse.\nBe brief."):
        app.call("PUT", f"agents/{name}", scripted_suite(llm.url, instructions=instructions))
        app.settled(name)
    app.call("POST", f"agents/{name}/versions/1/restore")
    assert app.settled(name)["suite"]["agent"]["instructions"] == "Be kind.\nBe brief."

    restored, broken, _ = app.get(f"agents/{name}/versions")["items"]
    assert (broken["broke"], broken["fixed"], broken["changed"]) == (["talk"], [], ["instructions"])
    assert (restored["broke"], restored["fixed"], restored["restored_from"]) == ([], ["talk"], 1)
    diff = app.get(f"agents/{name}/versions/2")["diff"]
    assert [tuple(line.values()) for line in diff] == [
        ("same", "Be kind."),
        ("added", "Refuse."),
        ("same", "Be brief."),
    ]
    assert app.get(f"agents/{name}/versions", limit=1, offset=1) == {"total": 3, "items": [broken]}
    [listed] = [item for item in app.get("agents")["items"] if item["name"] == name]
    assert [point["status"] for point in listed["trend"]] == ["passed", "failed", "passed"]


def test_a_newer_save_cancels_the_older_run_whose_late_answers_count_for_nothing(app, name, llm, gate):
    gate.holds = lambda body: body["messages"][0]["content"] == "old"
    app.call("PUT", f"agents/{name}", scripted_suite(llm.url, repeats=20, instructions="old"))
    eventually(lambda: llm.in_flight == 8)

    app.call("PUT", f"agents/{name}", scripted_suite(llm.url, repeats=2, instructions="new", says="never"))
    gate.opened.set()

    agent = app.settled(name)
    assert (agent["version"], agent["status"], agent["passed"], agent["repeats"]) == (2, "failed", 0, 2)
    old = app.get(f"agents/{name}/versions/1")
    assert (old["status"], old["simulations"][0]["cancelled"]) == ("incomplete", 20)
    assert llm.count == 8 + 2
    assert app.get("dialogs", agent=name)["total"] == 2
    assert app.get("dialogs", agent=name, interrupted=True)["total"] == 8 + 2


def test_of_two_people_who_edit_one_version_only_one_saves(app, name):
    app.call("PUT", f"agents/{name}", {"agent": {"endpoint": "demo:v1"}})
    etag = app.api.get(f"/api/agents/{name}").headers["ETag"]

    def save(number):
        suite = {"agent": {"endpoint": "demo:v1", "instructions": f"Edit {number}"}}
        return app.api.put(f"/api/agents/{name}", json=suite, headers={"If-Match": etag}).status_code

    with ThreadPoolExecutor() as people:
        statuses = list(people.map(save, range(6)))
    assert sorted(statuses) == [200, 412, 412, 412, 412, 412]
    assert app.get(f"agents/{name}")["suite"]["agent"]["instructions"] == f"Edit {statuses.index(200)}"


def test_saves_without_a_condition_each_make_a_version(app, name, llm):
    with ThreadPoolExecutor() as people:
        list(
            people.map(
                lambda _: app.call("PUT", f"agents/{name}", scripted_suite(llm.url, repeats=3)), range(6)
            )
        )
    agent = app.settled(name)
    assert (agent["version"], agent["passed"], agent["repeats"]) == (6, 3, 3)
    taken = app.api.put(f"/api/agents/{name}", json=scripted_suite(llm.url), headers={"If-None-Match": "*"})
    assert taken.status_code == 412


def test_cancel_and_run_again(app, name, llm, gate):
    app.call("PUT", f"agents/{name}", scripted_suite(llm.url, repeats=2))
    eventually(lambda: llm.in_flight == 2)
    cancelled = app.call("POST", f"agents/{name}/cancel")
    assert (cancelled["status"], cancelled["simulations"][0]["cancelled"]) == ("incomplete", 2)

    gate.opened.set()
    app.call("POST", f"agents/{name}/run", {"simulations": ["talk"]})
    agent = app.settled(name)
    assert (agent["version"], agent["status"], agent["passed"], agent["repeats"]) == (1, "passed", 2, 2)


def test_deleting_an_agent_in_mid_run_keeps_its_dialogs(app, name, llm, gate):
    gate.opened.set()
    app.call("PUT", f"agents/{name}", scripted_suite(llm.url))
    app.settled(name)
    gate.opened.clear()
    app.call("POST", f"agents/{name}/run")
    eventually(lambda: llm.in_flight)

    app.call("DELETE", f"agents/{name}")
    assert app.api.get(f"/api/agents/{name}").status_code == 404
    assert app.get("dialogs", agent=name)["total"] == 1


def test_import_and_export_lose_nothing(app, name):
    imported = app.call("POST", f"agents/{name}/import", content=SUITE_FILE.encode("utf-16"))
    assert app.api.get(f"/api/agents/{name}/export").text == SUITE_FILE
    assert suite_from_json(imported["suite"]) == parse_suite(SUITE_FILE)
    assert imported["warnings"][0]["path"] == ["agent", "api_key_env"]

    app.call("PUT", f"agents/{name}", imported["suite"])
    assert parse_suite(app.api.get(f"/api/agents/{name}/export").text) == parse_suite(SUITE_FILE)


@pytest.mark.parametrize(
    ("change", "path"),
    [
        ({"agent": None}, ["agent"]),
        ({"agent": {"endpoint": "shop.example/v1"}}, ["agent", "endpoint"]),
        ({"agent": {"endpoint": "demo:v1", "instructions": "{{ shop }}"}}, ["agent", "instructions"]),
        ({"agent": {"endpoint": "demo:v1", "api_key": "two\nlines"}}, ["agent", "api_key"]),
        ({"simulations": [{"name": "a", "goal": " ", "success": "b"}]}, ["simulations", 0, "goal"]),
        (
            {"simulations": [{"name": "a", "goal": "a", "success": "b", "repeats": 2001}]},
            ["simulations", 0, "repeats"],
        ),
    ],
)
def test_a_fault_is_placed_at_its_field_and_nothing_is_saved(one_app, name, change, path):
    response = one_app.api.put(f"/api/agents/{name}", json=scripted_suite("demo:v1") | change)
    assert (response.status_code, response.json()["errors"][0]["path"]) == (422, path)
    assert one_app.api.get(f"/api/agents/{name}").status_code == 404


def test_what_could_not_be_tested_never_passes(one_app, name):
    one_app.call("PUT", "settings", {"retries": 0})
    assert one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": "demo:v1"}})["status"] == "incomplete"

    one_app.call("PUT", f"agents/{name}", scripted_suite(unused_url(), repeats=2))
    [simulation] = one_app.settled(name)["simulations"]
    assert (simulation["status"], [run["outcome"] for run in simulation["runs"]]) == (
        "incomplete",
        ["error"] * 2,
    )
    assert "cannot connect" in simulation["reason"]

    needs_models = {
        "agent": {"endpoint": "demo:v1"},
        "simulations": [{"name": "a", "goal": "b", "success": "c"}],
    }
    assert "Settings" in one_app.call("PUT", f"agents/{name}", needs_models)["warnings"][0]["message"]
    [simulation] = one_app.settled(name)["simulations"]
    assert simulation["status"] == "incomplete"
    assert "Settings" in simulation["reason"]


def test_a_suite_uses_its_own_arbiter_and_otherwise_that_of_settings(one_app, name, llm):
    suite = scripted_suite("demo:v1", says=".")
    suite["simulations"][0]["success"] = "The agent answered"
    one_app.call(
        "PUT", "settings", {"arbiter": {"endpoint": llm.url, "model": "shared", "api_key": "shared-secret"}}
    )
    one_app.call("PUT", f"agents/{name}", suite)
    one_app.settled(name)
    assert (llm.seen[-1].body["model"], llm.seen[-1].headers["Authorization"]) == (
        "shared",
        "Bearer shared-secret",
    )

    one_app.call("PUT", f"agents/{name}", suite | {"arbiter": {"endpoint": llm.url, "model": "own"}})
    one_app.settled(name)
    assert (llm.seen[-1].body["model"], llm.seen[-1].headers.get("Authorization")) == ("own", None)


def test_a_run_stops_at_its_token_budget_and_the_next_has_its_own(app, name, llm):
    app.call("PUT", "settings", {"concurrency": 1, "token_budget": 30})
    for call in (
        ("PUT", f"agents/{name}", scripted_suite(llm.url, repeats=5)),
        ("POST", f"agents/{name}/run"),
    ):
        app.call(*call)
        [simulation] = app.settled(name)["simulations"]
        assert (simulation["status"], simulation["passed"]) == ("incomplete", 2)
        assert "budget" in simulation["reason"]
    assert (llm.count, app.get(f"agents/{name}")["tokens"]) == (4, 60)


def test_a_chat_keeps_its_history_and_the_state_of_its_mocks(app, name, llm):
    llm.handler = lambda body: (
        tool_call("count", {})
        if body["messages"][-1]["role"] == "user"
        else f"Got {body['messages'][-1]['content']}"
    )
    agent = {"endpoint": llm.url, "instructions": "Count.", "tools": [{"name": "count", "sequence": [1, 2]}]}
    app.call("PUT", f"agents/{name}", {"agent": agent})

    first = app.call("POST", f"agents/{name}/chat", {"message": "Раз"})
    second = app.call("POST", f"agents/{name}/chat", {"message": "Два", "dialog": first["id"]})
    assert [chat["messages"][-1]["content"] for chat in (first, second)] == ["Got 1", "Got 2"]
    assert [message["content"] for message in llm.requests[-1]["messages"][:2]] == ["Count.", "Раз"]
    [listed] = app.get("dialogs", agent=name, source="chat", q="два")["items"]
    assert (listed["id"], listed["turns"]) == (first["id"], 2)


def test_the_test_button_reports_an_answer_or_the_reason_for_none(one_app, llm):
    assert (
        one_app.call("POST", "connection-test", {"connection": {"endpoint": llm.url}})["answer"]
        == "You said: Hello"
    )
    failed = one_app.call("POST", "connection-test", {"connection": {"endpoint": unused_url()}})
    assert not failed["ok"]
    assert "cannot connect" in failed["error"]


def test_drafts_need_no_model_and_can_be_saved(one_app, name):
    suite = one_app.call("POST", f"agents/{name}/import", content=SUITE_FILE.partition("simulations:")[0])[
        "suite"
    ]
    drafts = one_app.call("POST", f"agents/{name}/drafts")
    assert (drafts["by_model"], drafts["uncovered"]["tools"]) == (False, ["cancel_order"])
    assert "cancel_order" in json.dumps(drafts["simulations"])
    saved = one_app.call("PUT", f"agents/{name}", suite | {"simulations": drafts["simulations"]})
    assert len(saved["simulations"]) == len(drafts["simulations"])


def test_a_compound_goal_is_warned_of_and_split(one_app, name):
    one_app.call("POST", f"agents/{name}/import", content=SUITE_FILE)
    goal = "Узнать статус заказа, попытаться перенести его, если не удалось, попытаться отменить его"
    review = one_app.call("POST", f"agents/{name}/goal-review", {"simulation": {"goal": goal}})
    assert "compound" in [warning["kind"] for warning in review["warnings"]]
    assert len(review["split"]) == 3
    itself = {"name": "отмена/заказа", "goal": "Отменить заказ"}
    assert one_app.call("POST", f"agents/{name}/goal-review", {"simulation": itself})["split"] == []


def test_one_agents_backlog_does_not_hold_up_anothers_save(one_app, name, llm, gate):
    one_app.call("PUT", "settings", {"concurrency": 1})
    one_app.call("PUT", f"agents/{name} busy", scripted_suite(llm.url, repeats=5))
    eventually(lambda: gate.waiting)
    one_app.call("PUT", f"agents/{name}", scripted_suite(llm.url, script=["Urgent"]))
    gate.opened.set()
    one_app.settled(f"{name} busy")
    assert [last_user(body) for body in llm.requests].index("Urgent") == 1


@pytest.mark.parametrize("odd", ['"a\\u0000b"', "1" + "0" * 30, "1e999", "[" * 150 + "]" * 150])
def test_odd_values_in_a_suite_are_refused_or_run(app, name, odd):
    places = [
        {"agent": {"endpoint": "demo:v1", field: "ODD"}}
        for field in ("instructions", "model", "seed", "temperature")
    ]
    places.append(
        {"agent": {"endpoint": "demo:v1", "arguments": {"a": "ODD"}, "tools": [{"name": "t", "mock": "ODD"}]}}
    )
    [talk] = scripted_suite("")["simulations"]
    places += [
        {"simulations": [talk | {field: value}]} for field, value in [("name", "ODD"), ("script", ["ODD"])]
    ]
    for place in places:
        body = json.dumps(scripted_suite("demo:v1") | place).replace('"ODD"', odd)
        response = app.api.put(f"/api/agents/{name}", content=body)
        assert response.status_code in (200, 422), place
        if response.is_success:
            version = app.settled(name)["version"]
            assert app.get(f"agents/{name}/versions/{version}")["finished"] == 1
