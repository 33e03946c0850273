import json

from tests.support.app import eventually, exchange
from tests.support.llm_server import last_user, unused_url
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
    assert "no answers" in app.replayed(start(app, name, unanswered))["error"]
