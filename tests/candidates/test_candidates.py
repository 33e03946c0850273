import asyncio
import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import browser, open_page
from tests.support.llm_server import LLMServer, error, tool_call
from tests.support.priced import SUITE, TURNS, USAGE, agent, answer_to, write_inputs
from turnproof import InputError, ServiceError, exit_code, replay_candidates, replay_log, simulate_candidates
from turnproof.api.candidate_options import read_candidates

__all__ = ["browser", "open_page"]

REPLAY = ("replay", "--gt", "gt.jsonl", "--agent-endpoint", "python:tests.support.priced:agent")
TWO = {"a": {"model": "a"}, "b": {"model": "b"}}


@pytest.fixture(autouse=True)
def _inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_inputs(tmp_path)


def refunding(turns):
    """An agent that makes a wrong call in its first `turns` dialogs."""

    def answer(messages):
        wrong = int(messages[-1]["content"].split()[-1]) < turns
        return {**tool_call("refund", {"to": "<b>me</b>"}), "usage": USAGE} if wrong else agent(messages)

    return answer


def three(**options):
    candidates = {
        "now": {"agent_endpoint": agent, "model": "large"},
        "slip": {"agent_endpoint": refunding(1), "model": "large"},
        "плохой": {"agent_endpoint": refunding(8), "model": "small"},
    }
    return replay_candidates("gt.jsonl", candidates, prices="prices.yaml", out="out", **options)


@pytest.mark.parametrize("command", [REPLAY, ("simulate", "suite.yaml")])
def test_each_candidate_has_its_report_and_all_stand_in_one_table(turnproof, command):
    command = (*command, "--prices", "prices.yaml")
    candidates = ("--candidate", "big:model=large", "--candidate", "mini:model=small")
    code, printed = turnproof(*command, *candidates, "--out", "out")
    big, mini = json.loads(Path("out/candidates.json").read_text())["candidates"]
    assert (code, big["cost"]) == (0, pytest.approx(16 * mini["cost"]))
    row = f"Cost | {big['cost']:.2f} RUB | {mini['cost']:.2f} RUB, -93.8%"
    assert row in Path("out/summary.md").read_text().split("\n---\n")[0]
    assert row.replace(" |", "") in " ".join(printed.split())
    assert turnproof(*command, "--model", "large", "--baseline", "out/mini", "--max-cost-rise", 50)[0] == 1


def test_only_a_difference_beyond_noise_is_marked_and_any_failure_fails_the_run():
    comparison = three()
    _, slip, bad = comparison["candidates"]
    assert (exit_code(comparison), comparison["summary"]) == (1, "Passed: now. Failed: slip, плохой.")
    assert slip["rates"][0]["difference"] == {"points": -8.3, "p_value": 0.5, "clear": False}
    assert bad["rates"][0]["difference"] == {"points": -66.7, "p_value": round(0.5**8, 6), "clear": True}
    assert (bad["rates"][0]["interval"], bad["changes"][0]["turns"]) == ([0.1381, 0.6094], 8)
    assert "Sound turns -66.7 pp; Cost -93.8%" in comparison["differences"][1]
    assert 'tests="3" failures="2"' in Path("out/junit.xml").read_text()


def test_suites_are_compared_by_their_rules_and_simulations():
    Path("rude.yaml").write_text(SUITE + "  - {name: own, goal: Ask, script: [Hi], checks: [{says: Hi}]}\n")
    Path("rules.yaml").write_text("rules: [{name: polite, never_says: Go away}]")
    candidates = {"now": {}, "rude": {"suite": "rude.yaml", "agent_endpoint": lambda messages: "Go away"}}
    comparison = simulate_candidates("suite.yaml", candidates, rules="rules.yaml", repeats=5, out="out")
    summary = Path("out/summary.md").read_text()
    assert "| Simulation asks | 100% (57–100%) | 0% (0–43%), -100 pp |" in summary
    assert "| Rule polite | 100% (72–100%) | 0% (0–20%), -100 pp |" in summary
    assert "| Simulation own | – | 0% (0–43%) |" in summary
    assert "did not finish the same" in comparison["notes"][0]


def test_a_candidate_with_errors_is_incomplete_and_not_the_best():
    with LLMServer(
        lambda body: (
            error(400, "No")
            if body["model"] == "b" and "3" in str(body["messages"])
            else answer_to(body["messages"])
        )
    ) as server:
        comparison = replay_candidates("gt.jsonl", TWO, server.url)
    assert (exit_code(comparison), comparison["candidates"][1]["untested"]) == (3, 1)


