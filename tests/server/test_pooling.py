"""A replay in batches must judge as the command line does, which sees the whole run at once."""

import json
from collections import Counter

import pytest

from benchmarks.domains import domains
from tests.server.conftest import Gate
from tests.support.app import eventually, exchange, running_server, running_worker
from tests.support.llm_server import LLMServer, last_user
from turnproof import replay_log

DAYS = "It takes {} days."


def upload(app, name, log):
    return app.call("POST", "dialogs/import", params={"reference": name}, content=log.read_bytes())[
        "reference"
    ]


def start(app, name, log, agent, rules=(), **options):
    app.call("PUT", f"agents/{name}", {"agent": agent, "rules": rules})
    return app.call("POST", "replays", {"agent": name, "reference": upload(app, name, log), **options})["id"]


def report_of(app, replay):
    assert app.replayed(replay)["error"] is None
    return app.get(f"replays/{replay}/report")


def judged(report):
    """Without what a clock measures, and scores' last digits, which follow the models' batches."""
    turns = {
        (dialog["dialog_id"], turn["turn"]): (
            {key: turn.get(key) for key in ("verdict", "actual", "further_answers", "noisy_reference")},
            [(r["text"], "widespread" in r, "alone" in r) for r in turn["reasons"]],
            [note["text"] for note in turn.get("notes", ())],
        )
        for dialog in report["dialogs"]
        for turn in dialog["turns"]
    }
    return report["conclusion"], report["summary"], list(turns), turns


def requests_of(llm):
    return Counter(json.dumps(body["messages"]) for body in llm.requests)


def assert_audit_agrees(app, name, report):
    stored = app.get("dialogs", agent=name, source="replay", limit=1000)["items"]
    expected = dict.fromkeys((dialog["dialog_id"] for dialog in report["dialogs"]), "passed")
    expected |= dict.fromkeys(report["error_dialogs"], "error")
    expected |= dict.fromkeys(report["degraded_dialogs"], "failed")
    assert sorted((item["dialog_id"], item["verdict"]) for item in stored) == sorted(expected.items())
    assert all(item["outcome"] == item["verdict"] for item in stored)


def write(path, dialogs):
    path.write_text("\n".join(map(json.dumps, dialogs)))
    return path


def delays(tmp_path, count):
    return write(
        tmp_path / "gt.jsonl", [exchange(f"Order {n}?", DAYS.format(3), f"d{n}") for n in range(count)]
    )


@pytest.mark.parametrize("release", ["faulty", "restyled"])
def test_the_verdicts_and_the_requests_are_those_of_the_command_line(one_app, name, llm, tmp_path, release):
    shop, log = next(domain for domain in domains() if domain.name == "shop_ru"), tmp_path / "gt.jsonl"
    shop.write_reference(log)
    with LLMServer() as own:
        own.handler, llm.handler = shop.agent(release), shop.agent(release)
        local = replay_log(log, own.url, system_prompt="none")
    served = report_of(one_app, start(one_app, name, log, {"endpoint": llm.url}))

    turns = [turn for dialog in local["dialogs"] for turn in dialog["turns"]]
    findings = [finding for turn in turns for finding in (*turn["reasons"], *turn.get("notes", ()))]
    assert findings
    assert release == "restyled" or any("widespread" in finding for finding in findings)
    assert judged(served) == judged(local)
    assert requests_of(llm) == requests_of(own)
    assert_audit_agrees(one_app, name, served)


@pytest.mark.parametrize("noisy", [False, True])
def test_flaky_turns_are_set_against_the_noise_of_the_whole_reference(app, name, llm, tmp_path, noisy):
    def unlucky_at_first():
        asked = Counter()

        def handler(body):
            asked[last_user(body)] += 1
            return DAYS.format(30 if asked[last_user(body)] == 1 else 3)

        return handler

    dialogs = [exchange(f"Order {n}?", DAYS.format(3), f"d{n}") for n in range(8)]
    for dialog in dialogs:
        dialog["messages"][1]["samples"] = [DAYS.format(days) for days in (3, 3, 3, 9 if noisy else 3)]
    log = write(tmp_path / "gt.jsonl", dialogs)
    llm.handler = unlucky_at_first()
    local = replay_log(log, llm.url)
    llm.handler = unlucky_at_first()
    served = report_of(app, start(app, name, log, {"endpoint": llm.url}))

    assert (local["overall"]["flaky_turns"], local["conclusion"]) == (
        8,
        "unchanged" if noisy else "regression",
    )
    assert judged(served) == judged(local)
    assert_audit_agrees(app, name, served)


