"""An author edits and runs, but reaches only what an administrator has set up."""

from contextlib import contextmanager

import pytest

from tests.server.test_access import operations
from tests.support.app import scripted_suite
from tests.support.llm_server import LLMServer, error, tool_call
from tests.support.mcp_server import mcp_shop


@contextmanager
def author_of(app):
    with app.client(app.call("POST", "tokens", {"name": "Author", "write": True})["token"]) as client:
        yield client


@pytest.fixture
def author(one_app):
    with author_of(one_app) as client:
        yield client


@pytest.fixture
def url(llm, name):
    """An endpoint that no other test has set up, also where the system gives a port out again."""
    return f"{llm.url}?version={name[-8:]}"


def withdraw(app, url):
    for each in app.get("endpoints")["items"]:
        if each["url"] == url:
            app.call("DELETE", f"endpoints/{each['id']}")


def test_a_writing_token_is_an_authors_unless_it_is_made_an_administrators(one_app, author):
    def made(**wanted):
        answer = one_app.api.post("/api/tokens", json={"name": "New", **wanted}).json()
        return answer.get("role") or answer["code"]

    assert [made(), made(write=True), made(role="admin")] == ["reader", "author", "admin"]
    assert made(role="admin", write=False) == made(role="reader", write=True) == "invalid"
    assert one_app.get("session")["role"] == "admin"
    calls = [call for call in operations(one_app) if call[1] != "/api/session"]
    # An empty body and an id that nothing has, so that what is permitted changes nothing.
    refused = [
        f"{method} {path}"
        for method, path in calls
        if author.request(method, path.replace("/1", "/999999")).status_code == 403
    ]
    assert sorted(refused) == [
        "DELETE /api/endpoints/1",
        "DELETE /api/tokens/1",
        "POST /api/tokens",
        "PUT /api/settings",
    ]


def test_an_author_edits_and_runs_what_an_administrator_has_set_up(app, name, llm, url):
    hidden = {"X-Upstream-Url": "http://127.0.0.1/a1b2c3d4e5f6g7h8"}
    suite = app.call("PUT", f"agents/{name}", scripted_suite(url, headers=hidden))["suite"]
    suite["agent"] |= {"instructions": "Be brief.", "model": "larger", "options": {"body": {"top_k": 3}}}
    suite["agent"]["headers"]["X-Tenant"] = "shop"
    with author_of(app) as author:
        assert author.put(f"/api/agents/{name}", json=suite).status_code == 200
        assert app.settled(name)["status"] == "passed"
        assert author.post(f"/api/agents/{name}/chat", json={"message": "Hi"}).status_code == 200
        assert llm.seen[-1].headers["X-Tenant"] == "shop"
        assert author.post("/api/connection-test", json={"connection": {"endpoint": url}}).json()["ok"]
        assert author.post(f"/api/agents/{name}/versions/1/restore").status_code == 200
        assert author.delete(f"/api/agents/{name}").status_code == 204
        for endpoint in (url, "demo:v1"):
            assert author.put(f"/api/agents/{name}", json=scripted_suite(endpoint)).status_code == 200
        app.settled(name)


def test_an_author_names_no_other_address_anywhere(one_app, author, name, url):
    sound = scripted_suite(url, tools=[{"name": "look", "mock": 1}])
    one_app.call("PUT", f"agents/{name}", sound)
    [talk] = sound["simulations"]
    with LLMServer() as other:
        away = f"{other.url}?version={name[-8:]}"
        # Trying an endpoint does not set it up.
        assert one_app.call("POST", "connection-test", {"connection": {"endpoint": away}})["ok"]
        connections = [
            {"endpoint": away},
            {"endpoint": f"openai:{away}"},
            {"endpoint": url.replace("/v1", "/v1/../admin")},
            {"endpoint": url, "protocol": "gigachat", "options": {"token_url": away}},
            {"endpoint": url, "options": {"proxy": other.origin}},
            {"endpoint": url, "options": {"token_url": away}},
            {"endpoint": url, "options": {"of_another_package": other.origin.removeprefix("http://")}},
            {"endpoint": url, "options": {"body": {"api_base": away}}},
            {"endpoint": url, "options": {"body": {"note": "{{ api_key }}"}}},
            {"endpoint": url, "model": f"gateway/{away}"},
            {"endpoint": url, "headers": {"Host": "localhost"}},
            {"endpoint": url, "headers": {"X-Note": "${SHARED_KEY}"}},
            {"endpoint": url, "api_key_env": "SHARED_KEY"},
        ]
        changes = [
            *({role: each} for role in ("simulator", "arbiter") for each in connections),
            *({"agent": sound["agent"] | each} for each in connections),
            {"more_arbiters": [{"endpoint": away}]},
            {"agent": sound["agent"] | {"tools": [{"name": "look", "handler": away}]}},
            {"agent": sound["agent"] | {"tools": [{"name": "look", "handler": url}]}},
            {"agent": sound["agent"] | {"tools": [{"mcp": away}]}},
            {"simulations": [talk | {"mocks": {"look": {"handler": away}}}]},
        ]
        for change in changes:
            for method, route in (("PUT", ""), ("POST", "/import")):
                answer = author.request(method, f"/api/agents/{name}{route}", json=sound | change)
                assert answer.status_code == 403, (change, answer.text)
                assert answer.json()["errors"][0]["path"][0] in change
        for connection in connections:
            answer = author.post("/api/connection-test", json={"connection": connection})
            assert (answer.status_code, answer.json()["errors"][0]["path"][0]) == (403, "connection")
        assert (one_app.settled(name)["version"], other.count) == (1, 1)


