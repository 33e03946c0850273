"""A budget buys whole results, and --dry-run tells what to set it to."""

import json
from collections import Counter
from pathlib import Path

import pytest

from tests.support.counting import Counting, conversation, conversation_suite
from tests.support.llm_server import LLMServer, last_user
from tests.support.priced import PRICES, answer_to
from tests.support.replays import write_log
from turnproof import (
    estimate_replay,
    estimate_samples,
    estimate_simulations,
    judge_dialogs,
    record,
    replay_log,
    sample,
    simulate_suite,
)
from turnproof.errors import InputError
from turnproof.logs import read_dialogs

ANSWERS = [f"That is easily done, and here is {word} that you need to know. " * 4 for word in "abcdefghijkl"]


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("prices.yaml").write_text(PRICES)
    write_log(
        Path("gt.jsonl"),
        {f"d{d}": [(f"Question {d}.{t}", f"Answer {d}.{t}") for t in range(3)] for d in range(20)},
    )
    with LLMServer(Counting(lambda body: answer_to(body["messages"]), hidden=300), latency=0.002) as server:
        yield server


def write_suite(server, *turns, hidden=0, **options):
    server.handler = Counting(conversation(ANSWERS), hidden=hidden)
    Path("suite.json").write_text(json.dumps(conversation_suite(server.url, *turns, **options)))
    return "suite.json"


def outcomes(results):
    return Counter(run["outcome"] for each in results["simulations"] for run in each["runs"])


def verdicts(report):
    return [{turn["verdict"] for turn in dialog["turns"]} for dialog in report["dialogs"]]


def test_a_budget_too_small_for_all_runs_finishes_some_and_resume_the_rest(server, turnproof):
    command = "simulate", write_suite(server, 8), "--out", "out", "--save-reference", "new.jsonl"
    code, printed = turnproof(*command, "--token-budget", 30_000)
    first, spent = json.loads(Path("out/simulations.json").read_text()), server.handler.tokens
    done = first["overall"]["passed"]
    assert (code, outcomes(first)) == (3, {"passed": done})
    assert 30_000 - spent / done < spent <= 30_000
    assert first["budget"] == {"limit": 30_000, "spent": spent, "currency": None, "ran_out": True}
    assert "add --resume" in printed

    assert turnproof(*command, "--resume", "--token-budget", 30_000)[0] == 3
    assert outcomes(json.loads(Path("out/simulations.json").read_text())) == {"passed": 2 * done}
    assert turnproof(*command, "--resume")[0] == 0
    assert server.handler.tokens == pytest.approx(10 * spent / done, rel=0.01)
    assert len(read_dialogs("new.jsonl")) == 10


@pytest.mark.parametrize("hidden", [0, 2000])
@pytest.mark.parametrize("share", [0.2, 0.5, 0.9])
@pytest.mark.parametrize("turns", [(1, 10), (10, 1, 4)])
def test_unlike_simulations_and_a_hidden_prompt_leave_only_whole_runs(server, turns, share, hidden):
    suite = write_suite(server, *turns, hidden=hidden, repeats=6)
    runs = [each["runs"][0] for each in simulate_suite(suite, repeats=1)["simulations"]]
    dearest = max(sum(sum(role.values()) for role in run["tokens"].values()) for run in runs)
    budget, server.handler.tokens = int(6 * share * server.handler.tokens), 0
    results = simulate_suite(suite, token_budget=budget)
    assert (results["status"], set(outcomes(results))) == ("incomplete", {"passed"})
    assert budget - dearest < server.handler.tokens <= budget


def test_a_budget_too_small_for_one_run_is_kept_and_advises_no_resume(server):
    results = simulate_suite(write_suite(server, 8), token_budget=2000, out="out")
    assert (outcomes(results), server.handler.tokens <= 2000) == ({"error": 1}, True)
    assert results["simulations"][0]["runs"][0]["ending"] == "budget"
    assert results["notes"][-1].startswith("Give a larger budget")


def test_enough_passes_are_not_green_while_runs_are_missing_unless_they_were_needless(server):
    path = Path(write_suite(server, 2))
    path.write_text(path.read_text().replace('"repeats"', '"min_pass_rate": 0.2, "repeats"'))
    results = simulate_suite(path, token_budget=6000)
    assert (results["status"], results["simulations"][0]["status"]) == ("incomplete", "passed")
    assert simulate_suite(path, token_budget=6000, stop_early=True)["status"] == "passed"


def test_judging_keeps_to_a_budget(server):
    suite = write_suite(server, 2)
    simulate_suite(suite, out="out")
    server.handler.tokens = 0
    results = judge_dialogs(suite, "out/dialogs.jsonl", token_budget=3000)
    assert (results["status"], set(outcomes(results))) == ("incomplete", {"passed"})
    assert 2000 < server.handler.tokens <= 3000


