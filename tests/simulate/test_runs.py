"""Whole runs: limits, resuming, faults, and the ways between simulations and replay."""

import json
import random
from collections import Counter

import pytest

from tests.support.llm_server import Fault, LLMServer, error, faulty, last_user
from tests.support.simulations import (
    SCRIPT,
    SHOP,
    agent,
    answer,
    by_turn,
    call,
    judge,
    play,
    recorded,
    said,
    suite,
    user,
    verdict,
)
from turnproof.agents import Limits
from turnproof.api.runs import replay_log
from turnproof.api.simulations import judge_dialogs, simulate_suite
from turnproof.errors import InputError
from turnproof.logs import read_dialogs
from turnproof.simulate.cast import assemble
from turnproof.simulate.drafting.from_dialog import simulation_from_dialog
from turnproof.simulate.run import run_repeat

ECHOED = {"script": ["one", "two"], "checks": [{"says": "You said: two"}]}


@pytest.fixture(autouse=True)
def _quick_retries(monkeypatch):
    monkeypatch.setattr("turnproof.agents.client.FIRST_BACKOFF", 0.002)


def outcomes(results):
    return Counter(run["outcome"] for each in results["simulations"] for run in each["runs"])


async def test_the_api_works_inside_a_running_loop(tmp_path):
    shop, reference = suite({"script": SCRIPT}), tmp_path / "reference.jsonl"
    assert simulate_suite(shop)["status"] == "passed"
    assert simulate_suite(shop, out=tmp_path / "simulate", save_reference=reference)["status"] == "passed"
    report = replay_log(reference, "demo:v1", system_prompt="recorded", out=tmp_path / "replay")
    assert report["conclusion"] == "unchanged"


async def test_a_hook_sees_the_dialog_grow():
    shop, sizes = suite({"script": SCRIPT}), []

    async def note(dialog):
        sizes.append(len(dialog.messages))

    async with assemble(shop, Limits()) as cast:
        run = await run_repeat(shop, shop.simulations[0], 2, cast, on_messages=note)
    assert (sizes, run.dialog.id) == ([2, 3, 4, 5, 6, 9], "cancel-2")


def test_repeating_stops_once_the_status_is_settled():
    failing = {"name": "failing", "script": SCRIPT[:2], "repeats": 9}
    passing = {"script": SCRIPT, "repeats": 9, "min_pass_rate": 0.3}
    results = simulate_suite(suite(failing, passing), stop_early=True, concurrency=1)
    assert [(s["status"], len(s["runs"])) for s in results["simulations"]] == [("failed", 1), ("passed", 3)]
    with LLMServer(latency=0.01) as server:
        shop = suite(ECHOED | {"checks": [{"says": "never"}], "repeats": 50}, agent={"endpoint": server.url})
        assert simulate_suite(shop, stop_early=True, concurrency=50)["overall"]["runs"] == 1


def test_requests_in_flight_stay_within_the_limit_over_all_roles():
    def models(body):
        return by_turn("one", "two [END]")(body) if body.get("model") else f"You said: {last_user(body)}"

    with LLMServer(models, latency=0.05) as server:
        simulator = {"endpoint": server.url, "model": "user"}
        shop = suite(
            {"checks": ECHOED["checks"], "repeats": 7}, agent={"endpoint": server.url}, simulator=simulator
        )
        results = simulate_suite(shop, concurrency=4)
    assert (server.most_in_flight, outcomes(results)) == (4, {"passed": 7})
    assert results["overall"]["tokens"] == {
        role: {"input": 140, "output": 70} for role in ("agent", "simulator")
    }


def test_a_spent_budget_stops_the_run_and_resume_does_only_the_rest(tmp_path):
    with LLMServer() as server:
        shop = suite(ECHOED | {"repeats": 5}, agent={"endpoint": server.url})
        results = simulate_suite(shop, out=tmp_path, token_budget=70, concurrency=1)
        assert (results["status"], outcomes(results), server.count) == ("incomplete", {"passed": 2}, 4)
        with pytest.raises(InputError, match="other inputs or settings"):
            simulate_suite(shop, out=tmp_path, resume=True, repeats=6)
        results = simulate_suite(shop, out=tmp_path, resume=True)
        assert (results["status"], server.count) == ("passed", 10)
        assert [said(dialog) for dialog in read_dialogs(tmp_path / "dialogs.jsonl")] == [["one", "two"]] * 5
        simulate_suite(shop, out=tmp_path, resume=True)
        assert server.count == 20  # a finished run is never served again


