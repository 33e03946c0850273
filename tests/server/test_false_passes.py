import json

from tests.support.replays import exchange


def reference_of(app, name, llm, chat):
    app.call("PUT", f"agents/{name}", {"agent": {"endpoint": llm.url}})
    log = json.dumps({"dialog_id": "d", "messages": chat})
    return app.call("POST", "dialogs/import", params={"reference": name}, content=log)["reference"]


def replay(app, name, reference, **options):
    return app.replayed(app.call("POST", "replays", {"agent": name, "reference": reference, **options})["id"])


def test_a_failed_turn_of_the_reference_is_untested_until_an_answer_is_accepted(one_app, name, llm):
    reference = reference_of(one_app, name, llm, exchange("Hello", "", error="HTTP 500"))
    first = replay(one_app, name, reference)
    one_app.call("POST", f"replays/{first['id']}/accept", {"turns": [{"dialog_id": "d", "turn": 1}]})
    assert (first["conclusion"], replay(one_app, name, reference)["conclusion"]) == (
        "incomplete",
        "unchanged",
    )


def test_a_pattern_that_never_ends_fails_its_replay_and_no_other(one_app, name, llm):
    llm.handler = lambda _: "a" * 80 + "!"
    reference = reference_of(one_app, name, llm, exchange("Hello", "Hello!"))
    assert "takes too long" in replay(one_app, name, reference, varies=["(a|aa)+$"])["error"]
    assert replay(one_app, name, reference)["state"] == "done"
