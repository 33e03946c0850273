import json
import re

import pytest

from tests.support.app import running_server, scripted_suite
from tests.support.llm_server import LLMServer, error, tool_call
from tests.support.planted import stored_bytes
from turnproof.server import limits

KEY = "sk-a-key-that-must-stay-secret"


def operations(app):
    for path, methods in app.client().get("/openapi.json").json()["paths"].items():
        yield from ((method.upper(), re.sub(r"\{\w+\}", "1", path)) for method in methods)


def test_every_call_needs_a_token_and_every_change_a_writing_one(one_app):
    reader = one_app.client(one_app.call("POST", "tokens", {"name": "Reader"})["token"])
    strangers = one_app.client(), one_app.client("wrong")
    for method, path in operations(one_app):
        if path != "/api/session" or method == "GET":
            assert [each.request(method, path).status_code for each in strangers] == [401, 401], path
            assert (reader.request(method, path).status_code == 403) == (method != "GET"), path


def test_revoking_a_token_also_signs_out_its_browsers(app):
    token = app.call("POST", "tokens", {"name": "Laptop", "write": True})
    browser = app.client()
    cookie = browser.post("/api/session", json={"token": token["token"]}).headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=strict" in cookie
    assert browser.get("/api/session").json()["name"] == "Laptop"
    assert token["token"] not in cookie + json.dumps(app.get("tokens"))
    assert token["token"].encode() not in stored_bytes(app)

    app.call("DELETE", f"tokens/{token['id']}")
    assert [each.get("/api/agents").status_code for each in (browser, app.client(token["token"]))] == [
        401,
        401,
    ]


def test_signing_out_ends_the_cookie_on_the_server(one_app):
    browser = one_app.client()
    browser.post("/api/session", json={"token": one_app.link.partition("token=")[2]})
    copy = {"Cookie": f"turnproof_session={browser.cookies['turnproof_session']}"}
    assert one_app.client().get("/api/agents", headers=copy).status_code == 200
    browser.delete("/api/session")
    assert one_app.client().get("/api/agents", headers=copy).status_code == 401


def test_a_restart_renews_the_link_and_revives_no_token(tmp_path):
    with running_server(tmp_path) as app:
        old_link, browser = app.link.partition("token=")[2], app.client()
        browser.post("/api/session", json={"token": old_link})
        [own] = [token for token in app.get("tokens")["items"] if token["current"]]
        app.call("DELETE", f"tokens/{own['id']}")
    with running_server(tmp_path) as app:
        assert app.api.get("/api/agents").status_code == 401
        assert app.client(old_link).get("/api/agents").status_code == 401
        assert app.client(app.link.partition("token=")[2]).get("/api/agents").status_code == 200
        assert browser.get(f"{app.url}/api/agents").status_code == 200
        assert {path.stat().st_mode & 0o077 for path in (app.data, *app.data.iterdir())} == {0}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "other.test"}, 403),
        ({"Host": "localhost.other.test"}, 403),
        ({"Host": "other.test@localhost"}, 403),
        ({"Origin": "http://other.test"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Host": "localhost:8700", "Origin": "http://localhost:8700", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "team.test", "Origin": "https://team.test"}, 200),
    ],
)
def test_other_sites_and_host_names_are_refused(one_app, headers, status):
    assert one_app.api.put("/api/settings", json={}, headers=headers).status_code == status
    assert (
        one_app.api.post("/api/session", json={"token": one_app.token}, headers=headers).status_code == status
    )


@pytest.mark.parametrize("path", ["/", "/static/report/style.css", "/api/agents", "/nowhere"])
def test_every_answer_has_the_strict_policy(one_app, path):
    headers = one_app.client().get(path).headers
    assert headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")
    assert headers["X-Content-Type-Options"] == "nosniff"


def test_bodies_have_limits_with_or_without_a_stated_length(one_app):
    body = b" " * (limits.BODY_BYTES + 1)
    assert one_app.api.put("/api/settings", content=body).status_code == 413
    assert one_app.api.put("/api/settings", content=iter([body])).status_code == 413
    assert one_app.api.post("/api/dialogs/import", content=body).status_code == 422
    assert one_app.api.post("/api/dialogs/import", content=bytes(limits.UPLOAD_BYTES + 1)).status_code == 413


