"""Publishing runs from the command line, and the history that they make with the server's own."""

import json
import subprocess
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.released.test_released import ARCHIVES
from tests.support import priced
from tests.support.app import exchange, scripted_suite
from tests.support.llm_server import Fault, LLMServer, Raw, echo, error, unused_url
from tests.support.pages import browser, follow, open_page, press, visit
from tests.support.reports import HOSTILE
from turnproof import InputError, publish_run, replay_log

__all__ = ["browser", "open_page", "visit"]

REPLAY = "replay", "--gt", "gt.jsonl", "--agent", "suite.yaml", "--out", "out"


@pytest.fixture(autouse=True)
def _inputs(turnproof, tmp_path, monkeypatch):
    priced.write_inputs(tmp_path)
    monkeypatch.setenv("TURNPROOF_TOKEN", "the-token-for-tests")
    for variable in ("GITHUB_SHA", "CI_COMMIT_SHA"):
        monkeypatch.delenv(variable, raising=False)


def page_of(app, name):
    return f"{app.url}/#/agents/{quote(name)}"


def history(app, name, **parameters):
    return app.get(f"agents/{name}/history", **parameters)["items"]


def report(**changes):
    return json.loads(Path("out/report.json").read_bytes()) | changes


def test_a_run_arrives_with_its_commit_and_once_however_often_it_is_sent(app, name, turnproof):
    git = "git", "-c", "user.name=Tests", "-c", "user.email=tests@example.com"
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Start"], check=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    code, said = turnproof(
        *REPLAY, "--prices", "prices.yaml", "--publish", page_of(app, name), "--label", "v1.8"
    )
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Go on"], check=True)
    assert turnproof("publish", "out", f"{app.url}/api/agents/{name}")[0] == code == 0

    (release,) = history(app, name)
    (run,) = release["runs"]
    assert (release["label"], release["commit"]) == ("v1.8", commit)
    assert f"Published: {page_of(app, name)}/history/{run['id']}" in said
    assert (run["passed"], run["total"], run["subject"]) == (priced.TURNS, priced.TURNS, "gt.jsonl")
    assert (run["cost"], run["currency"]) == (report()["overall"]["cost"], "RUB")
    assert app.get(f"agents/{name}/history/{run['id']}/report") == report()

    again = turnproof(*REPLAY, "--publish", page_of(app, name), "--label", "v1.8", "--commit", commit)
    assert (again[0], [len(each["runs"]) for each in history(app, name)]) == (0, [2])
    app.call("DELETE", f"agents/{name}/history/{run['id']}")
    assert [len(each["runs"]) for each in history(app, name)] == [1]
    app.call("DELETE", f"agents/{name}")
    assert app.api.get(f"/api/agents/{name}/history").status_code == 404


def test_senders_at_the_same_moment_make_one_agent_and_one_run(app, name, turnproof):
    turnproof(*REPLAY)
    with ThreadPoolExecutor(4) as pool:
        addresses = set(pool.map(lambda _: publish_run("out", page_of(app, name)), range(4)))
    assert (len(addresses), len(history(app, name)), app.get(f"agents/{name}")["version"]) == (1, 1, 1)


def test_a_late_run_takes_its_own_place_and_pages_hold_whole_releases(app, name, turnproof):
    turnproof(*REPLAY)
    for label, day in (("c", 3), ("a", 1), ("b", 2), ("a", 4)):
        sent = {"label": label, "report": report(created=f"2026-03-0{day}T10:00:00+03:00")}
        app.call("POST", f"agents/{name}/history", sent)
    assert [(each["label"], len(each["runs"])) for each in history(app, name)] == [
        ("c", 1),
        ("b", 1),
        ("a", 2),
    ]
    page = app.get(f"agents/{name}/history", limit=1, offset=1)
    assert (page["total"], [each["label"] for each in page["items"]]) == (3, ["b"])


