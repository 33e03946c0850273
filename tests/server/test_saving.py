"""What follows an agent through a restore, a renaming and a deletion."""

from tests.support import planted
from tests.support.app import eventually, scripted_suite
from tests.support.llm_server import LLMServer

RUSSIAN = {"Turnproof-Language": "ru"}


def key_sent(app, name, llm):
    app.call("POST", f"agents/{name}/chat", {"message": "Hello"})
    return llm.seen[-1].headers.get("Authorization", "").removeprefix("Bearer ")


def test_a_tag_of_a_deleted_agent_does_not_fit_the_one_made_in_its_place(app, name):
    address, suite = f"/api/agents/{name}", {"agent": {"endpoint": "demo:v1"}}
    old = app.api.put(address, json=suite).headers["ETag"]
    app.call("DELETE", f"agents/{name}")
    new = app.api.put(address, json=suite).headers["ETag"]
    for path in ("/import", "/versions/1/restore", ""):
        body = {} if "restore" in path else suite
        refused = app.api.request(
            "POST" if path else "PUT", address + path, json=body, headers={"If-Match": old}
        )
        assert (refused.status_code, "is another agent" in refused.text) == (412, True)
    for version, tag in ((2, new), (3, '"2"')):
        assert app.call("PUT", f"agents/{name}", suite, headers={"If-Match": tag})["version"] == version


def test_a_restore_keeps_later_tests_unless_told_not_to(one_app, name):
    def restore(body=None):
        suite = one_app.call("POST", address, body)["suite"]
        return suite["agent"]["instructions"], len(suite["simulations"]), len(suite.get("rules", []))

    address, suite = f"agents/{name}/versions/1/restore", scripted_suite("demo:v1", instructions="Old.")
    one_app.call("POST", f"agents/{name}/import", suite)
    suite["agent"] |= {"instructions": "New.", "tools": [{"name": "refund", "mock": 1}]}
    suite["simulations"].append(later := {**suite["simulations"][0], "name": "later"})
    suite["rules"] = [{"name": "no-gifts", "never_says": "gift"}]
    one_app.call("PUT", f"agents/{name}", suite)
    assert one_app.get(address) == {"simulations": ["later"], "rules": ["no-gifts"]}
    assert restore() == ("Old.", 2, 1)
    assert "no-gifts" in one_app.api.get(f"/api/agents/{name}/export").text

    later["mocks"] = {"refund": {"mock": 2}}
    one_app.call("PUT", f"agents/{name}", suite)
    refused = one_app.api.post(f"/api/{address}", headers=RUSSIAN)
    assert refused.status_code == 409
    assert "версии 1 (later: у агента нет" in refused.json()["message"]
    assert restore({"keep_later": False}) == ("Old.", 1, 0)


def test_a_restore_brings_back_the_newest_key_of_its_address_and_no_other(one_app, name, llm):
    def save(endpoint, **agent):
        return one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": endpoint, **agent}})

    def restore(number):
        return one_app.call("POST", f"agents/{name}/versions/{number}/restore")

    with LLMServer() as other:
        save(llm.url, api_key="first")
        save(llm.url, api_key="rotated", headers={"X-Team": "blue"})
        assert save(other.url)["dropped_keys"] == ["agent"]
        assert key_sent(one_app, name, other) == ""
        save(other.url, api_key="others")
        planted.replay(one_app, name, version=1)
        assert llm.seen[-1].headers["Authorization"] == "Bearer rotated"

        assert (restore(1)["dropped_keys"], key_sent(one_app, name, llm)) == ([], "rotated")
        assert (restore(4)["keys"]["agent"], key_sent(one_app, name, other)) == (True, "others")
        save(other.url, api_key=None)
        assert (restore(1)["keys"]["agent"], key_sent(one_app, name, llm)) == (False, "")
        assert ("others" in repr(llm.seen), "rotated" in repr(other.seen)) == (False, False)