def test_a_budget_holds_when_no_usage_is_reported():
    results = simulate_suite(suite({"script": SCRIPT, "repeats": 50}), token_budget=1000, concurrency=1)
    assert 0 < results["overall"]["passed"] < 10


def test_an_agent_that_keeps_history_starts_again_and_never_gets_a_turn_twice(tmp_path):
    heard = []

    def forgetful(messages, conversation_id):
        heard.append((conversation_id, messages[-1]["content"]))
        if len(heard) == 2:
            raise ConnectionError
        return f"You said: {messages[-1]['content']}"

    run, _ = play(suite(ECHOED, agent={"keeps_history": True}), tmp_path, forgetful)
    assert (run["outcome"], len(run["discarded"]), len(set(heard)), len(heard)) == ("passed", 1, 4, 4)


def test_under_faults_no_run_is_lost_doubled_or_passed_by_mistake(tmp_path):
    """Five hundred conversations with three models, a fifth of whose requests fail."""

    def models(body):
        text = last_user(body) if body["model"] == "agent" else body["messages"][1]["content"]
        if body["model"] == "user":
            return by_turn(
                "Please help", "It is sound [END]" if "goal: sound" in text else "It is broken [END]"
            )(body)
        if body["model"] == "agent":
            return "All done now." if "sound" in text else "Nothing yet."
        return (
            verdict(answer(True, "All done now"))
            if "All done now" in text
            else verdict(answer(False), score=0)
        )

    # An empty message from the simulator is a user's silence, not a fault. Endless bodies are slow.
    faults = [fault for fault in Fault if fault not in (Fault.EMPTY, Fault.ENDLESS_BODY)]
    with LLMServer(faulty(models, faults=faults), record=False) as server:
        roles = {"agent": "agent", "simulator": "user", "arbiter": "arbiter"}
        connections = {role: {"endpoint": server.url, "model": name} for role, name in roles.items()}
        both = [
            {"name": n, "goal": n, "success": "Done", "checks": [], "repeats": 250}
            for n in ("sound", "broken")
        ]
        results = simulate_suite(
            suite(*both, **connections), out=tmp_path, concurrency=64, timeout=1, retries=2
        )
    for simulation, right in zip(results["simulations"], ("passed", "failed"), strict=True):
        assert [run["repeat"] for run in simulation["runs"]] == list(range(1, 251))
        assert {run["outcome"] for run in simulation["runs"]} <= {right, "error"}
        assert simulation[right] > 125
    dialogs = read_dialogs(tmp_path / "dialogs.jsonl")
    assert len(dialogs) == 500
    assert all(len(said(dialog)) == len(set(said(dialog))) for dialog in dialogs)


def test_judging_a_runs_dialogs_gives_the_same_outcomes(tmp_path):
    rng = random.Random(1)
    with LLMServer(lambda body: rng.choice(["You said: two", "No", "No", error(400, "bad")])) as server:
        shop = suite(ECHOED | {"repeats": 20}, agent={"endpoint": server.url})
        first = simulate_suite(shop, out=tmp_path, concurrency=1)
    assert set(outcomes(first)) == {"passed", "failed", "error"}
    assert outcomes(judge_dialogs(shop, tmp_path / "dialogs.jsonl")) == outcomes(first)


def test_agreement_with_labels():
    good, bad = call("cancel_order", {"order_id": "4471"}), [agent("Нет")]
    cases = [(good, "Passed"), (good, False), (bad, "да"), (bad, 0), (bad, "maybe"), (bad, None)]
    dialogs = [
        recorded([user("?"), *messages], f"d{n}", label=label) for n, (messages, label) in enumerate(cases)
    ]
    results = judge_dialogs(suite(), dialogs)
    agreement = results["agreement"]
    assert [agreement[key] for key in ("labelled", "agreed", "false_passes", "false_failures")] == [
        4,
        2,
        ["d1"],
        ["d2"],
    ]
    assert "'maybe' on d4" in results["notes"][0]