def test_runs_made_here_stand_beside_published_ones_with_their_cost_and_its_rise(app, name, llm, turnproof):
    def metered(body):
        usage = {"prompt_tokens": len(str(body["messages"])), "completion_tokens": 5}
        message = {"role": "assistant", "content": echo(body)}
        return Raw({"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage})

    llm.handler = metered
    dialogs = [exchange(f"Hi {n}", f"You said: Hi {n}", f"d{n}") for n in range(4)]
    ids = app.call("POST", "dialogs", {"dialogs": dialogs})["ids"]
    reference = app.call("POST", "references", {"name": name, "dialogs": ids})["id"]
    for prompt in ("Be brief.", "Be thorough. " * 200):
        app.call(
            "PUT", f"agents/{name}", scripted_suite(llm.url, repeats=4, model="gpt-4o", instructions=prompt)
        )
        app.settled(name)
        app.replayed(app.call("POST", "replays", {"agent": name, "reference": reference})["id"])
    turnproof(*REPLAY)
    app.call("POST", f"agents/{name}/history", {"label": "CI", "report": report(created="2099-01-01T00:00Z")})

    published, costly, first = history(app, name)
    assert (published["label"], costly["version"], first["version"]) == ("CI", 2, 1)
    assert (published["runs"][0]["cost"], published["runs"][0]["tokens"]) == (None, 1100 * priced.TURNS)
    assert [run["source"] for run in costly["runs"]] == ["version", "replay"]
    for now, before in zip(costly["runs"], first["runs"], strict=True):
        assert (now["passed"], now["total"], now["median_latency_ms"] > 0) == (4, 4, True)
        rise = now["rises"]["cost"]
        assert (rise["before"], rise["now"], rise["clear"]) == (before["cost"], now["cost"], True)
    assert history(app, name, limit=1, offset=1) == [costly]


def test_by_the_teams_own_prices_a_rise_comes_from_the_runs_baseline(one_app, name, turnproof):
    common = "--prices", "prices.yaml", "--publish", page_of(one_app, name)
    turnproof(*REPLAY[:-1], "old", *common, "--label", "small")
    turnproof(*REPLAY, *common, "--label", "large", "--model", "large", "--baseline", "old")
    assert history(one_app, name)[0]["runs"][0]["rises"]["cost"] == report()["rises"]["cost"]


def test_turns_that_were_not_tested_have_not_passed(one_app, name, turnproof):
    with LLMServer(
        lambda body: error(400, "No") if "Question 3" in str(body) else priced.answer_to(body["messages"])
    ) as agent:
        code, _ = turnproof(*REPLAY, "--agent-endpoint", agent.url, "--publish", page_of(one_app, name))
    (run,) = history(one_app, name)[0]["runs"]
    assert (code, run["status"], run["total"] - run["passed"]) == (3, "incomplete", 1)


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.name)
def test_an_earlier_releases_reports_are_published(one_app, name, tmp_path, archive):
    with tarfile.open(archive) as packed:
        packed.extraction_filter = getattr(tarfile, "data_filter", None)
        packed.extractall(tmp_path / "kept")
    files = [*tmp_path.glob("kept/*/report.json"), *tmp_path.glob("kept/*/simulations.json")]
    for file in files:
        publish_run(file, page_of(one_app, name), label="old")
    assert {run["kind"] for run in history(one_app, name)[0]["runs"]} == {"replay", "simulations"}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format": 99}, "newer Turnproof"),
        ({"conclusion": "fine"}, "conclusion"),
        ({"overall": {}}, "num_turns"),
        ({"created": "yesterday"}, "yesterday"),
        ({"codes": [{"path": ["nowhere"], "code": "x", "params": {}}]}, "nowhere"),
    ],
)
def test_what_no_page_could_show_is_refused(one_app, name, turnproof, changes, cause):
    turnproof(*REPLAY)
    Path("out/report.json").write_text(json.dumps(report(**changes)))
    code, said = turnproof("publish", "out", page_of(one_app, name))
    assert (code, "HTTP 422" in said, cause in said) == (3, True, True)
    assert one_app.api.get(f"/api/agents/{name}").status_code == 404


def test_a_report_may_be_larger_than_other_bodies(one_app, name, turnproof):
    turnproof(*REPLAY)
    assert one_app.call("POST", f"agents/{name}/history", {"report": report(notes=["x" * 3_000_000])})["id"]


