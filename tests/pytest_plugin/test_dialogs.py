"""The plugin, by running pytest on generated projects."""

from pathlib import Path

import pytest

from tests.support.llm_server import LLMServer, error
from tests.support.replays import WORSE, shop_agent, write_log

HOME = str(Path.home())
TEST = """
import pytest
from turnproof import compare_turns, extract_expected, load_dialogs, replay_dialog

@pytest.mark.parametrize("dialog", load_dialogs("shop.dialogs.jsonl"))
def test_dialog(dialog{fixture}):
    metrics = compare_turns(extract_expected(dialog), replay_dialog(dialog))
    assert metrics["degraded_turns"] == 0
"""


@pytest.fixture
def run(pytester, monkeypatch):
    write_log(pytester.path / "shop.dialogs.jsonl")

    def run(server, *arguments):
        monkeypatch.setenv("HOME", HOME)  # pytester moves it, and the models are there
        return pytester.runpytest_subprocess(
            "-p", "no:schemathesis", "--agent-endpoint", server.url, *arguments
        )

    return run


@pytest.mark.parametrize("workers", ["0", "2"])
def test_a_log_is_a_test_for_each_dialog_with_a_readable_failure(run, workers):
    with LLMServer(shop_agent(WORSE)) as server:
        result = run(server, "-n", workers, "--turnproof", "confirm=1")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["Turn 2, degraded: *300*900*", "FAILED shop.dialogs.jsonl::ru*"])
    assert server.count == 5


@pytest.mark.parametrize(("fixture", "at_once"), [("", 4), (", agent_endpoint", 4), (", tmp_path", 2)])
def test_dialogs_are_replayed_together_unless_a_test_has_its_own_set_up(run, pytester, fixture, at_once):
    pytester.makepyfile(test_shop=TEST.format(fixture=fixture))
    with LLMServer(shop_agent(), latency=0.3) as server:
        result = run(server, "-v", "test_shop.py")
    result.stdout.fnmatch_lines(["*test_dialog[[]ru[]] PASSED*", "*test_dialog[[]en[]] PASSED*"])
    assert (server.count, server.most_in_flight) == (4, at_once)


def test_only_the_selected_dialogs_are_asked_and_each_test_asks_for_itself(run, pytester):
    pytester.makepyfile(test_shop=TEST.format(fixture=""))
    with LLMServer(shop_agent()) as server:
        run(server, "-k", "ru").assert_outcomes(passed=2, deselected=2)
    assert server.count == 4


def test_a_broken_log_fails_collection_with_its_line(run, pytester):
    with (pytester.path / "shop.dialogs.jsonl").open("a") as file:
        file.write("{oops\n")
    with LLMServer() as server:
        result = run(server)
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*shop.dialogs.jsonl, line 9*"])


def test_an_unused_plugin_loads_none_of_the_core(pytester):
    pytester.makepyfile("import sys\ndef test_it():\n    assert 'turnproof.dialog' not in sys.modules")
    pytester.runpytest_subprocess("-p", "no:schemathesis").assert_outcomes(passed=1)


def test_a_sessions_options_may_be_the_logs_or_the_simulations_but_not_misspelt(run, pytester):
    log = pytester.path / "shop.dialogs.jsonl"
    log.write_text(log.read_text("utf-8").replace('"user"', '"Гостья"'), "utf-8")
    options = ["--turnproof", "roles=Гостья=user", "--turnproof"]
    with LLMServer(shop_agent()) as server:
        run(server, *options, "repeats=2").assert_outcomes(passed=2)
        run(server, *options, "repaets=2").stdout.fnmatch_lines(["*repaets: there is no such option*"])


@pytest.mark.parametrize("workers", ["0", "2"])
def test_a_failed_assertion_on_metrics_shows_the_words_that_changed(run, pytester, workers):
    pytester.makepyfile(test_shop=TEST.format(fixture="") + "\ndef test_unrelated():\n    assert False")
    with LLMServer(shop_agent(WORSE)) as server:
        result = run(server, "-n", workers, "test_shop.py")
    result.assert_outcomes(passed=1, failed=2)
    assert result.stdout.str().count("[-300-] {+900+}") == 1


def test_a_wrong_key_fails_with_its_message_and_no_traceback(run, pytester):
    pytester.makepyfile(test_shop=TEST.format(fixture=""))
    with LLMServer(lambda _: error(401, "Wrong key")) as server:
        result = run(server, "test_shop.py")
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(["*Check the key*"])
    result.stdout.no_fnmatch_line("*run_blocking*")
