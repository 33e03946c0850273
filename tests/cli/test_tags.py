"""Tags, `--only` and `--tag` in every place that runs dialogs or simulations."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import browser, open_page  # noqa: F401
from tests.support.llm_server import LLMServer
from tests.support.replays import SHOP, WORSE, exchange, rows, shop_agent, write_rows
from tests.support.starter import shell
from turnproof import compare_logs, draft_simulations, import_logs, load_dialogs, replay_log
from turnproof.errors import InputError
from turnproof.suite import dump_suite, suite_from_json

HOME = str(Path.home())
DIALOGS = {**SHOP, "plain": SHOP["en"][:1]}
TAGS = {"ru": ["доставка", "<b>shop</b>"], "en": ["returns", "<b>shop</b>"]}
SIMULATIONS = [
    {"name": name, "goal": "Say hello", "script": ["hello"], "checks": [{"says": wanted}], "tags": tags}
    for name, wanted, tags in [
        ("greets", "hello", ["returns"]),
        ("parts", "bye", ["late"]),
        ("asks", "why", []),
    ]
]


def write_tagged(path, changes=None):
    lines = rows(
        {name: [(q, (changes or {}).get(q, a)) for q, a in turns] for name, turns in DIALOGS.items()}
    )
    for name, tags in TAGS.items():
        next(line for line in lines if line["dialog_id"] == name)["dialog_metadata"] = {"tags": tags}
    return write_rows(path, lines)


@pytest.fixture
def gt(tmp_path):
    return write_tagged(tmp_path / "gt.jsonl")


@pytest.fixture
def suite(tmp_path):
    (tmp_path / "shop.suite.json").write_text(json.dumps({"simulations": SIMULATIONS}))
    return tmp_path / "shop.suite.json"


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"dialog_id": 1, "tags": ["vip", 2024], "messages": exchange("Hi", "Hello")}),
        json.dumps({"tags": "vip, 2024", "messages": exchange("Hi", "Hello")}),
        "\n".join(
            json.dumps({"dialog_id": 1, "tags": ["vip", "2024"], **m}) for m in exchange("Hi", "Hello")
        ),
        'question,answer,tags\nHi,Hello,"vip; 2024"',
        'question,answer,Tags\nHi,Hello,"[""vip"", ""2024""]"',
        'Вопрос,Ответ,Теги\nHi,Hello,"vip,2024"',
    ],
)
def test_tags_are_read_in_each_shape_and_written_again(tmp_path, text):
    (tmp_path / "log").write_text(text, encoding="utf-8")
    import_logs(tmp_path / "log", out=tmp_path / "gt.jsonl")
    assert [dialog.tags for dialog in load_dialogs(tmp_path / "gt.jsonl")] == [("vip", "2024")]


@pytest.mark.parametrize(
    ("flags", "code", "dialogs"),
    [
        ("--tag returns", 0, ["en"]),
        ("--tag returns --tag доставка", 1, ["ru", "en"]),
        ("--only plain --only en", 0, ["en", "plain"]),
        ("--only ru --tag returns", 1, ["ru", "en"]),
    ],
)
def test_replay_and_compare_run_what_is_selected(turnproof, gt, tmp_path, flags, code, dialogs):
    new = write_tagged(tmp_path / "new.jsonl", WORSE)
    with LLMServer(shop_agent(WORSE)) as server:
        for command in (["replay", "--gt", gt, "--agent-endpoint", server.url], ["compare", gt, new]):
            assert turnproof(*command, *flags.split(), "--confirm", 0, "--out", "out")[0] == code
            report = json.loads(Path("out/report.json").read_bytes())
            assert [dialog["dialog_id"] for dialog in report["dialogs"]] == dialogs
            assert f"Selected with --only or --tag: {len(dialogs)} of 3." in report["notes"]
            assert not any("no reference" in note for note in report["notes"])
    assert server.count == sum(len(DIALOGS[name]) for name in dialogs)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--tag return", "Nothing has the tag 'return'. There are: returns, "),
        ("--tag returns --tag nope", "Nothing has the tag 'nope'"),
        ("--tag returns --only nope", "There is no"),
        ("--only=", "There is no"),
    ],
)
def test_a_name_or_tag_that_matches_nothing_is_exit_2(turnproof, gt, suite, flags, message):
    with LLMServer() as server:
        agent = "--agent-endpoint", server.url
        for command in (["replay", "--gt", gt, *agent], ["compare", gt, gt], ["simulate", suite, *agent]):
            code, output = turnproof(*command, *flags.split())
            assert (code, message in output) == (2, True)
    assert server.count == 0


def test_a_part_against_a_full_baseline_counts_only_its_own_turns(gt, tmp_path):
    shorter = {"Can I return the kettle?": "You can return it within 3 days."}

    def replay(changes, **options):
        with LLMServer(shop_agent(changes)) as server:
            return replay_log(gt, server.url, **options)

    replay(WORSE, out=tmp_path / "base")
    runs = [replay(WORSE | shorter, baseline=tmp_path / "base", only=name) for name in ("ru", "en")]
    counts = ("compared_turns", "still_degraded_turns", "newly_degraded_turns", "improved_turns")
    assert [[run["baseline"][name] for name in counts] for run in runs] == [[2, 1, 0, 0], [2, 0, 1, 0]]
    assert [run["conclusion"] for run in runs] == ["unchanged", "regression"]
    assert runs[0]["tags"][0]["outcomes"] == {"identical": 1, "still_degraded": 1}


def test_a_part_is_offered_the_tools_of_the_whole_log(tmp_path):
    chats = {"a": exchange("Hi", "You said: Hi"), "b": exchange("Cancel", "Done", ("cancel_order", {}))}
    log = write_rows(tmp_path / "gt.jsonl", [{"dialog_id": n, "messages": m} for n, m in chats.items()])
    with LLMServer() as server:
        replay_log(log, server.url, only="a")
    assert [tool["function"]["name"] for tool in server.requests[0]["tools"]] == ["cancel_order"]


def test_only_a_selected_dialog_s_system_prompt_needs_a_choice(tmp_path):
    plain = exchange("Hi", "You said: Hi")
    chats = {"a": plain, "b": [{"role": "system", "content": "Be brief."}, *plain]}
    log = write_rows(tmp_path / "gt.jsonl", [{"dialog_id": n, "messages": m} for n, m in chats.items()])
    with LLMServer() as server:
        replay_log(log, server.url, only="a")
        with pytest.raises(InputError, match="Dialog b has a system prompt"):
            replay_log(log, server.url, only="b")
    assert len(server.requests) == 1


def test_every_report_of_a_replay_breaks_results_down_by_tag(turnproof, gt):
    with LLMServer(shop_agent(WORSE)) as server:
        _, output = turnproof("replay", "--gt", gt, "--agent-endpoint", server.url, "--out", "out")
    assert json.loads(Path("out/report.json").read_bytes())["tags"] == [
        {"tag": "доставка", "total": 1, "failed": 1, "outcomes": {"identical": 1, "degraded": 1}},
        {"tag": "<b>shop</b>", "total": 2, "failed": 1, "outcomes": {"identical": 3, "degraded": 1}},
        {"tag": "returns", "total": 1, "failed": 0, "outcomes": {"identical": 2}},
        {"tag": None, "total": 1, "failed": 0, "outcomes": {"identical": 1}},
    ]
    assert "  доставка     1 of 1            1 identical, 1 degraded" in output
    assert "| &lt;b&gt;shop&lt;/b&gt; | 1 of 2 | 3 identical, 1 degraded |" in Path(
        "out/summary.md"
    ).read_text("utf-8")
    assert load_dialogs("out/test_dialogs.jsonl")[0].tags == tuple(TAGS["ru"])


def test_simulations_are_selected_and_reported_by_tag_and_pass_their_tags_on(turnproof, suite):
    with LLMServer() as server:
        run = "simulate", suite, "--agent-endpoint", server.url, "--out", "out"
        assert turnproof(*run, "--tag", "returns", "--save-reference", "gt.jsonl")[0] == 0
        assert server.count == 1
        code, output = turnproof(*run)
    assert code == 1
    results = json.loads(Path("out/simulations.json").read_bytes())
    assert [(each["tag"], each["failed"]) for each in results["tags"]] == [
        ("late", 1),
        (None, 1),
        ("returns", 0),
    ]
    assert "  late      1 of 1              1 failed" in output
    assert "| returns | 0 of 1 | 1 passed |" in Path("out/summary.md").read_text("utf-8")
    empty = suite_from_json({})
    drafted = draft_simulations(empty, dialogs="gt.jsonl").simulations
    assert "tags:\n      - returns" in dump_suite(empty.model_copy(update={"simulations": drafted}))


@pytest.mark.browser
def test_the_pages_show_results_by_tag_and_find_a_tags_dialogs(gt, suite, tmp_path, open_page):  # noqa: F811
    compare_logs(gt, write_tagged(tmp_path / "new.jsonl", WORSE), out=tmp_path / "replay")
    with LLMServer() as server:
        shell(f"turnproof simulate {suite.name} --agent-endpoint {server.url} --out simulate", tmp_path)
    for folder, first_row, name in (("replay", "доставка", "en"), ("simulate", "late", "greets")):
        page = open_page((tmp_path / folder / "report.html").as_uri())
        row = page.locator(".card", has_text="By tag").locator("tbody tr").first
        expect(row.locator("td")).to_contain_text([first_row, "1 of 1"])
        page.get_by_role("searchbox").fill("#returns")
        expect(page.locator("details.card > summary .dialog-id")).to_have_text([name])


@pytest.fixture
def run_pytest(pytester, monkeypatch):
    write_tagged(pytester.path / "shop.dialogs.jsonl")
    pytester.makefile(".suite.json", shop=json.dumps({"simulations": SIMULATIONS}))
    pytester.makepyfile(
        test_own="""
        import pytest, turnproof

        @pytest.mark.parametrize("dialog", turnproof.load_dialogs("shop.dialogs.jsonl"))
        def test_dialog(dialog):
            turnproof.assert_no_regression(dialog)

        def test_other(): ...
        """
    )
    monkeypatch.setenv("HOME", HOME)  # pytester moves it, and the models are there

    def run(flags):
        with LLMServer(shop_agent({"hello": "hello"})) as server:
            return pytester.runpytest_subprocess(
                "-p", "no:schemathesis", "--agent-endpoint", server.url, *flags.split()
            )

    return run


@pytest.mark.parametrize(
    ("flags", "passed"),
    [
        ("--tag returns", 3),
        ("--only plain --only greets", 3),
        ("--turnproof tag=returns --turnproof only=ru", 5),
    ],
)
def test_pytest_selects_dialogs_and_simulations(run_pytest, flags, passed):
    run_pytest(flags).assert_outcomes(passed=passed, deselected=10 - passed)


@pytest.mark.parametrize("flags", ["--tag returns --tag nope", "--only nope", "--tag nope -n 1"])
def test_pytest_fails_on_a_selection_that_matches_nothing(run_pytest, flags):
    result = run_pytest(flags)
    assert result.ret in (pytest.ExitCode.INTERRUPTED, pytest.ExitCode.TESTS_FAILED)
    assert "'nope'" in result.stdout.str()
    result.assert_outcomes(errors=1)


def test_pytest_leaves_a_projects_own_flag_to_it(run_pytest, pytester):
    pytester.makeconftest("def pytest_addoption(parser): parser.addoption('--tag')")
    run_pytest("--tag theirs --turnproof tag=returns").assert_outcomes(passed=3, deselected=7)
