import json
import sqlite3
from contextlib import closing

from tests.support.app import eventually, exchange, running_server
from tests.support.llm_server import last_user, tool_call, unused_url
from turnproof import replay_log
from turnproof.logs import parse_log


def upload(app, name, count):
    """A reference that an echoing agent matches."""
    lines = [json.dumps(exchange(f"Number {n}", f"You said: Number {n}", f"d{n}")) for n in range(count)]
    return app.call("POST", "dialogs/import", params={"reference": name}, content="\n".join(lines))[
        "reference"
    ]


def start(app, name, reference, **options):
    return app.call("POST", "replays", {"agent": name, "reference": reference, **options})["id"]


def test_batches_add_up_to_one_report_within_the_concurrency(app, name, llm):
    llm.latency = 0.01
    app.call("PUT", "settings", {"concurrency": 3})
    app.call("PUT", f"agents/{name}", {"agent": {"endpoint": llm.url, "instructions": "Echo."}})
    replay = app.replayed(start(app, name, upload(app, name, 30)))

    assert (replay["state"], replay["conclusion"], replay["finished"]) == ("done", "unchanged", 30)
    report = app.get(f"replays/{replay['id']}/report")
    assert [dialog["dialog_id"] for dialog in report["dialogs"]] == [f"d{n}" for n in range(30)]
    assert (llm.count, llm.requests[0]["messages"][0]["content"]) == (30, "Echo.")
    assert llm.most_in_flight <= 3
    assert app.get("dialogs", agent=name, source="replay", outcome="passed")["total"] == 30


def test_tags_survive_storage_and_reach_the_report(app, name, llm):
    simulation = {
        "name": "hi",
        "goal": "Greet",
        "script": ["hi"],
        "checks": [{"says": "hi"}],
        "tags": ["vip"],
    }
    app.call("PUT", f"agents/{name}", {"agent": {"endpoint": llm.url}, "simulations": [simulation]})
    line = json.dumps({**exchange("Hi", "You said: Hi", "d1"), "tags": ["vip"]})
    reference = app.call("POST", "dialogs/import", params={"reference": name}, content=line)["reference"]
    report = app.get(f"replays/{app.replayed(start(app, name, reference))['id']}/report")
    assert report["tags"] == [{"tag": "vip", "total": 1, "failed": 0, "outcomes": {"identical": 1}}]
    assert app.get(f"agents/{name}")["suite"]["simulations"][0]["tags"] == ["vip"]


def test_an_accepted_answer_passes_the_next_replay(one_app, name, llm):
    app = one_app
    llm.handler = lambda body: f"You said: {last_user(body).replace('1', '30')}"
    app.call("PUT", f"agents/{name}", {"agent": {"endpoint": llm.url}})
    reference = upload(app, name, 2)
    first = app.replayed(start(app, name, reference))
    assert (first["conclusion"], app.get(f"replays/{first['id']}/report")["degraded_dialogs"]) == (
        "regression",
        ["d1"],
    )

    turns = [{"dialog_id": "d1", "turn": 1}]
    for _ in range(2):
        assert app.call("POST", f"replays/{first['id']}/accept", {"turns": turns})["accepted"] == turns
    assert app.replayed(start(app, name, reference))["conclusion"] == "unchanged"
    exported = parse_log(app.api.get(f"/api/references/{reference}/export").content, "export")
    assert exported.dialogs[1].messages[1].also == ("You said: Number 30",)


def test_samples_are_kept_until_their_answer_is_replaced(one_app, name, llm):
    app, old, new = one_app, "It takes 3 days.", "It takes 30 days."
    llm.handler = lambda body: new if last_user(body) == "When?" else "It is 5 euros."
    app.call("PUT", f"agents/{name}", {"agent": {"endpoint": llm.url}})
    sampled, plain = exchange("When?", old, "a"), exchange("How much?", "It costs 5 euros.", "b")
    sampled["messages"][1]["samples"] = [old]
    log = "\n".join(map(json.dumps, (sampled, plain)))
    reference = app.call("POST", "dialogs/import", params={"reference": name}, content=log)["reference"]
    replay = app.replayed(start(app, name, reference))["id"]
    report = app.get(f"replays/{replay}/report")
    assert [c["turns"] for c in report["changes"] if c["fails"]] == [[{"dialog_id": "a", "turn": 1}]]
    assert "no samples in the reference: 1." in report["notes"][0]

    for replace, samples in ((False, [old]), (True, [new, new])):
        turns = [{"dialog_id": "a", "turn": 1}]
        app.call("POST", f"replays/{replay}/accept", {"turns": turns, "replace": replace})
        exported = app.api.get(f"/api/references/{reference}/export").text.splitlines()
        assert json.loads(exported[1])["samples"] == samples