def test_a_replay_stops_between_dialogs_and_resumes_with_a_new_budget(server):
    report = replay_log("gt.jsonl", server.url, token_budget=8000, out="out")
    assert verdicts(report) == [{"identical"}] * 8 + [{"error"}] * 12
    assert (report["conclusion"], server.count) == ("incomplete", 24)
    assert report["budget"]["spent"] == server.handler.tokens <= 8000
    assert Path("out/junit.xml").read_text().count("<error") >= 12

    report = replay_log("gt.jsonl", server.url, token_budget=8000, out="out", resume=True)
    assert verdicts(report) == [{"identical"}] * 16 + [{"error"}] * 4
    report = replay_log("gt.jsonl", server.url, token_budget=8000, out="out", resume=True)
    assert (report["conclusion"], report["budget"]["ran_out"], server.count) == ("unchanged", False, 60)
    assert not Path("out/.journal.sqlite").exists()


def test_a_budget_too_small_for_one_request_sends_none(server):
    report = replay_log("gt.jsonl", server.url, token_budget=3, out="out")
    assert (report["conclusion"], server.count, report["notes"][-1][:20]) == (
        "incomplete",
        0,
        "Give a larger budget",
    )


@pytest.mark.parametrize("options", [{"keeps_history": True}, {"history": "live"}])
def test_dialogs_that_are_one_conversation_are_asked_once(server, options):
    report = replay_log("gt.jsonl", server.url, token_budget=8000, out="out", **options)
    assert verdicts(report) == [{"identical"}] * 8 + [{"error"}] * 12
    report = replay_log("gt.jsonl", server.url, token_budget=20_000, out="out", resume=True, **options)
    assert (report["conclusion"], server.count) == ("unchanged", 60)


def test_a_bad_release_is_confirmed_within_the_budget_and_shares_count_every_turn(server):
    server.handler.handler = lambda body: "Answer 77 is what you get instead"
    report = replay_log("gt.jsonl", server.url, token_budget=8000)
    assert verdicts(report) == [{"degraded"}] * 2 + [{"error"}] * 18
    assert (report["conclusion"], server.count) == ("regression", 18)
    spending = sum(row["tokens"]["input"] + row["tokens"]["output"] for row in report["spending"])
    assert spending == server.handler.tokens <= 8000
    assert (
        replay_log("gt.jsonl", server.url, token_budget=8000, max_degraded=20)["conclusion"] == "incomplete"
    )


def test_an_ample_budget_changes_neither_the_verdicts_nor_the_requests(server):
    server.handler.handler = lambda body: answer_to(body["messages"]).replace("3.1", "9.9")
    free, requests = replay_log("gt.jsonl", server.url), server.count
    capped = replay_log("gt.jsonl", server.url, token_budget=10**7)
    assert (verdicts(capped), capped["summary"], server.count) == (
        verdicts(free),
        free["summary"],
        2 * requests,
    )
    assert (free["conclusion"], capped["spending"]) == ("regression", free["spending"])


def test_rubrics_are_in_the_budget_and_are_paid_for_once(server):
    def models(body):
        if body.get("model") != "arbiter":
            return answer_to(body["messages"])
        quote = last_user(body).rsplit("Answer ", 1)[1][:3]
        return json.dumps({"quotes": [f"Answer {quote}"], "reason": "It is.", "met": True})

    server.handler.handler = models
    rules = {"arbiter": {"endpoint": server.url, "model": "arbiter"}, "rules": [{"rubric": "It is polite"}]}
    Path("rules.json").write_text(json.dumps(rules))
    options = {"rules": "rules.json", "token_budget": 30_000, "out": "out"}
    report = replay_log("gt.jsonl", server.url, **options)
    assert report["rules"][0]["passed"] == report["overall"]["identical_turns"] == server.count / 2 >= 30
    assert server.handler.tokens <= 30_000
    report = replay_log("gt.jsonl", server.url, resume=True, **options)
    assert (report["conclusion"], report["rules"][0]["passed"], server.count) == ("unchanged", 60, 120)


def test_candidates_share_one_budget_and_a_finished_one_is_not_paid_for_again(server, turnproof):
    Path("long.md").write_text("Be kind. " * 150)
    command = "replay", "--gt", "gt.jsonl", "--agent-endpoint", server.url, "--out", "out"
    command += "--candidate", "short", "--candidate", "long:system_prompt=long.md"
    assert "About 120 requests" in turnproof(*command, "--dry-run")[1]
    assert turnproof(*command, "--token-budget", 44_000)[0] == 3
    assert (60 < server.count < 120, server.handler.tokens <= 44_000) == (True, True)
    assert (turnproof(*command, "--token-budget", 44_000, "--resume")[0], server.count) == (0, 120)
    assert not list(Path("out").rglob(".journal.sqlite"))