def test_a_key_is_sent_but_never_shown_or_stored_in_the_clear(one_app, name, llm):
    llm.handler = lambda body: error(401, f"Wrong key {KEY}")
    saved = one_app.call("PUT", f"agents/{name}", scripted_suite(llm.url, api_key=KEY))
    one_app.settled(name)
    assert llm.seen[0].headers["Authorization"] == f"Bearer {KEY}"
    assert saved["keys"] == {"agent": True, "simulator": False, "arbiter": False}

    shown = [one_app.api.get(f"/api/agents/{name}{page}").text for page in ("", "/export", "/versions/1")]
    assert "Wrong key" in shown[0]
    assert KEY not in "".join(shown) + one_app.log
    assert KEY.encode() not in stored_bytes(one_app)


def test_a_key_outlives_an_edit_and_stays_with_its_address(one_app, name, llm):
    def save(**agent):
        saved = one_app.call("PUT", f"agents/{name}", scripted_suite(**{"endpoint": llm.url, **agent}))
        one_app.settled(name)
        return saved["keys"]["agent"], saved["dropped_keys"]

    with LLMServer() as other:
        for change in ({"endpoint": other.url}, {"options": {"proxy": other.url}}, {"protocol": "anthropic"}):
            save(api_key=KEY)
            assert save(instructions="Be brief.", model="larger") == (True, [])
            assert llm.seen[-1].headers["Authorization"] == f"Bearer {KEY}"

            one_app.call(
                "POST", "connection-test", {"agent": name, "connection": {"endpoint": llm.url, **change}}
            )
            assert save(**change) == (False, ["agent"])
            assert save() == (True, [])
            assert llm.seen[-1].headers["Authorization"] == f"Bearer {KEY}"
        assert other.seen
        assert KEY not in repr(other.seen)


def test_a_key_of_settings_follows_the_same_rules(one_app, llm):
    def authorization_in_a_test():
        one_app.call("POST", "connection-test", {"role": "arbiter", "connection": {"endpoint": llm.url}})
        return llm.seen[-1].headers.get("Authorization")

    one_app.call("PUT", "settings", {"arbiter": {"endpoint": llm.url, "api_key": KEY}})
    assert KEY not in json.dumps(
        one_app.call("PUT", "settings", {"arbiter": {"endpoint": llm.url, "model": "m"}})
    )
    assert authorization_in_a_test() == f"Bearer {KEY}"
    assert one_app.call("PUT", "settings", {"arbiter": {"endpoint": f"{llm.url}/x"}})["dropped_keys"] == [
        "arbiter"
    ]
    assert authorization_in_a_test() is None


def test_a_key_serves_its_own_connection_only(one_app, name, llm):
    with LLMServer() as other:
        borrowing = {"endpoint": other.url, "headers": {"X-Key": "${TURNPROOF_KEY}"}}
        suite = scripted_suite(llm.url, api_key=KEY, headers=borrowing["headers"])
        suite["agent"]["tools"] = [{"name": "look", "handler": borrowing}]
        llm.handler = lambda body: tool_call("look", {})
        one_app.call("PUT", f"agents/{name}", suite)
        assert one_app.settled(name)["status"] == "incomplete"
        assert llm.seen[0].headers["X-Key"] == KEY

        suite["simulations"][0]["success"] = "It answered"
        one_app.call("PUT", f"agents/{name}", suite | {"arbiter": borrowing})
        assert one_app.settled(name)["status"] == "incomplete"
        assert other.count == 0


def test_only_allowed_variables_leave_the_server(one_app, name, llm):
    uses = [
        {},
        {"api_key_env": "PRIVATE_KEY"},
        {"api_key_env": "TURNPROOF_TOKEN"},
        {"headers": {"X-Note": "${PRIVATE_KEY}"}},
        {"api_key_env": "SHARED_KEY"},
    ]
    for use in uses:
        connection = {"endpoint": llm.url, **use}
        one_app.call("POST", "connection-test", {"connection": connection})
        one_app.call("PUT", f"agents/{name}", scripted_suite(**connection) | {"simulator": connection})
        one_app.settled(name)
        one_app.api.post(f"/api/agents/{name}/chat", json={"message": "Hello"})
        one_app.api.post(f"/api/agents/{name}/drafts")
    assert {seen.headers.get("Authorization") for seen in llm.seen} == {None, "Bearer shared-key-value"}
    assert "private-key-value" not in repr(llm.seen)
    refused = one_app.call("POST", "connection-test", {"connection": {"endpoint": llm.url, **uses[1]}})
    assert "--allow-env PRIVATE_KEY" in refused["error"]