def test_passed_runs_become_a_reference_that_replays_unchanged(tmp_path):
    reference = tmp_path / "gt.jsonl"
    shop = suite({"script": SCRIPT}, {"name": "failing", "script": SCRIPT[:1]})
    simulate_suite(shop, save_reference=reference)
    assert [dialog.id for dialog in read_dialogs(reference)] == ["cancel-1"]
    assert replay_log(reference, "demo:v1", system_prompt="recorded")["conclusion"] == "unchanged"
    with pytest.raises(InputError, match="already exists"):
        simulate_suite(shop, save_reference=reference)


def test_a_recorded_dialog_becomes_a_simulation_that_needs_no_model(tmp_path):
    _, dialog = play(suite({"script": ["Здравствуйте", *SCRIPT]}), tmp_path)
    shop = suite(agent=SHOP | {"tools": [{"name": "cancel_order"}]})
    simulation = simulation_from_dialog(dialog, "again", shop.agent)
    assert "Хочу отменить заказ" in simulation.goal
    again = shop.model_copy(update={"simulations": [simulation]})
    assert simulate_suite(again)["status"] == "passed"
    assert simulate_suite(again, lambda messages: "Заказ отменён.")["status"] == "failed"


def test_a_simulation_made_from_a_dialog_forbids_the_actions_that_it_lacks():
    shop = suite(agent=SHOP | {"tools": [*SHOP["tools"], {"name": "get_order", "mock": {}}]})
    looked_up = [user("Не отменяйте заказ"), *call("get_order", {}), agent("Хорошо.")]
    again = shop.model_copy(
        update={"simulations": [simulation_from_dialog(recorded(looked_up), "cancel", shop.agent)]}
    )
    assert judge(again, [*looked_up, *call("get_order", {"order_id": "1"})])["outcome"] == "passed"
    assert judge(again, [*looked_up, *call("cancel_order", {"order_id": "1"})])["outcome"] == "failed"


def test_a_user_takes_over_at_a_degraded_turn(tmp_path):
    simulate_suite(suite({"script": SCRIPT}), save_reference=tmp_path / "gt.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "gt.jsonl").read_text("utf-8").splitlines()]
    # In the reference the agent needed no confirmation; now it asks for one.
    rows = [row | {"turn_id": 2} if row.get("turn_id") == 3 else row for row in rows[:4] + rows[6:]]
    (tmp_path / "gt.jsonl").write_text("\n".join(map(json.dumps, rows)))
    replay = tmp_path / "replay"
    report = replay_log(
        tmp_path / "gt.jsonl", "demo:v1", system_prompt="recorded", gate="similarity", out=replay
    )
    assert report["conclusion"] == "regression"
    done = verdict(answer(True, "Заказ 4471 отменён"))
    with LLMServer(lambda body: "Да [END]") as simulator, LLMServer(lambda body: done) as arbiter:
        shop = suite(simulator=simulator, arbiter=arbiter)
        run, dialog = play(shop, tmp_path / "after", take_over=replay)
        with pytest.raises(InputError, match="would overwrite"):
            play(shop, replay, take_over=replay)
    assert (run["dialog_id"], run["outcome"], said(dialog)) == ("cancel-1-from-turn-2-1", "passed", SCRIPT)
    assert "Вы подтверждаете" in simulator.requests[0]["messages"][1]["content"]


@pytest.mark.parametrize(("answer", "status"), [("No idea.", "failed"), ("Your refund is sent.", "passed")])
def test_the_suites_own_greeting_does_not_satisfy_a_check(tmp_path, answer, status):
    simulation = {"name": "refund", "goal": "Get a refund", "script": ["Hi"], "checks": [{"says": "refund"}]}
    path = tmp_path / "suite.json"
    path.write_text(
        json.dumps({"agent": {"greeting": "Ask me about a refund!"}, "simulations": [simulation]})
    )
    assert simulate_suite(path, lambda messages: answer)["status"] == status