def test_a_budget_in_money(server):
    report = replay_log("gt.jsonl", server.url, model="small", prices="prices.yaml", budget=5)
    assert verdicts(report) == [{"identical"}] * 5 + [{"error"}] * 15
    assert 4 < report["overall"]["cost"] == pytest.approx(report["budget"]["spent"])
    assert report["summary"].startswith("The budget (5.00 RUB) was not enough; spent: 4.")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": "other"}, "price of the agent, and none in RUB is known for other"),
        ({"model": "small", "judge_endpoint": "demo:v1", "judge_model": "wise"}, "of the judge.* for wise"),
        ({"model": "small", "token_budget": 5}, "not both"),
    ],
)
def test_a_budget_in_money_that_cannot_be_kept_is_refused_before_anything_is_lost(server, options, cause):
    replay_log("gt.jsonl", server.url, token_budget=1000, out="out")
    with pytest.raises(InputError, match=cause):
        replay_log("gt.jsonl", server.url, prices="prices.yaml", budget=5, out="out", **options)
    replay_log("gt.jsonl", server.url, out="out", resume=True)
    assert server.count == 60


def test_a_service_that_reports_no_usage_is_counted_by_its_texts_and_named(server):
    report = replay_log("gt.jsonl", answer_to, model="mute", token_budget=500)
    assert (report["conclusion"], 0 < report["overall"]["identical_turns"] < 30) == ("incomplete", True)
    assert any(note.startswith("No usage is reported by mute") for note in report["notes"])


def test_sampling_gives_whole_dialogs_all_their_samples_and_goes_on(server, turnproof):
    server.handler.handler = lambda body: f"{answer_to(body['messages'])}, take {server.count}"
    command = "sample", "gt.jsonl", "--agent-endpoint", server.url, "--samples", 3
    code, printed = turnproof(*command, "--token-budget", 10_000)
    counts = [{len(turn.samples) for turn in dialog.turns} for dialog in read_dialogs("gt.jsonl")]
    assert (code, counts, server.handler.tokens <= 10_000) == (3, [{2}] * 5 + [{0}] * 15, True)
    assert "The budget (10,000 tokens) was not enough" in printed
    assert (turnproof(*command, "--resume", "--token-budget", 40_000)[0], server.count) == (0, 120)


def test_recording_keeps_to_a_budget_and_goes_on(server):
    dialogs = record("gt.jsonl", "new.jsonl", server.url, samples=2, token_budget=8000)
    assert [{bool(turn.error) for turn in dialog.turns} for dialog in dialogs] == [{False}] * 8 + [
        {True}
    ] * 12
    assert server.handler.tokens <= 8000
    dialogs = record("gt.jsonl", "new.jsonl", server.url, samples=2, token_budget=40_000, resume=True)
    assert ({len(turn.samples) for dialog in dialogs for turn in dialog.turns}, server.count) == ({1}, 120)


def test_a_dry_run_sends_nothing_and_leaves_the_last_run_as_it_was(server, turnproof):
    replay_log("gt.jsonl", server.url, token_budget=1000, out="out")
    suite, agent = write_suite(server, 4), ("--agent-endpoint", server.url, "--model", "small")
    files = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    priced = "--dry-run", "--prices", "prices.yaml"
    code, printed = turnproof("replay", "--gt", "gt.jsonl", *agent, "--out", "out", *priced)
    assert (code, "About 60 requests" in printed, "180 requests" in printed, "RUB" in printed) == (
        0,
        *[True] * 3,
    )
    code, printed = turnproof("simulate", suite, "--out", "out", *priced)
    assert (code, "About 90 requests" in printed, "cost: unknown" in printed) == (0, True, True)
    assert "About 240 requests" in turnproof("sample", "gt.jsonl", *agent, *priced)[1]
    assert turnproof("simulate", suite, "--out", "out", "--dry-run", "--repeats", "many")[0] == 2
    estimate_replay("gt.jsonl", server.url, out="out")
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == files
    assert server.count == 3


def test_estimates_are_near_what_the_runs_take(server):
    def check(estimate, run, *arguments):
        server.count = server.handler.tokens = 0
        expected = estimate(*arguments)
        run(*arguments)
        assert expected["requests"] == server.count
        assert expected["tokens"] == pytest.approx(server.handler.tokens, rel=0.2)

    server.handler.hidden = 0
    check(estimate_replay, replay_log, "gt.jsonl", server.url)
    server.handler.handler = lambda body: f"{answer_to(body['messages'])}{server.count % 7}"
    check(estimate_samples, sample, "gt.jsonl", server.url)
    check(estimate_simulations, simulate_suite, write_suite(server, 4))


def test_an_estimate_takes_a_hidden_prompt_from_the_counts_in_the_log(server):
    record("gt.jsonl", "new.jsonl", server.url, samples=1)
    assert estimate_replay("new.jsonl", server.url)["tokens"] == pytest.approx(
        server.handler.tokens, rel=0.02
    )
