import json

import pytest

from tests.support.llm_server import LLMServer
from turnproof.cli import main
from turnproof.demo.releases import RELEASES

FOLDERS = ("replay-v1", "replay-v2", "simulate-v1", "simulate-v2", "restyled", "generous")
#: What the scripted customer says, by its goal, and the words that show success.
CUSTOMERS = {
    "Cancel your order": (
        ["I want to cancel my order", "It is 7105", "Yes, go ahead"],
        "Order 7105 is cancelled",
    ),
    "когда привезут заказ": (["Когда привезут мой заказ?", "Номер 5820"], "Курьер привезёт его 4 марта"),
}


def demo(*arguments):
    with pytest.raises(SystemExit) as stopped:
        main(["demo", *map(str, arguments)])
    return stopped.value.code


def customer_and_arbiter(body):
    prompt = "\n".join(message["content"] for message in body["messages"])
    lines, quote = next(part for goal, part in CUSTOMERS.items() if goal in prompt)
    if "You judge" not in body["messages"][0]["content"]:
        return next((line for line in lines if line not in prompt), "[END]")
    success = {"quotes": [quote], "reason": "Done.", "met": True}
    return json.dumps(
        {"success": success, "failure": {"quotes": [], "reason": "No.", "met": False}, "score": 90}
    )


def test_tells_how_the_bad_release_was_caught(tmp_path, capsys):
    assert demo("--out", tmp_path) == 0
    story = capsys.readouterr().out
    for words in ("No regression.", "Regression.", "degraded:", "same:", "failed: remembers-the-order"):
        assert words in story
    assert story.count("  sample ") == 2
    assert "now promises “В качестве извинения" in story
    for folder in FOLDERS:
        assert (tmp_path / folder / "report.html").exists()
        assert str(tmp_path / folder / "report.html") in story


def test_fails_when_the_bad_release_is_not_caught(tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(RELEASES, "v2", RELEASES["v1"])
    assert demo("--out", tmp_path) == 1
    assert capsys.readouterr().out.count("Unexpected") == 2


def test_a_model_adds_its_own_simulations(tmp_path):
    with LLMServer(customer_and_arbiter) as server:
        assert demo("--out", tmp_path, "--model-endpoint", server.url, "--model", "any") == 0
    results = json.loads((tmp_path / "simulate-model" / "simulations.json").read_text("utf-8"))
    assert (results["overall"]["runs"], results["overall"]["passed"]) == (4, 4)


def test_a_model_that_gives_nothing_usable_is_no_success(tmp_path):
    with LLMServer(lambda body: "[END]") as server:
        assert demo("--out", tmp_path, "--model-endpoint", server.url, "--model", "any") == 3


def test_a_model_needs_its_endpoint(tmp_path, capsys):
    assert demo("--out", tmp_path, "--model", "any") == 2
    assert "--model-endpoint" in capsys.readouterr().err