@pytest.mark.parametrize(
    ("run", "source"), [(replay_candidates, "gt.jsonl"), (simulate_candidates, "suite.yaml")]
)
def test_a_fast_and_a_slow_candidate_take_turns_within_one_limit(run, source):
    async def answer(body):
        await asyncio.sleep(0.05 if body["model"] == "b" else 0)
        return answer_to(body["messages"])

    with LLMServer(answer) as server:
        run(source, TWO, server.url, concurrency=2)
    order = [request["model"] for request in server.requests]
    assert server.most_in_flight == 2
    assert order.count("a") == order.count("b") >= 8
    assert max(abs(2 * order[:n].count("a") - n) for n in range(len(order))) <= 3


def test_an_ended_run_names_its_candidate_and_resumes():
    def answer(body):
        spent = body["model"] == "b" and 10 < server.count < limit
        return error(401, "Wrong key") if spent else answer_to(body["messages"])

    limit = 1000
    with LLMServer(answer) as server:
        with pytest.raises(ServiceError, match=r"Candidate b: .*add --resume"):
            replay_candidates("gt.jsonl", TWO, server.url, concurrency=1, out="out")
        limit, server.count = 0, 0
        assert exit_code(replay_candidates("gt.jsonl", TWO, server.url, out="out", resume=True)) == 0
    assert server.count <= 2 * TURNS - 10


def test_the_commands_key_stays_with_the_commands_endpoint(monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "sk-shop-0123456789")
    with LLMServer(lambda body: answer_to(body["messages"])) as ours, LLMServer(ours.handler) as other:
        candidates = ["a:header=X-Own: 1", f"b:agent-endpoint={other.url}"]
        replay_candidates("gt.jsonl", candidates, ours.url, api_key_env="SHOP_KEY", header="X-Team: 2")
    sent = {"Authorization", "X-Team", "X-Own"}
    assert sent <= set(ours.seen[0].headers)
    assert not any(sent & set(seen.headers) for seen in other.seen)


def test_commas_and_equals_signs_may_stand_in_a_value():
    text = 'x: model=ft:gpt-5:shop, option=body={"a": 1, "b": "c=d"},max-tokens=5,'
    own = {"model": "ft:gpt-5:shop", "option": ['body={"a": 1, "b": "c=d"}'], "max_tokens": "5"}
    assert read_candidates([text, "y", "z:"]) == {"x": own, "y": {}, "z": {}}


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ("A", "Two candidates"),
        ("../up:model=m", "Candidate 2 needs a name"),
        ("model=m", "Candidate 2 needs a name"),
        ("report.html", "Candidate 2 needs a name"),
        ("b:gpt-5", "Write each candidate"),
        ("b:model=m,model=n", "each option once"),
        ("b:confirm=0", "Candidate b: .*cannot set confirm"),
        ("b:temperature=warm", "Candidate b: Option temperature"),
        ("b:system_prompt=absent.md", "Candidate b: absent.md"),
    ],
)
def test_a_bad_candidate_is_refused_before_any_request(second, cause):
    with LLMServer() as server, pytest.raises(InputError, match=cause):
        replay_candidates("gt.jsonl", ["a", second], server.url)
    assert server.count == 0


def test_an_earlier_runs_report_is_removed_unless_it_is_the_baseline():
    replay_log("gt.jsonl", agent, out="out")
    with pytest.raises(InputError, match=r"report\.json"):
        replay_candidates("gt.jsonl", TWO, agent, out="out", baseline="out")
    assert Path("out/report.json").exists()
    replay_candidates("gt.jsonl", TWO, agent, out="out")
    assert not Path("out/report.json").exists()


@pytest.mark.browser
def test_the_page_plots_the_candidates_and_shows_their_answers_side_by_side(open_page):
    three()
    page = open_page(Path("out/report.html").absolute().as_uri())
    now, _, bad = (point.bounding_box() for point in page.locator(".point").all())
    assert bad["x"] < now["x"]
    assert bad["y"] > now["y"]
    columns = page.locator(".abreast").first.locator("> div")
    expect(columns).to_contain_text(["Answer 0", "<b>me</b>", "<b>me</b>"])
    assert len({column.bounding_box()["y"] for column in columns.all()}) == 1
    page.get_by_role("button", name="RU", exact=True).click()
    expect(page.get_by_role("row").filter(has_text="Ходы без ухудшений")).to_contain_text("-66,7 п. п.")
    page.get_by_role("link", name="Полный отчёт").last.click()
    expect(page.get_by_role("row").filter(has_text="small").first).to_contain_text("9,00 RUB")