def test_a_reference_takes_each_dialog_once_and_keeps_namesakes_apart(app, name):
    posted = {"dialogs": [exchange("a", "b", "same"), exchange("c", "d", "same")]}
    ids = app.call("POST", "dialogs", posted)["ids"]
    app.call("POST", "references", {"name": name, "dialogs": ids[:1]})
    reference = app.call("POST", "references", {"name": name, "dialogs": ids})
    assert (reference["dialogs"], reference["turns"]) == (2, 2)
    exported = parse_log(app.api.get(f"/api/references/{reference['id']}/export").content, "export")
    assert [dialog.turns[0].user for dialog in exported.dialogs] == ["a", "c"]


def test_every_save_replays_and_cancels_the_replay_of_the_save_before(app, name, llm, gate):
    suite = {"agent": {"endpoint": llm.url}}
    app.call("PUT", f"agents/{name}", suite)
    app.call("PATCH", f"references/{upload(app, name, 2)}", {"on_save": [name]})
    app.call("PUT", f"agents/{name}", suite)
    eventually(lambda: llm.in_flight == 2)
    app.call("PUT", f"agents/{name}", suite)
    gate.opened.set()

    newer, older = app.get("replays", agent=name)["items"]
    assert (app.replayed(newer["id"])["conclusion"], newer["version"]) == ("unchanged", 3)
    assert app.replayed(older["id"])["state"] == "cancelled"
    assert app.api.get(f"/api/replays/{older['id']}/report").status_code == 409
    app.call("DELETE", f"references/{newer['reference']}")
    assert app.get("replays", agent=name)["total"] == 0


def test_a_replay_that_tested_nothing_does_not_pass(one_app, name):
    app = one_app
    app.call("PUT", "settings", {"retries": 0})
    app.call("PUT", f"agents/{name}", {"agent": {"endpoint": unused_url()}})
    unreachable = app.replayed(start(app, name, upload(app, name, 2)))
    assert (unreachable["state"], unreachable["conclusion"]) in {("error", None), ("done", "incomplete")}

    ids = app.call("POST", "dialogs", {"dialogs": [{"messages": [{"role": "user", "content": "Hello?"}]}]})[
        "ids"
    ]
    unanswered = app.call("POST", "references", {"name": f"{name} unanswered", "dialogs": ids})["id"]
    assert "Nothing to test" in app.replayed(start(app, name, unanswered))["error"]


def refused(app, name, reference, **options):
    answer = app.api.post("/api/replays", json={"agent": name, "reference": reference, **options})
    assert answer.status_code == 422, answer.text
    return answer.json()["message"]


def test_a_baseline_excuses_what_was_already_degraded(one_app, name, llm):
    app = one_app
    llm.handler = lambda body: f"You said: {last_user(body).replace('1', '30')}"
    app.call("PUT", f"agents/{name}", {"agent": {"endpoint": llm.url}})
    reference, other = upload(app, name, 3), upload(app, f"{name} other", 1)
    first = app.replayed(start(app, name, reference))
    second = app.replayed(start(app, name, reference, baseline=first["id"]))
    assert (first["conclusion"], second["conclusion"]) == ("regression", "unchanged")
    assert app.get(f"replays/{second['id']}/report")["baseline"]["still_degraded_turns"] == 1

    llm.handler = lambda body: "You said: Number 30"
    assert app.replayed(start(app, name, reference, baseline=first["id"]))["conclusion"] == "regression"
    assert "of this reference" in refused(app, name, other, baseline=first["id"])
    assert "of this reference" in refused(app, name, reference, baseline=2**31 - 1)
    assert "no effect" in refused(app, name, reference, baseline=first["id"], max_degraded=5)
    assert "similarity" in refused(app, name, reference, baseline=first["id"], gate="similarity")


def test_a_replay_gives_the_report_of_the_command_line(one_app, name, llm, tmp_path):
    app, log = one_app, tmp_path / "gt.jsonl"
    llm.handler = lambda body: "Your ticket is T-2."
    unanswered = {"dialog_id": "b", "messages": [{"role": "user", "content": "Hello?"}]}
    log.write_text("\n".join(map(json.dumps, [exchange("Ticket?", "Your ticket is T-1."), unanswered])))
    app.call("PUT", f"agents/{name}", {"agent": {"endpoint": llm.url}})
    reference = app.call("POST", "dialogs/import", params={"reference": name}, content=log.read_text())[
        "reference"
    ]
    options = {"varies": [r"T-\d+"], "meaning_threshold": 0.7, "turn_threshold": 0.5, "dialog_threshold": 0.6}
    served = app.get(f"replays/{app.replayed(start(app, name, reference, **options))['id']}/report")
    local = replay_log(log, llm.url, **options)

    assert (served["conclusion"], served["notes"]) == ("unchanged", local["notes"])
    assert "User messages with no answer in the reference, not compared: 1." in served["notes"]
    assert served["similarity_rule"] == local["similarity_rule"]
    assert [served["similarity_rule"][key] for key in ("turn_threshold", "dialog_threshold")] == [0.5, 0.6]
    assert [served["configuration"][key] for key in ("varies", "meaning_threshold")] == [[r"T-\d+"], 0.7]
    assert "pattern" in refused(app, name, reference, varies=["("])


