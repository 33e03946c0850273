import json

from tests.support.app import eventually, exchange
from tests.support.llm_server import last_user
from turnproof import sample
from turnproof.logs import parse_log, read_dialogs
from turnproof.report.replay import FILES


def lines(*dialogs):
    return "\n".join(map(json.dumps, dialogs))


def echoed(count):
    return [exchange(f"Number {n}", f"You said: Number {n}", f"d{n}") for n in range(count)]


def upload(app, name, *dialogs):
    """The reference's address."""
    imported = app.call("POST", "dialogs/import", params={"reference": name}, content=lines(*dialogs))
    return f"references/{imported['reference']}"


def start(app, name, reference, **options):
    wanted = {"agent": name, "reference": int(reference.split("/")[1]), **options}
    return app.call("POST", "replays", wanted)["id"]


def exported(app, reference, **params):
    return parse_log(app.api.get(f"/api/{reference}/export", params=params).content, "export").dialogs


def ids(app, reference, **filters):
    return [each["dialog_id"] for each in app.get(f"{reference}/dialogs", **filters)["items"]]


def edit(app, reference, action, *dialogs, **more):
    return app.call("POST", f"{reference}/revisions", {"action": action, "dialogs": dialogs, **more})


def refusal(app, path, body=None):
    answer = app.api.post(f"/api/{path}", json=body)
    return answer.status_code, answer.json()["message"]


def test_each_change_is_a_revision_that_can_be_undone(app, name):
    first, *rest = echoed(3)
    first["messages"][0]["Теги"] = "old, vip"
    reference = upload(app, name, first, *rest)
    assert edit(app, reference, "remove", "d1")["turns"] == 2
    edit(app, reference, "untag", "d0", "d2", tag="old")
    assert edit(app, reference, "tag", "d0", tag="vip")["revision"] == 3  # it has that tag
    edit(app, reference, "tag", "d0", "d2", tag="ёлки")
    assert app.get(f"{reference}/dialogs")["tags"] == {"ёлки": 2, "vip": 1}
    assert [dialog.tags for dialog in exported(app, reference)] == [("vip", "ёлки"), ("ёлки",)]

    assert app.call("POST", f"{reference}/revisions/2/undo")["dialogs"] == 3
    assert refusal(app, f"{reference}/revisions/2/undo") == (409, "Revision 2 has already been undone.")
    assert (ids(app, reference), ids(app, reference, revision=2)) == (["d0", "d1", "d2"], ["d0", "d2"])
    assert (ids(app, reference, tag="ёлки", offset=1), ids(app, reference, q="SAID: number 1")) == (
        ["d2"],
        ["d1"],
    )
    assert refusal(app, f"{reference}/revisions/3/undo") == (
        409,
        "Dialog d0 has changed again since revision 3. Undo the later change first.",
    )
    app.call("POST", f"{reference}/revisions/1/restore")
    assert exported(app, reference) == exported(app, reference, revision=1)
    listed = app.get(f"{reference}/revisions")["items"]
    assert [each["action"] for each in listed] == ["restore", "undo", "tag", "untag", "remove", "add"]
    assert listed[4]["details"].items() >= {"removed": 1, "examples": ["d1"]}.items()
    assert {each["author"] for each in listed} == {app.get("session")["name"]}

    everything = {"action": "remove", "dialogs": ["d0", "d1", "d2"]}
    assert "at least one dialog" in refusal(app, f"{reference}/revisions", everything)[1]
    assert refusal(app, f"{reference}/revisions", {"action": "remove", "dialogs": ["d0", "gone"]})[0] == 409
    assert refusal(app, f"{reference}/revisions/7/restore")[0] == 404
    assert app.get(reference).items() >= {"revision": 6, "dialogs": 3, "turns": 3}.items()