def test_a_tool_schema_makes_the_server_fetch_nothing(one_app, name, llm, tmp_path):
    (tmp_path / "schema.json").write_text('{"required": ["private-field"]}')
    llm.handler = lambda body: tool_call("look", {}) if len(body["messages"]) == 1 else "Done"
    with LLMServer() as other:
        for address in ((tmp_path / "schema.json").as_uri(), other.url):
            tool = {"name": "look", "parameters": {"$ref": address}, "mock": 1}
            one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": llm.url, "tools": [tool]}})
            assert (
                "private-field"
                not in one_app.api.post(f"/api/agents/{name}/chat", json={"message": "Hi"}).text
            )
        assert (other.count, llm.count > 0) == (0, True)


def test_a_permission_that_is_withdrawn_stops_what_was_saved_under_it(tmp_path):
    with running_server(tmp_path, "--allow-python", "builtins:repr") as app:
        app.call("PUT", "agents/shop", scripted_suite("python:builtins:repr", says="Hello"))
        assert app.settled("shop")["status"] == "passed"
    with running_server(tmp_path) as app:
        app.call("POST", "agents/shop/run")
        assert "--allow-python" in app.settled("shop")["simulations"][0]["reason"]
        assert app.api.post("/api/agents/shop/chat", json={"message": "Hello"}).status_code == 422


@pytest.mark.parametrize(
    "connection",
    [
        {"endpoint": "python:builtins:str"},
        {"endpoint": " python:builtins:str"},
        {"endpoint": "builtins:str", "protocol": "python"},
        {"endpoint": "demo:v1", "options": {"ca_file": __file__}},
        {"endpoint": f"user:{KEY}@host/v1"},
    ],
)
def test_python_files_and_malformed_addresses_are_refused_on_every_route(one_app, name, connection):
    api, sound = one_app.api, scripted_suite("demo:v1")
    places = [{role: connection} for role in ("agent", "simulator", "arbiter")] + [
        {"more_arbiters": [connection]}
    ]
    answers = [
        *(api.put(f"/api/agents/{name}", json=sound | place) for place in places),
        *(api.post(f"/api/agents/{name}/import", json=sound | place) for place in places),
        api.put("/api/settings", json={"simulator": connection}),
        api.put("/api/settings", json={"arbiter": connection}),
        api.post("/api/connection-test", json={"connection": connection}),
    ]
    assert {answer.status_code for answer in answers} == {422}
    assert all(KEY not in answer.text for answer in answers)


def test_handlers_examples_and_prompts_reach_neither_python_nor_files(one_app, name, tmp_path):
    (tmp_path / "log.jsonl").write_text('{"dialog_id": 1, "role": "user", "content": "Hello"}\n')
    handler = {"handler": "python:builtins:dict"}
    suite = scripted_suite("demo:v1", tools=[{"name": "look", "mock": 1}])
    [talk] = suite["simulations"]
    for change, path in [
        ({"agent": {"endpoint": "demo:v1", "tools": [{"name": "look", **handler}]}}, ["agent", "tools", 0]),
        ({"simulations": [talk | {"mocks": {"look": handler}}]}, ["simulations", 0, "mocks"]),
        (
            {"simulations": [talk | {"script": None, "example": str(tmp_path / "log.jsonl")}]},
            ["simulations", 0, "example"],
        ),
        ({"prompts": str(tmp_path)}, ["prompts"]),
    ]:
        for method, route in (("PUT", ""), ("POST", "/import")):
            answer = one_app.api.request(method, f"/api/agents/{name}{route}", json=suite | change)
            assert (answer.status_code, answer.json()["errors"][0]["path"][:3]) == (422, path)