def test_only_what_may_lead_a_key_elsewhere_takes_it_away(one_app, name, llm):
    harmless = [
        {"headers": {"X-Request-Source": "turnproof", "Accept-Language": "ru"}},
        {"headers": {"HTTP-Referer": llm.origin}},
        {"options": {"body": {"top_p": 0.5}}},
    ]
    rerouting = [
        {"headers": {"Host": "localhost"}},
        {"headers": {"X-Gateway-Config": f'{{"to": "{llm.origin}"}}'}},
        {"options": {"body": {"api_base": llm.origin}}},
        {"options": {"body": {"user": "{{ api_key }}"}}},
    ]
    keyed = {"endpoint": llm.url, "api_key": "the-key"}
    for change in harmless + rerouting:
        changed, kept = {"endpoint": llm.url, **change}, change in harmless
        for path, role, agent in ((f"agents/{name}", "agent", name), ("settings", "arbiter", None)):
            one_app.call("PUT", path, {role: keyed})
            llm.seen.clear()
            one_app.call("POST", "connection-test", {"connection": changed, "role": role, "agent": agent})
            assert ("the-key" in repr(llm.seen)) == kept, change
            assert one_app.call("PUT", path, {role: changed})["keys"][role] == kept, change


def test_all_that_is_an_agents_follows_its_new_name(app, name, llm, gate):
    def rename(to):
        return app.api.post(f"/api/agents/{name}/rename", json={"name": to})

    new = f"{name} №2?"
    address = f"agents/{new.replace('?', '%3F')}"
    app.call("PUT", f"agents/{name} taken", {"agent": {"endpoint": "demo:v1"}})
    app.call("PUT", f"agents/{name}", scripted_suite(llm.url, api_key="the-key", headers={"Cookie": "a=b"}))
    eventually(lambda: gate.waiting)
    assert "is running" in rename(new).text
    gate.opened.set()
    app.settled(name)
    replay = planted.replay(app, name)
    [reference] = [each["id"] for each in app.get("references")["items"] if each["name"] == name]
    app.call("PATCH", f"references/{reference}", {"on_save": [name]})
    report = app.get(f"replays/{replay['id']}/report")
    app.call("POST", f"agents/{name}/history", {"report": report, "label": "v1.0"})
    chat = app.call("POST", f"agents/{name}/chat", {"message": "Hello"})["id"]
    history, dialogs = app.get(f"agents/{name}/history"), app.get("dialogs", agent=name)["total"]
    assert (rename(f"{name} taken").status_code, rename("a/b").status_code) == (409, 422)

    assert rename(new).json()["name"] == new
    assert (app.api.get(f"/api/agents/{name}").status_code, app.get("dialogs", agent=name)["total"]) == (
        404,
        0,
    )
    assert (app.get(f"{address}/history"), app.get("dialogs", agent=new)["total"]) == (history, dialogs)
    assert (history["total"], dialogs) == (2, 5)
    assert key_sent(app, address.removeprefix("agents/"), llm) == "the-key"
    assert app.call("POST", f"{address}/chat", {"message": "Again", "dialog": chat})["turns"] == 2
    assert llm.seen[-1].headers["Cookie"] == "a=b"
    app.call("POST", f"{address}/versions/1/restore")
    assert app.get("replays", agent=new)["total"] == 2
    app.call("DELETE", address)


def test_a_cyrillic_key_and_an_odd_name_are_refused_in_words(one_app, name):
    keyed = {"endpoint": "demo:v1", "api_key": "ключ"}
    for method, path, body, said in (
        ("PUT", f"agents/{name}", {"agent": keyed}, "раскладку"),
        ("PUT", "settings", {"arbiter": keyed}, "раскладку"),
        ("POST", "connection-test", {"connection": keyed}, "раскладку"),
        ("PUT", "agents/...", {"agent": keyed}, "без «/»"),
        ("PUT", "agents/a%2Fb", {"agent": keyed}, "без «/»"),
        ("POST", "dialogs/import?agent=a/b", {}, "без «/»"),
        ("POST", "tokens", {"name": " "}, "из одних пробелов"),
    ):
        refused = one_app.api.request(method, f"/api/{path}", json=body, headers=RUSSIAN)
        assert (refused.status_code, said in refused.json()["message"]) == (422, True), refused.text
