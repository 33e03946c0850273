import json

import pytest

from tests.support.llm_server import Fault, LLMServer, Raw, unused_url
from tests.support.simulations import CANCEL_TOOL, SCRIPT, SHOP, play, said, suite
from turnproof.dialog import ToolCall
from turnproof.errors import InputError
from turnproof.simulate.tools.answering import tool_runner
from turnproof.simulate.tools.handlers import ToolUnavailable
from turnproof.suite import suite_from_json


def runner(environ=None, **tool):
    definition = suite_from_json({"agent": {"tools": [{"name": "t", **tool}]}}).agent
    answer = tool_runner(definition, environ=environ or {})

    async def ask(arguments="{}", name="t"):
        result = await answer(ToolCall("c", name, arguments))
        return f"failed: {result.error}" if result.error else result.content

    return ask


@pytest.mark.parametrize(
    "value", [{"cases": [{"when": {}}]}, {"sequence": [1]}, {"error": None}, False, 0, []]
)
async def test_a_fixed_value_is_returned_whatever_keys_it_has(value):
    assert json.loads(await runner(mock=value)()) == value


async def test_the_first_case_that_fits_answers():
    cases = [{"when": {"id": 1}, "mock": "один"}, {"when": {"id": "2"}, "error": "gone"}]
    ask = runner(cases=cases)
    assert [await ask(f'{{"id": {n}, "x": 0}}') for n in (1, '"1"', 2)] == ["один", "один", "failed: gone"]
    assert await ask('{"id": true}') == "failed: nothing found for these arguments"
    assert await runner(cases=cases, mock="other")('{"id": 3}') == "other"


async def test_a_sequence_repeats_its_last_value():
    ask = runner(sequence=["a", "b"])
    assert [await ask() for _ in range(3)] == ["a", "b", "b"]


async def test_a_wrong_call_fails_as_it_would_with_a_real_tool():
    ask = runner(mock="done", parameters=CANCEL_TOOL["parameters"])
    assert "not a JSON object" in await ask('{"order_id": ')
    assert "'order_id' is a required property" in await ask("{}")
    assert await ask(name="other") == "failed: there is no tool other"


def test_each_conversation_has_its_own_state_and_a_simulation_its_own_mocks(tmp_path):
    mocks = {"cancel_order": {"sequence": [{"status": "cancelled"}, {"error": "already cancelled"}]}}
    broken = {"name": "down", "script": SCRIPT, "mocks": {"cancel_order": {"error": "down"}}}
    play(suite({"script": SCRIPT, "mocks": mocks, "repeats": 3}, broken), tmp_path)
    results = json.loads((tmp_path / "simulations.json").read_text("utf-8"))
    assert [(each["passed"], each["failed"]) for each in results["simulations"]] == [(3, 0), (0, 1)]


def test_a_simulation_overrides_arguments(tmp_path):
    agent = SHOP | {"instructions": "Магазин «{{shop}}».", "arguments": {"shop": "Ромашка"}}
    _, dialog = play(suite({"script": SCRIPT, "arguments": {"shop": "Лютик"}}, agent=agent), tmp_path)
    assert said(dialog, "system") == ["Магазин «Лютик»."]


def test_a_tool_without_a_mock_is_an_error_and_not_the_agents_failure(tmp_path):
    run, _ = play(suite({"script": SCRIPT}, agent=SHOP | {"tools": [{"name": "cancel_order"}]}), tmp_path)
    assert (run["outcome"], run["reason"]) == (
        "error",
        "The agent called cancel_order, which has no mock in the suite.",
    )


async def test_an_http_handler_gets_the_arguments_its_key_and_the_test_mark():
    with LLMServer(lambda body: Raw({"got": body})) as server:
        ask = runner({"KEY": "secret-key"}, handler={"endpoint": server.url, "api_key_env": "KEY"})
        assert json.loads(await ask('{"id": "я"}')) == {"got": {"id": "я"}}
    assert server.seen[0].headers["Authorization"] == "Bearer secret-key"
    assert server.seen[0].headers["X-Turnproof-Test"] == "1"


async def test_a_handler_that_refuses_fails_the_call_and_one_that_is_down_fails_the_run():
    with LLMServer(lambda body: Raw({"error": "no such order"}, 404)) as server:
        ask = runner(handler={"endpoint": server.url, "timeout": 5})
        assert "no such order" in await ask()
        server.handler = lambda body: Fault.SERVER_ERROR
        with pytest.raises(ToolUnavailable):
            await ask()
        assert server.count == 2  # never resent
        server.handler = lambda body: Fault.STALL
        with pytest.raises(ToolUnavailable):
            await runner(handler={"endpoint": server.url, "timeout": 0.1})()
    with pytest.raises(ToolUnavailable):
        await runner(handler=unused_url())()


async def test_a_python_handler_may_be_sync_or_async(tmp_path, monkeypatch):
    (tmp_path / "shop_tools.py").write_text(
        "def half(n): return {'half': 2 // n}\nasync def hi(): return 'hi'"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert await runner(handler="python:shop_tools:half")('{"n": 1}') == '{"half": 2}'
    assert "failed: ZeroDivisionError" in await runner(handler="python:shop_tools:half")('{"n": 0}')
    assert await runner(handler="python:shop_tools:hi")() == "hi"


async def test_a_handler_without_a_signature_is_refused():
    with pytest.raises(InputError, match=r"parameters of .*dict.* cannot be read"):
        await runner(handler="python:builtins:dict")()
