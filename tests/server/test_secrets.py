"""No token reads a secret, no database holds one in the clear, and each goes only where it was meant to."""

import json
import re
from copy import deepcopy

import pytest

from tests.support import planted
from tests.support.app import running_server, scripted_suite
from tests.support.llm_server import LLMServer, in_order, tool_call
from tests.support.mcp_server import mcp_shop

KEY = planted.secret("key")


@pytest.fixture
def service():
    with planted.Indiscreet() as server:
        yield server


def test_secrets_are_sent_but_never_shown_or_stored(app, name, service):
    suite = planted.suite(service.origin)
    answers = planted.use_everything(app, name, suite)
    sent = set().union(*map(planted.received, service.seen))
    # A handler's own Authorization outranks the user in its URL.
    assert {each for each in planted.leaks(json.dumps(suite)) - sent if "second" not in each} == {
        planted.secret("tool", "user")
    }
    shown = planted.all_answers(app)
    assert all(told in shown for told in ("Broken ***", "Refused ***", "You said ***"))
    assert planted.leaks(answers, shown, app.log, planted.stored_bytes(app)) == set()


@pytest.mark.parametrize(
    "connection",
    [
        {"endpoint": "demo:v1", "headers": {"Authorization": f"Bearer {KEY}"}},
        {"endpoint": "demo:v1", "api_key_env": KEY},
        {"endpoint": "demo:v1", "options": {"api_key": KEY}},
        {"endpoint": f"demo://user:{KEY}@v1"},
    ],
)
def test_a_key_in_the_wrong_field_is_shown_on_no_route(one_app, name, connection):
    suite = scripted_suite(**connection) | {"simulator": connection, "more_arbiters": [connection]}
    answers = [
        one_app.call("PUT", f"agents/{name}", suite),
        one_app.call("POST", f"agents/{name}/import", suite),
        one_app.settled(name),
        one_app.api.get(f"/api/agents/{name}/export").text,
        one_app.call("PUT", "settings", {"arbiter": connection}),
        one_app.call("POST", "connection-test", {"connection": connection}),
    ]
    assert planted.leaks(json.dumps(answers), planted.stored_bytes(one_app)) == set()


def test_an_author_edits_and_restores_without_typing_a_secret_again(one_app, name, service):
    def brought():
        one_app.call("POST", f"agents/{name}/chat", {"message": "Hello"})
        return planted.received(service.seen[-1])

    agent = planted.connection(service.origin, "agent")
    suite = one_app.call("PUT", f"agents/{name}", {"agent": agent})["suite"]
    assert brought() == (every := planted.leaks(json.dumps(agent)))
    assert one_app.call("PUT", f"agents/{name}", {"agent": agent})["suite"] == suite

    suite["agent"] |= {"instructions": "Be brief.", "model": "larger"}
    suite["agent"]["headers"] |= {"X-Team": KEY, "X-New": "blue"}
    one_app.call("PUT", f"agents/{name}", suite)
    assert brought() == every - {planted.secret("agent", "team")} | {KEY}

    one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": "demo:v1"}})
    one_app.call("POST", f"agents/{name}/versions/1/restore")
    assert brought() == every
    exported = one_app.api.get(f"/api/agents/{name}/export").content
    assert one_app.call("POST", f"agents/{name}/import", content=exported)["warnings"] == []
    assert brought() == every


def test_a_secret_goes_only_to_the_place_that_it_was_given_for(one_app, name, llm):
    given = {"endpoint": f"{llm.origin}/{KEY}/v1", "headers": {"Cookie": KEY}}
    agent = one_app.call("PUT", f"agents/{name}", {"agent": given})["suite"]["agent"]
    cookie = agent["headers"]["Cookie"]
    with LLMServer() as other:
        for change in (
            {"endpoint": other.url},
            {"endpoint": agent["endpoint"].replace(llm.origin, other.origin), "headers": {}},
            {"endpoint": f"{llm.origin}/An0ther/v1"},
            {"protocol": "anthropic"},
            {"options": {"proxy": other.origin}},
            {"options": {"body": {"api_base": other.url}}},
            {"options": {"body": {"user": cookie}}},
            {"headers": {"Cookie": cookie, "Host": "other.test"}},
            {"headers": {"Accept": cookie}},
        ):
            for method, path, body in (
                ("PUT", f"agents/{name}", {"agent": agent | change}),
                ("POST", "connection-test", {"agent": name, "connection": agent | change}),
            ):
                refused = one_app.api.request(method, f"/api/{path}", json=body)
                assert (refused.status_code, "Enter it again" in refused.text) == (422, True), change
        tool = {"name": "look", "handler": {"endpoint": other.url, "headers": agent["headers"]}}
        refused = one_app.api.put(f"/api/agents/{name}", json={"agent": agent | {"tools": [tool]}})
        assert refused.json()["errors"][0]["path"] == ["agent", "tools", 0, "handler", "headers", "Cookie"]
        assert (other.count, llm.count) == (0, 0)