def test_an_added_dialog_never_takes_the_place_of_another(one_app, name):
    first, second, third = (exchange(question, "Yes", "d") for question in "ABC")
    reference = upload(one_app, name, first, exchange("Other", "No", "other"))
    edit(one_app, reference, "remove", "d")
    upload(one_app, name, second)
    upload(one_app, name, first)
    edit(one_app, reference, "remove", "d")
    one_app.call("POST", f"{reference}/revisions/2/undo")
    upload(one_app, name, third)
    held = {each.id: each.turns[0].user for each in exported(one_app, reference)}
    assert (held["d"], sorted(held.values())) == ("A", ["A", "A", "C", "Other"])


def test_a_replay_keeps_to_its_revision_and_its_tags(app, name, llm, gate):
    app.call("PUT", "settings", {"concurrency": 1})
    app.call("PUT", f"agents/{name}", {"agent": {"endpoint": llm.url}})
    reference = upload(app, name, *echoed(3))
    edit(app, reference, "tag", "d0", "d2", tag="vip")
    replay = start(app, name, reference, tag=["vip"])
    eventually(lambda: llm.in_flight)
    edit(app, reference, "remove", "d2")
    gate.opened.set()

    done, report = app.replayed(replay), app.get(f"replays/{replay}/report")
    assert (done["revision"], done["latest_revision"], report["configuration"]["revision"]) == (2, 3, 2)
    assert [dialog["dialog_id"] for dialog in report["dialogs"]] == ["d0", "d2"]
    assert "2 of 3" in report["notes"][0]
    slip = {"agent": name, "reference": done["reference"], "tag": ["vpi"], "every_save": True}
    assert refusal(app, "replays", slip) == (422, "Nothing has the tag 'vpi'. There are: vip.")
    assert app.get(reference)["on_save"] == []


def test_an_answer_is_accepted_only_while_the_reference_holds_it(app, name, llm):
    app.call("PUT", f"agents/{name}", {"agent": {"endpoint": llm.url}})
    reference, turns = upload(app, name, exchange("When?", "In 3 days.")), [{"dialog_id": "d1", "turn": 1}]

    def accept(answer, replace):
        llm.handler = lambda body: answer
        replay = app.replayed(start(app, name, reference))["id"]
        return replay, app.call("POST", f"replays/{replay}/accept", {"turns": turns, "replace": replace})[
            "made"
        ]

    def marked():
        return {each["id"] for each in app.get("replays", agent=name)["items"] if each["accepted"] == turns}

    (first, _), (second, _) = accept("In 4 days.", False), accept("In 5 days.", False)
    assert marked() == {first, second}
    third, revision = accept("In 6 days.", True)
    assert marked() == {third}
    app.call("POST", f"{reference}/revisions/{revision}/undo")
    assert marked() == {first, second}
    assert app.call("POST", f"replays/{first}/accept", {"turns": turns})["made"] is None


def test_failed_dialogs_and_twins_join_a_reference_only_by_a_decision(one_app, name):
    app = one_app
    posted = [exchange("When?", "In 3 days.", "good"), exchange("When?", "In 30 days.", "bad")]
    posted += [exchange("When?", "In 3 days.", "copy"), exchange("Where?", "Here.", "other")]
    good, bad, copy, other = app.call("POST", "dialogs", {"dialogs": posted})["ids"]
    app.call("PUT", f"dialogs/{bad}/review", {"outcome": "failed"})

    def keep(*dialogs, **decisions):
        return app.api.post("/api/references", json={"name": name, "dialogs": dialogs, **decisions}).json()

    assert [error["path"] for error in keep(bad, good)["errors"]] == [["failed"], ["twins"]]
    broken = exchange("Who?", "")
    broken["messages"][1]["error"] = "HTTP 503"
    labelled = exchange("Why?", "No idea.") | {"label": "failed"}
    for id_ in app.call("POST", "dialogs", {"dialogs": [broken, labelled]})["ids"]:
        assert keep(id_)["errors"][0]["path"] == ["failed"]
    assert "nothing to make a reference of" in keep(bad, failed="skip")["message"]
    reference = f"references/{keep(bad, good, other, failed='skip')['id']}"
    assert (keep(copy)["added"], ids(app, reference)) == (0, ["good", "other"])
    assert keep(bad, failed="keep", twins="skip")["added"] == 0
    keep(bad, failed="keep", twins="keep")
    twins = app.get(f"{reference}/dialogs", twins=True)["items"]
    assert {each["dialog_id"]: each["twin"] for each in twins} == {"good": "bad", "bad": "good"}
    edit(app, reference, "remove", "good")
    keep(good, twins="replace")
    assert ids(app, reference) == ["other", "good"]

    again = lines(exchange("When?", "In 9 days.", "good"), exchange("Why?", "So.", "other"))
    notes = app.call("POST", "dialogs/import", params={"reference": name}, content=again)["notes"]
    assert [note for note in notes if "not added to it: 1, such as good" in note]
    assert [dialog.turns[0].answer for dialog in exported(app, reference)] == ["Here.", "In 3 days.", "So."]


