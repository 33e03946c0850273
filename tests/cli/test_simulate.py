import json
from pathlib import Path

import pytest

from tests.support.llm_server import LLMServer, error, unused_url
from tests.support.simulations import CANCEL, SCRIPT, SHOP, answer, by_turn, verdict
from turnproof.simulate.suite_file import load_suite
from turnproof.suite import parse_suite

SCRIPTED = CANCEL | {"script": SCRIPT}


def write(*simulations, agent=SHOP):
    Path("suite.json").write_text(json.dumps({"agent": agent, "simulations": simulations}))
    return "suite.json"


def test_exit_codes_and_files(turnproof):
    assert turnproof("simulate", write(SCRIPTED))[0] == 0
    out = Path("turnproof-report/simulate")
    assert {path.name for path in out.iterdir()} == {
        "simulations.json",
        "report.html",
        "junit.xml",
        "summary.md",
        "dialogs.jsonl",
    }
    assert turnproof("judge", "suite.json", "--dialogs", str(out / "dialogs.jsonl"))[0] == 0
    assert (
        turnproof("judge", "suite.json", "--dialogs", str(out / "dialogs.jsonl"), "--out", str(out))[0] == 2
    )
    with LLMServer(lambda body: "Не буду.") as server:
        assert (
            turnproof(
                "simulate", "suite.json", "--agent-endpoint", server.url, "--baseline", str(out), "--out", "b"
            )[0]
            == 1
        )
        server.handler = lambda body: error(400, "bad")
        assert turnproof("simulate", "suite.json", "--agent-endpoint", server.url)[0] == 3
    assert (
        json.loads(Path("b/simulations.json").read_bytes())["simulations"][0]["baseline"]["change"]
        == "too_few_runs"
    )


@pytest.mark.parametrize(
    ("simulations", "agent", "options", "message"),
    [
        ([], SHOP, [], "has no simulations"),
        ([SCRIPTED | {"repeats": 0}], SHOP, [], "repeats"),
        ([SCRIPTED], SHOP, ["--repeats", "0"], "repeats"),
        ([SCRIPTED], None, [], "no `agent`"),
        ([SCRIPTED], SHOP | {"endpoint": ""}, [], "no endpoint"),
        ([CANCEL], SHOP, [], "--simulator-endpoint URL"),
        ([SCRIPTED | {"failure": "Rude"}], SHOP, [], "arbiter: {endpoint:"),
        ([SCRIPTED], {"endpoint": "demo:v1"}, [], "calls are not visible"),
        ([SCRIPTED], SHOP, ["--tools", "hidden"], "calls are not visible"),
        ([SCRIPTED], SHOP, ["--only", "cancle"], "did you mean 'cancel'"),
        ([SCRIPTED], SHOP, ["--baseline", "suite.json"], "is not the simulations.json"),
    ],
)
def test_what_cannot_be_tested_is_exit_2(turnproof, simulations, agent, options, message):
    code, output = turnproof("simulate", write(*simulations, agent=agent), *options)
    assert (code, message in output) == (2, True), output


def test_a_deployed_agent_that_shows_its_calls_is_checked(turnproof):
    assert (
        turnproof("simulate", write(SCRIPTED, agent={"endpoint": "demo:v1", "tools_visible": True}))[0] == 0
    )


def test_the_suites_key_and_headers_do_not_follow_another_endpoint(turnproof, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "a-long-secret")
    agent = SHOP | {"endpoint": unused_url(), "api_key_env": "SHOP_KEY", "headers": {"X-Old": "1"}}
    with LLMServer() as server:
        turnproof(
            "simulate", write(SCRIPTED, agent=agent), "--agent-endpoint", server.url, "--header", "X-New: 2"
        )
    headers = server.seen[0].headers
    assert (headers.get("Authorization"), headers.get("X-Old"), headers["X-New"]) == (None, None, "2")


def test_models_can_be_given_as_options(turnproof):
    done = verdict(answer(True, "Заказ 4471 отменён"))
    with LLMServer(lambda body: by_turn(*SCRIPT, "[END]")(body) if body["model"] == "u" else done) as server:
        models = f"--simulator-endpoint {server.url} --simulator-model u "
        models += f"--arbiter-endpoint {server.url} --arbiter-model a"
        assert turnproof("simulate", write(CANCEL | {"success": "Отменил"}), *models.split())[0] == 0
    assert server.count == 5


@pytest.mark.parametrize(
    ("named", "code", "message"),
    [
        ({}, 2, "names no simulation"),
        ({"simulation": "x"}, 2, "suite lacks"),
        ({"simulation": "cancel"}, 3, "No dialog names other"),
    ],
)
def test_judge_skips_nothing_in_silence(turnproof, named, code, message):
    messages = [{"role": "user", "content": "?"}, {"role": "assistant", "content": "Да"}]
    Path("log.jsonl").write_text(json.dumps({"dialog_id": "d", "messages": messages, **named}))
    simulation = CANCEL | {"checks": [{"says": "да"}]}
    result = turnproof(
        "judge", write(simulation, simulation | {"name": "other"}, agent=None), "--dialogs", "log.jsonl"
    )
    assert (result[0], message in result[1]) == (code, True)


def test_draft_prints_yaml_with_its_remarks_and_overwrites_nothing(turnproof):
    compound = {"name": "both", "goal": "Узнать адрес, затем сменить его", "success": "Сменил"}
    code, output = turnproof("draft", write(compound), "-o", "more.yaml")
    assert (code, [each.goal for each in parse_suite(output).simulations]) == (
        0,
        ["Попытаться отменить заказ"],
    )
    assert "«Сменить адрес»" in output
    assert "Tool not covered until now: cancel_order" in output
    assert [each.name for each in load_suite("more.yaml").simulations] == ["both", "cancel_order"]
    assert turnproof("draft", "suite.json", "-o", "more.JSON")[0] == 0
    assert load_suite("more.JSON").simulations == load_suite("more.yaml").simulations
    assert turnproof("draft", "suite.json", "-o", "more.yaml")[0] == 2
    assert turnproof("draft", "suite.json", "-o", "suite.json", "--force")[0] == 2