def test_an_author_cannot_leave_out_the_proxy(one_app, author, name, url):
    with LLMServer() as proxy:
        through = scripted_suite(url, options={"proxy": proxy.origin})
        one_app.call("PUT", f"agents/{name}", through)
        assert author.put(f"/api/agents/{name}", json=scripted_suite(url)).status_code == 403
        assert author.put(f"/api/agents/{name}", json=through).status_code == 200
        assert one_app.settled(name)["status"] == "passed"


def test_no_redirect_leads_an_author_elsewhere(one_app, author, name, llm, url):
    with LLMServer() as other:
        llm.handler = lambda body: error(307, "Moved", headers={"Location": f"{other.url}/chat/completions"})
        shows_calls = scripted_suite("demo:v1", script=["Cancel order 4471", "Yes"], tools_visible=True)
        moved = f"{llm.url}/chat/completions"
        for agent in (
            {"endpoint": url},
            {"tools": [{"name": "cancel_order", "handler": moved}]},
            {"tools": [{"mcp": moved}]},
        ):
            asked = llm.count
            one_app.call("PUT", f"agents/{name}", shows_calls | {"agent": shows_calls["agent"] | agent})
            author.post(f"/api/agents/{name}/run")
            assert one_app.settled(name)["status"] == "incomplete"
            assert llm.count > asked
        assert other.count == 0


def test_a_withdrawn_endpoint_is_reached_by_no_route(one_app, author, name, llm, url):
    path = f"/api/agents/{name}"
    one_app.call("PUT", f"agents/{name}", scripted_suite(url) | {"simulator": {"endpoint": url}})
    [run] = one_app.settled(name)["simulations"][0]["runs"]
    reference = one_app.call("POST", "references", {"name": name, "dialogs": [run["dialog"]]})
    chat = author.post(f"{path}/chat", json={"message": "Hi"}).json()
    asked = llm.count
    withdraw(one_app, url)

    answers = [
        author.post(f"{path}/chat", json={"message": "Hi"}),
        author.post(f"{path}/chat", json={"message": "Hi", "dialog": chat["id"]}),
        author.post(f"{path}/drafts"),
        author.post(f"{path}/versions/1/restore"),
        author.post("/api/connection-test", json={"connection": {"endpoint": url}}),
    ]
    assert [answer.status_code for answer in answers] == [403] * 5
    author.post(f"{path}/run")
    assert "No administrator has set up" in one_app.settled(name)["simulations"][0]["reason"]

    def error_of_a_replay(**options):
        wanted = {"agent": name, "reference": reference["id"], **options}
        return one_app.replayed(author.post("/api/replays", json=wanted).json()["id"])["error"]

    assert "No administrator has set up" in error_of_a_replay()
    one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": "demo:v1"}})
    one_app.call("PUT", "settings", {"arbiter": {"endpoint": url}})
    withdraw(one_app, url)
    assert "arbiter.endpoint: No administrator has set up" in error_of_a_replay(judge=True)
    assert llm.count == asked

    one_app.call("PUT", f"agents/{name}", scripted_suite(url))
    assert one_app.settled(name)["status"] == "passed"


def test_a_withdrawn_mcp_server_is_not_asked_for_its_tools(one_app, author, name, llm, url):
    llm.handler = lambda body: tool_call("order_status", {"order_id": "1"}) if llm.count % 2 else "said"
    with mcp_shop() as shop:
        one_app.call("PUT", f"agents/{name}", scripted_suite(url, tools=[{"mcp": shop.url}]))
        assert one_app.settled(name)["status"] == "passed"
    # It has stopped, so asking it would be another error.
    withdraw(one_app, shop.url)
    assert author.post(f"/api/agents/{name}/chat", json={"message": "Hi"}).status_code == 403


def test_settings_that_were_read_earlier_do_not_replace_newer_ones(app):
    def save(tag, **settings):
        return app.api.put("/api/settings", json=settings, headers={"If-Match": tag})

    first = app.api.get("/api/settings").headers["ETag"]
    second = save(first, arbiter={"endpoint": "demo:v1"}).headers["ETag"]
    assert save(second, arbiter={"endpoint": "demo:v1", "api_key": "a-key"}).status_code == 200
    assert [save(tag, retries=1).status_code for tag in (first, second)] == [412, 412]
    assert app.get("settings")["keys"]["arbiter"]
