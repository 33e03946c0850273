"""The scripted model bills 15 tokens for each request."""

import pytest

from tests.server.test_references import echoed, exported, sampled, start, upload
from tests.support.app import scripted_suite


# At 100 the last request is foreseen as dearer than it is, and refused. `turnproof simulate` does the same.
@pytest.mark.parametrize(("limit", "passed", "requests"), [(100, 1, 5), (120, 2, 6)])
def test_conversations_at_once_finish_what_they_can_within_the_budget(
    one_app, name, llm, limit, passed, requests
):
    one_app.call("PUT", "settings", {"token_budget": limit})
    one_app.call("PUT", f"agents/{name}", scripted_suite(llm.url, repeats=6, script=("One", "Two", "Three")))
    agent = one_app.settled(name)
    assert (agent["status"], agent["passed"], llm.count) == ("incomplete", passed, requests)
    assert agent["tokens"] == 15 * requests


def test_a_replay_and_a_sampling_keep_what_the_budget_could_finish(app, name, llm):
    app.call("PUT", "settings", {"token_budget": 50})
    app.call("PUT", f"agents/{name}", {"agent": {"endpoint": llm.url}})
    reference = upload(app, name, *echoed(5))
    replay = app.replayed(start(app, name, reference))
    assert (replay["conclusion"], replay["overall"]["identical_turns"], llm.count) == ("incomplete", 3, 3)
    assert replay["summary"].startswith("The budget (50 tokens) was not enough; spent: 45 tokens.")

    assert "the budget ran out" in sampled(app, reference, name)["error"]
    assert sampled(app, reference, name)["notes"] == ["Added 2 samples to 2 turns."]
    assert [len(dialog.turns[0].samples) for dialog in exported(app, reference)] == [1] * 5


def test_a_replay_leaves_enough_to_confirm_what_it_found(one_app, name, llm):
    llm.handler = lambda body: "You said: Number 30"
    one_app.call("PUT", "settings", {"token_budget": 100})
    one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": llm.url}})
    replay = one_app.replayed(start(one_app, name, upload(one_app, name, *echoed(8))))
    assert (replay["conclusion"], 15 * llm.count <= 100) == ("regression", True)