def test_a_failed_turn_and_live_history_outlast_the_wait_for_the_second_round(one_app, name, llm, tmp_path):
    def handler(body):
        return {"Hi": "", "When?": DAYS.format(30), "And back?": DAYS.format(50)}[last_user(body)]

    pairs = [("Hi", "Hello."), ("When?", DAYS.format(3)), ("And back?", DAYS.format(5))]
    messages = [message for pair in pairs for message in exchange(*pair)["messages"]]
    log = write(tmp_path / "gt.jsonl", [{"dialog_id": "d", "messages": messages}])
    one_app.call("PUT", "settings", {"retries": 0})
    with LLMServer() as own:
        own.handler = llm.handler = handler
        local = replay_log(log, own.url, history="live", retries=0)
    served = report_of(one_app, start(one_app, name, log, {"endpoint": llm.url}, history="live"))

    assert [turn["verdict"] for turn in served["dialogs"][0]["turns"]] == ["error", "degraded", "degraded"]
    assert (judged(served), requests_of(llm)) == (judged(local), requests_of(own))


def test_a_rubric_sees_each_answer_once_and_the_further_ones_too(one_app, name, llm, tmp_path):
    days = iter([30, 40, 50])
    llm.handler = lambda body: DAYS.format(next(days) if last_user(body) == "Order 0?" else 3)

    def opinion(body):
        return json.dumps({"quotes": ["It takes"], "reason": "So.", "met": "50 days" not in json.dumps(body)})

    with LLMServer(opinion) as arbiter:
        one_app.call("PUT", "settings", {"arbiter": {"endpoint": arbiter.url}})
        rules = [{"name": "soon", "rubric": "The agent promises a short wait"}]
        report = report_of(one_app, start(one_app, name, delays(tmp_path, 2), {"endpoint": llm.url}, rules))

    assert [dialog["turns"][0]["rules"][0]["holds"] for dialog in report["dialogs"]] == [False, True]
    # The first dialog's three answers and its reference, and the second's answer.
    assert (arbiter.count, len(requests_of(arbiter))) == (5, 5)
    assert_audit_agrees(one_app, name, report)


def holding_the_second_round(llm, dialogs):
    """An agent that is always wrong, and waits at the gate once every dialog has its first answer."""
    gate = Gate()
    gate.holds = lambda body: llm.count > dialogs

    async def handler(body):
        await gate(body)
        return DAYS.format(30)

    llm.handler = handler
    return gate


def test_a_dialog_in_doubt_waits_in_audit_where_people_may_review_or_delete_it(app, name, llm, tmp_path):
    gate = holding_the_second_round(llm, 3)
    replay = start(app, name, delays(tmp_path, 3), {"endpoint": llm.url})
    eventually(lambda: len(gate.waiting) == 3)
    reviewed, deleted, left = app.get("dialogs", agent=name, source="replay")["items"]
    assert [item["verdict"] for item in (reviewed, deleted, left)] == [None] * 3
    app.call("PUT", f"dialogs/{reviewed['id']}/review", {"outcome": "passed"})
    app.call("DELETE", f"dialogs/{deleted['id']}")
    gate.opened.set()

    report = report_of(app, replay)
    assert report["degraded_dialogs"] == ["d0", "d1", "d2"]
    stored = app.get("dialogs", agent=name, source="replay")["items"]
    assert [(item["verdict"], item["outcome"]) for item in stored] == [
        ("failed", "passed"),
        ("failed", "failed"),
    ]
    assert app.get(f"dialogs/{left['id']}")["result"] in report["dialogs"]


def test_a_replay_can_be_cancelled_in_its_second_round(app, name, llm, tmp_path):
    gate = holding_the_second_round(llm, 2)
    replay = start(app, name, delays(tmp_path, 2), {"endpoint": llm.url})
    eventually(lambda: len(gate.waiting) == 2)
    app.call("POST", f"replays/{replay}/cancel")
    gate.opened.set()

    assert app.replayed(replay)["state"] == "cancelled"
    stored = app.get("dialogs", agent=name, source="replay")["items"]
    assert [item["verdict"] for item in stored] == [None, None]


@pytest.mark.postgres
def test_a_worker_killed_in_the_second_round_costs_no_first_answer(tmp_path, postgres, llm):
    database, gate = postgres.new_database(), holding_the_second_round(llm, 6)
    with (
        running_server(tmp_path, "--database", database) as app,
        running_worker(tmp_path, database) as worker,
    ):
        app.call("PUT", "settings", {"concurrency": 4, "worker_concurrency": 2})
        replay = start(app, "shop", delays(tmp_path, 6), {"endpoint": llm.url})
        eventually(lambda: len(gate.waiting) == 4)
        worker.kill()
        gate.opened.set()

        report = report_of(app, replay)
        assert report["degraded_dialogs"] == [f"d{n}" for n in range(6)]
        # Three answers each, and the two requests that died with the worker.
        assert sorted(requests_of(llm).values()) == [3, 3, 3, 3, 4, 4]
        assert_audit_agrees(app, "shop", report)