def test_a_stand_in_from_elsewhere_is_saved_with_a_warning_and_gives_nothing(one_app, name, llm):
    with LLMServer() as other:
        given = scripted_suite(llm.url, headers={"Cookie": KEY})
        stolen = deepcopy(one_app.call("PUT", f"agents/{name} first", given)["suite"])
        stolen["agent"]["endpoint"] = other.url
        [warning] = one_app.call("PUT", f"agents/{name}", stolen)["warnings"]
        assert warning["path"] == ["agent", "headers", "Cookie"]
        assert "not stored here" in one_app.settled(name)["simulations"][0]["reason"]

        # Now the agent has that very secret, and version 1 still names it.
        assert one_app.call("PUT", f"agents/{name}", given)["warnings"] == []
        assert one_app.settled(name)["status"] == "passed"
        replay = planted.replay(one_app, name, version=1)
        assert ("not stored here" in replay["error"], other.count) == (True, 0)


def test_settings_keep_their_secrets_through_an_edit(one_app, name, service):
    model = planted.connection(service.origin, "simulator")
    shown = one_app.call("PUT", "settings", {"simulator": model})["simulator"]
    assert one_app.call("PUT", "settings", {"simulator": shown, "retries": 0})["warnings"] == []
    one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": "demo:v1", "instructions": "Be brief."}})
    one_app.api.post(f"/api/agents/{name}/drafts")
    assert planted.received(service.seen[-1]) == planted.leaks(json.dumps(model))


def test_an_mcp_server_gets_its_secret(one_app, name):
    answers = in_order(tool_call("order_status", {"order_id": "1"}), "Packing, as I said")
    with mcp_shop() as shop, LLMServer(answers) as llm:
        tools = [{"mcp": {"endpoint": shop.url, "headers": {"Authorization": f"Bearer {KEY}"}}}]
        one_app.call("PUT", f"agents/{name}", scripted_suite(llm.url, tools=tools))
        saved = one_app.settled(name)
    assert (shop.calls[0][1]["Authorization"], planted.leaks(json.dumps(saved))) == (f"Bearer {KEY}", set())


def test_an_imported_file_keeps_its_comments(one_app, name):
    text = f"""# Магазин; the cookie was {KEY}
agent:
  endpoint: http://shop.invalid/v1?key={KEY}  # staging
  Headers: {{Cookie: '{KEY}', X-Team: blue}}
  instructions: The sky is blue.
  tools:
    - name: look
      handler: >-
        http://{KEY}@tools.invalid/look
    - {{name: find, mock: 1}}
simulator: &model {{endpoint: "http://llm.invalid/v1?key={KEY}"}}
arbiter: *model
"""
    one_app.call("POST", f"agents/{name}/import", content=text)
    assert re.sub(r"stored_secret_\w+", "S", one_app.api.get(f"/api/agents/{name}/export").text) == (
        """# Магазин; the cookie was ***
agent:
  endpoint: "http://shop.invalid/v1?key=S"  # staging
  Headers: {Cookie: "S", X-Team: "S"}
  instructions: The sky is blue.
  tools:
    - name: look
      handler: "http://S@tools.invalid/look"
    - {name: find, mock: 1}
simulator: &model {endpoint: "http://llm.invalid/v1?key=S"}
arbiter: *model
"""
    )
    one_app.call(
        "POST",
        f"agents/{name}/import",
        content=f"agent: {{endpoint: demo:v1, headers: {{A: &k {KEY}, B: *k}}}}",
    )
    assert planted.leaks(one_app.api.get(f"/api/agents/{name}/export").text) == set()


def refusal_to_start(folder):
    with pytest.raises(AssertionError) as ended, running_server(folder):
        pass
    assert "Traceback" not in str(ended.value)
    return str(ended.value)


def test_a_server_does_not_start_with_a_lost_empty_or_other_secret(tmp_path, llm):
    with running_server(tmp_path) as app:
        app.call(
            "PUT", "agents/shop", {"agent": {"endpoint": llm.url, "api_key": KEY, "headers": {"A": KEY}}}
        )
    (path := app.data / "secret.key").write_text("")
    assert "secret.key is empty" in refusal_to_start(tmp_path)
    path.write_text("another secret, as long as the first")
    assert "--forget-keys" in refusal_to_start(tmp_path)
    path.unlink()
    assert ("--forget-keys" in refusal_to_start(tmp_path), path.exists()) == (True, False)

    with running_server(tmp_path, "--forget-keys") as app:
        agent = app.get("agents/shop")
    assert (agent["keys"]["agent"], agent["warnings"][0]["path"]) == (False, ["agent", "headers", "A"])