@pytest.mark.parametrize("token", ["read-only", "", "a-wrong-token", "two\nlines-of-it"])
def test_without_a_token_that_writes_the_gate_still_answers(one_app, name, turnproof, monkeypatch, token):
    if token == "read-only":
        token = one_app.call("POST", "tokens", {"name": "reader"})["token"]
    monkeypatch.setenv("TURNPROOF_TOKEN", token)
    code, said = turnproof(*REPLAY, "--publish", page_of(one_app, name))
    assert (code, "was not published" in said, bool(token) and token in said) == (0, True, False)
    assert one_app.api.get(f"/api/agents/{name}").status_code == 404


@pytest.mark.parametrize(
    "fault",
    [
        None,
        Fault.STALL,
        Fault.RESET,
        Fault.HTML_PAGE,
        Raw("<title>Sign in</title>", headers={"Content-Type": "text/html"}),
        Raw("", 307, {"Location": "/elsewhere"}),
        error(500, "No such token: the-token-for-tests"),
    ],
)
@pytest.mark.parametrize(("says", "code"), [("Answer", 0), ("Goodbye", 1)])
def test_a_server_that_is_down_changes_nothing(one_app, name, turnproof, monkeypatch, fault, says, code):
    Path("suite.yaml").write_text(priced.SUITE.replace("says: Answer", f"says: {says}"))
    with LLMServer(lambda body: fault) as server, monkeypatch.context() as patch:
        patch.setattr("turnproof.api.publishing.TIMEOUT", 0.5 if fault is Fault.STALL else 60)
        page = f"{server.url if fault else unused_url()}/#/agents/shop"
        ended, said = turnproof("simulate", "suite.yaml", "--out", "out", "--publish", page, "--label", "v2")
    assert (ended, "The run was not published" in said, server.count <= 1) == (code, True, True)
    assert f"turnproof publish out/simulations.json '{page}'" in said
    assert one_app.token not in said + "".join(path.read_text("utf-8") for path in Path("out").iterdir())
    assert turnproof("publish", "out/simulations.json", page_of(one_app, name))[0] == 0
    assert history(one_app, name)[0]["label"] == "v2"


@pytest.mark.parametrize("address", ["/#token=a-sign-in-token", "/#/agents/", "/#/replays/3", ""])
def test_an_address_of_no_agent_is_refused_before_anything_is_asked(llm, turnproof, address):
    code, said = turnproof(*REPLAY, "--agent-endpoint", llm.url, "--publish", llm.origin + address)
    assert (code, llm.count, "agent's page" in said, "a-sign-in-token" in said) == (2, 0, True, False)


def test_in_python_publishing_needs_a_folder(llm):
    with pytest.raises(InputError, match="`out` folder"):
        replay_log("gt.jsonl", llm.url, publish=f"{llm.origin}/#/agents/shop")


@pytest.mark.browser
def test_each_point_opens_its_report_in_the_readers_language(one_app, name, llm, turnproof, visit):
    one_app.call("PUT", f"agents/{name}", scripted_suite(llm.url))
    one_app.settled(name)
    label = HOSTILE[:50]
    Path("suite.yaml").write_text(priced.SUITE.replace("says: Answer", "says: Goodbye"))
    turnproof("simulate", "suite.yaml", "--publish", page_of(one_app, name), "--label", label)
    page = visit("agents", name, "simulations")
    follow(page, "History")
    page.get_by_role("link", name="Version 1 · Simulations · 100%").click()
    expect(page.get_by_role("heading", name="Version 1")).to_be_visible()
    page.go_back()
    page.get_by_role("link", name=f"{label} · Simulations · suite.yaml · 0% · Failed").click()
    expect(page.get_by_role("heading", name=label)).to_be_visible()
    expect(page.locator("main")).to_contain_text("Answer 2")
    press(page, "RU")
    expect(page.locator("main")).to_contain_text("Агент не сказал «Goodbye»")
    assert page.evaluate("window.hacked") is None
    press(page, "Удалить этот прогон")
    press(page, "Удалить")
    expect(page.locator(".release b")).to_have_text(["Версия 1"])