def sampled(app, reference, name=None, **options):
    """The job once it has ended. With an agent's name, one is started."""
    if name:
        app.call("POST", f"{reference}/samples", {"agent": name, "version": 1, **options})
    return eventually(lambda: (job := app.get(reference)["sampling"])["state"] != "running" and job)


def test_sampling_gives_the_reference_that_the_command_line_gives(app, name, llm, tmp_path):
    llm.handler = lambda body: f"You said: {last_user(body)}".replace("said: Number 1", "wrote: Number 1")
    app.call("PUT", f"agents/{name}", {"agent": {"endpoint": llm.url}})
    reference, log = upload(app, name, *echoed(3)), tmp_path / "gt.jsonl"
    job = sampled(app, reference, name, samples=4)
    assert (job["state"], job["notes"], llm.count) == ("done", ["Added 5 samples to 3 turns."], 5)
    log.write_text(lines(*echoed(3)))
    sample(log, llm.url, samples=4)
    assert exported(app, reference) == read_dialogs(log)
    assert (
        app.get(f"{reference}/revisions")["items"][0]["details"].items()
        >= {"agent": name, "version": 1}.items()
    )
    assert (
        "Nothing to ask"
        in refusal(app, f"{reference}/samples", {"agent": name, "version": 1, "samples": 4})[1]
    )


def test_sampling_adds_nothing_doubtful_and_keeps_the_rest(one_app, name, llm, gate):
    app, wanted = one_app, {"agent": name, "version": 1}
    app.call("PUT", f"agents/{name}", {"agent": {"endpoint": llm.url}})
    reference = upload(app, name, *echoed(6))
    app.call("POST", f"{reference}/samples", wanted)
    assert refusal(app, f"{reference}/samples", wanted)[0] == 409
    assert app.call("POST", f"{reference}/samples/cancel")["sampling"]["state"] == "cancelled"

    llm.handler = lambda body: "We are closed."
    assert "No sample was added" in sampled(app, reference, name, samples=2)["error"]
    assert app.get(reference)["revision"] == 1

    llm.handler = gate
    app.call("POST", f"{reference}/samples", wanted)
    edit(app, reference, "remove", "d0")
    edit(app, reference, "tag", "d1", tag="vip")
    gate.opened.set()
    assert "turn 1 of d0: its dialog was edited" in sampled(app, reference)["error"]
    assert [len(dialog.turns[0].samples) for dialog in exported(app, reference)] == [1] * 5
    assert ids(app, reference, tag="vip") == ["d1"]


def test_each_file_of_a_report_can_be_downloaded(one_app, name, llm):
    one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": llm.url}})
    replay = one_app.replayed(start(one_app, name, upload(one_app, name, *echoed(1))))["id"]
    for file in FILES:
        answer = one_app.api.get(f"/api/replays/{replay}/report/{file}", params={"lang": "ru"})
        assert answer.headers["Content-Disposition"].endswith(f"replay-{replay}-{file}")
        assert ("регрессии нет" if file == "summary.md" else "d0") in answer.text