def test_the_arbiter_judges_with_its_stored_key(one_app, name, llm):
    app, opinion = one_app, json.dumps({"reason": "They agree.", "better": "equal"})
    llm.handler = lambda body: opinion if body.get("model") == "wise" else "You can return the item."
    agent = {"agent": {"endpoint": llm.url}}
    app.call("PUT", f"agents/{name}", agent)
    log = json.dumps(exchange("Can I return it?", "You can return the item. Keep the receipt and the box."))
    reference = app.call("POST", "dialogs/import", params={"reference": name}, content=log)["reference"]
    assert "No arbiter" in refused(app, name, reference, judge=True)

    app.call("PUT", "settings", {"arbiter": {"endpoint": llm.url, "model": "wise", "api_key": "sk-wise"}})
    assert "only with" in refused(app, name, reference, judge=True, gate="similarity")
    # A finding is uncertain near the threshold, and any risk is near one of these.
    spenders = set()
    for threshold in (0.25, 0.75):
        replay = app.replayed(start(app, name, reference, judge=True, meaning_threshold=threshold))
        report = app.get(f"replays/{replay['id']}/report")
        spenders |= {(spent["role"], spent["model"]) for spent in report["spending"]}
    assert report["configuration"]["judge_model"] == "wise"
    assert spenders - {("confirming", None)} == {("agent", None), ("judge", "wise")}
    asked = {(seen.body.get("model"), seen.headers.get("Authorization")) for seen in llm.seen}
    assert {key for model, key in asked if model == "wise"} == {"Bearer sk-wise"}
    assert [key for model, key in asked if model != "wise"] == [None]


def test_no_option_of_the_web_names_a_file_an_address_or_a_variable(one_app, name):
    offered = one_app.get("replay-options")["properties"]
    thresholds = {"meaning_threshold", "turn_threshold", "dialog_threshold"}
    assert (
        set(offered)
        == {"gate", "confirm", "history", "max_degraded", "varies", "tool_effect", "baseline", "judge"}
        | {"tag", "only"}
        | thresholds
    )
    documented = one_app.client().get("/openapi.json").json()["components"]["schemas"]["ReplayRequest"]
    assert set(documented["properties"]) == {*offered, "reference", "agent", "version", "every_save"}
    for option in ("embedding_model", "system_prompt", "judge_api_key_env", "api_key_env", "baseline"):
        assert option in refused(one_app, name, 1, **{option: "some_name"})
    assert "confirm" in refused(one_app, name, 1, confirm=11)


def test_a_replay_queued_with_the_options_of_0_1_0_runs_after_a_restart(tmp_path, name, llm, gate):
    with running_server(tmp_path) as app:
        app.call("PUT", f"agents/{name}", {"agent": {"endpoint": llm.url}})
        replay = start(app, name, upload(app, name, 2))
        eventually(lambda: llm.in_flight == 2)
    released = {"gate": "similarity", "confirm": 1, "history": "live", "max_degraded": 5.0}
    with closing(sqlite3.connect(app.data / "turnproof.db")) as database, database:
        database.execute("UPDATE replays SET options = ?", [json.dumps(released)])
    gate.opened.set()
    with running_server(tmp_path) as app:
        assert app.replayed(replay)["conclusion"] == "unchanged"
        assert app.get(f"replays/{replay}/report")["configuration"].items() >= released.items()


def test_a_replay_takes_tool_effects_and_a_mocked_new_call_can_be_accepted(one_app, name, llm):
    app = one_app
    llm.handler = lambda body: "Done." if body["messages"][-1]["role"] == "tool" else tool_call("ping", {})
    app.call(
        "PUT", f"agents/{name}", {"agent": {"endpoint": llm.url, "tools": [{"name": "ping", "mock": "ok"}]}}
    )
    log = json.dumps(exchange("Ping it", "Done.", "a"))
    reference = app.call("POST", "dialogs/import", params={"reference": name}, content=log)["reference"]
    assert app.replayed(start(app, name, reference, tool_effect=["ping=read"]))["conclusion"] == "unchanged"

    replay = app.replayed(start(app, name, reference))
    assert replay["conclusion"] == "regression"
    assert "writes, which must match: ping" in app.get(f"replays/{replay['id']}/report")["notes"][0]
    app.call(
        "POST", f"replays/{replay['id']}/accept", {"turns": [{"dialog_id": "a", "turn": 1}], "replace": True}
    )
    assert app.replayed(start(app, name, reference))["conclusion"] == "unchanged"
