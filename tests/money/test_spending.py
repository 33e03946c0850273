import json
from pathlib import Path

import pytest

from tests.support.llm_server import LLMServer
from tests.support.priced import SUITE, TURNS, USAGE, agent, answer_to, write_inputs
from turnproof import InputError, replay_log, simulate_suite

REPLAY = ("replay", "--gt", "gt.jsonl", "--agent-endpoint", "python:tests.support.priced:agent")
#: 500 fresh tokens, 500 cached ones and 100 written, by `small`.
ANSWER = 0.5 + 0.05 + 0.2


@pytest.fixture(autouse=True)
def _inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_inputs(tmp_path)


def by_role(report):
    return {(spent["role"], spent["model"]): spent for spent in report["spending"]}


def test_a_replay_shows_tokens_and_cost_in_every_report(turnproof):
    code, printed = turnproof(*REPLAY, "--model", "small", "--prices", "prices.yaml", "--out", "out")
    report = json.loads(Path("out/report.json").read_text())
    assert (code, report["overall"]["cost"], report["overall"]["currency"]) == (0, TURNS * ANSWER, "RUB")
    assert report["spending"][0]["tokens"] == {
        "input": 12000,
        "output": 1200,
        "cached": 6000,
        "reasoning": 480,
    }
    assert "agent small 12,000 6,000 1,200 480 9.00 RUB" in " ".join(printed.split())
    assert "| agent | small | 12,000 | 6,000 | 1,200 | 480 | 9.00 RUB |" in Path("out/summary.md").read_text()


def test_an_unknown_price_and_uncounted_tokens_are_never_zero(turnproof):
    assert "The agent's cost: unknown." in turnproof(*REPLAY, "--model", "ours")[1]
    assert replay_log("gt.jsonl", answer_to, model="gpt-5-mini")["overall"]["cost"] is None


@pytest.mark.parametrize("command", [REPLAY, ("simulate", "suite.yaml")])
def test_a_costlier_model_is_in_the_headline_and_fails_only_a_limit(turnproof, command):
    command = (*command, "--prices", "prices.yaml")
    turnproof(*command, "--model", "small", "--out", "main")
    against = (*command, "--baseline", "main", "--out", "out")
    assert turnproof(*against, "--model", "small", "--max-cost-rise", 0)[0] == 0

    code, printed = turnproof(*against, "--model", "large")
    assert code == 0
    assert Path("out/summary.md").read_text().split("\n\n")[1].startswith("Cost rose by 900%: ")
    assert turnproof(*against, "--model", "large", "--max-cost-rise", 1000)[0] == 0

    code, printed = turnproof(*against, "--model", "large", "--max-cost-rise", 50, "--lang", "ru")
    assert code == 1
    assert "Стоимость: рост на 900%" in printed
    assert "токены из кэша учтены по полной цене" in printed
    assert 'failures="1"' in Path("out/junit.xml").read_text()


@pytest.mark.parametrize("command", [REPLAY[:3], ("simulate", "suite.yaml")])
def test_a_slower_agent_fails_the_limit_on_latency(turnproof, command):
    with LLMServer(lambda body: answer_to(body["messages"])) as server:
        command = (*command, "--agent-endpoint", server.url, "--concurrency", TURNS)
        turnproof(*command, "--out", "main")
        server.latency = 1.5
        code, printed = turnproof(*command, "--baseline", "main", "--max-latency-rise", 50)
    assert code == 1
    assert "Latency rose by" in printed


def test_confirming_answers_are_shown_apart_and_are_no_rise():
    def unlucky(messages):
        asked.append(messages[-1]["content"])
        call = {"id": "1", "function": {"name": "refund", "arguments": "{}"}}
        first = asked.count(asked[-1]) == 1
        return {"content": "", "tool_calls": [call], "usage": USAGE} if first else agent(messages)

    asked, options = [], {"model": "small", "prices": "prices.yaml"}
    replay_log("gt.jsonl", agent, out="main", **options)
    report = replay_log("gt.jsonl", unlucky, baseline="main", max_cost_rise=0, **options)
    assert by_role(report)["confirming", "small"]["cost"] == pytest.approx(2 * TURNS * ANSWER)
    assert report["overall"]["cost"] == TURNS * ANSWER
    assert (report["rises"]["cost"]["percent"], report["limits"][0]["status"]) == (0, "passed")


def test_each_arbiter_is_priced_apart_from_the_agent():
    with LLMServer(lambda body: json.dumps({"quotes": [], "reason": "No.", "met": False})) as server:
        arbiters = (
            f"arbiter: {{endpoint: '{server.url}', model: large}}\nrules: [{{name: kind, rubric: Kind}}]\n"
        )
        Path("suite.yaml").write_text(
            f"{SUITE}{arbiters}more_arbiters: [{{endpoint: '{server.url}', model: x}}]"
        )
        for run in (
            lambda: simulate_suite("suite.yaml", prices="prices.yaml", out="out"),
            lambda: replay_log("gt.jsonl", agent="suite.yaml", prices="prices.yaml"),
        ):
            server.seen.clear()
            spent = by_role(report := run())
            asked = sum(request["model"] == "large" for request in server.requests)
            assert asked
            assert spent["arbiter", "large"]["cost"] == pytest.approx(asked * 0.2)
            assert spent["arbiter", "x"]["cost"] is None
            assert report["overall"]["cost"] == spent["agent", "small"]["cost"] > 0


def test_the_simulator_has_its_own_row_in_every_report(turnproof):
    lines = iter(["Question 1", "Where is the parcel that I ordered?"])
    with LLMServer(lambda body: next(lines)) as server:
        Path("suite.yaml").write_text(
            SUITE.replace('repeats: 4, script: ["Question 1", "Question 2"]', "max_turns: 2")
            + f"simulator: {{endpoint: '{server.url}', model: large}}"
        )
        code, printed = turnproof("simulate", "suite.yaml", "--prices", "prices.yaml", "--out", "out")
    report = json.loads(Path("out/simulations.json").read_text())
    spent = by_role(report)
    assert (code, list(spent)) == (0, [("agent", "small"), ("simulator", "large")])
    assert spent["simulator", "large"]["tokens"] == {"input": 20, "output": 10}
    assert (spent["simulator", "large"]["cost"], report["overall"]["cost"]) == (0.4, 2 * ANSWER)
    assert "simulator large 20 0 10 0 0.4000 RUB" in " ".join(printed.split())
    assert "| simulator | large | 20 | 0 | 10 | 0 | 0.4000 RUB |" in Path("out/summary.md").read_text()


def test_a_limit_with_no_baseline_is_refused():
    with pytest.raises(InputError, match="needs a baseline"):
        replay_log("gt.jsonl", agent, max_cost_rise=10)
    with pytest.raises(InputError, match="needs a baseline"):
        simulate_suite("suite.yaml", max_latency_rise=10)
