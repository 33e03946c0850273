import sys

import pytest

from tests.support.llm_server import LLMServer, unused_url
from tests.support.mcp_server import mcp_shop
from tests.support.simulations import SCRIPT, SHOP, play, recorded, suite, user
from turnproof import draft_simulations, exit_code, judge_dialogs, record, replay_log, simulate_suite
from turnproof.dialog import ToolCall
from turnproof.errors import InputError, TurnproofError
from turnproof.simulate.tools.answering import tool_runner
from turnproof.simulate.tools.handlers import ToolUnavailable
from turnproof.simulate.tools.mcp import with_mcp_tools
from turnproof.suite import dump_suite, parse_suite, privileges
from turnproof.suite.base import spelled
from turnproof.wire.building import dialog_field


@pytest.fixture(scope="module")
def _server():
    with mcp_shop() as server:
        yield server


@pytest.fixture
def server(_server):
    _server.calls.clear()
    return _server


def shop(mcp, *tools, **simulation):
    return suite({"script": SCRIPT, **simulation}, agent=SHOP | {"tools": [{"mcp": mcp}, *tools]})


def test_definitions_and_effects_come_from_the_server_unless_the_suite_gives_them(server):
    tools = with_mcp_tools(shop(server.url)).agent.tool_definitions()
    assert {tool.name: tool.effect for tool in tools} == {
        "order_status": "read",
        "cancel_order": "write",
        "wait": None,
    }
    assert (tools[1].description, tools[1].parameters["required"]) == ("Отменить заказ", ["order_id"])
    own = with_mcp_tools(
        shop(server.url, {"name": "order_status", "effect": "none"})
    ).agent.tool_definitions()
    assert (own[0].effect, own[0].description, len(own)) == ("none", "Узнать статус заказа", 3)


def test_the_server_answers_in_a_simulation(server, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "secret-key")
    run, dialog = play(shop({"endpoint": server.url, "api_key_env": "SHOP_KEY"}), tmp_path)
    assert run["outcome"] == "passed"
    name, headers = server.calls[-1]
    assert (name, headers["Authorization"], headers["X-Turnproof-Test"]) == (
        "cancel_order",
        "Bearer secret-key",
        "1",
    )
    assert headers["X-Turnproof-Conversation"] == dialog_field(dialog, "conversation")


def test_a_call_that_the_server_refuses_fails(server, tmp_path):
    run, dialog = play(
        shop(server.url, script=[SCRIPT[0], "5820", "Да"], checks=[{"called": "cancel_order"}]), tmp_path
    )
    assert run["outcome"] == "failed"
    assert "no such order" in next(
        message.error for message in dialog.messages if message.name == "cancel_order"
    )


def test_a_mock_takes_the_servers_place(server, tmp_path):
    assert (
        play(shop(server.url, mocks={"cancel_order": {"error": "down"}}), tmp_path)[0]["outcome"] == "failed"
    )
    assert play(shop(server.url, {"name": "cancel_order", "mock": "ok"}), tmp_path)[0]["outcome"] == "passed"
    assert {name for name, _ in server.calls} == {"order_status"}


@pytest.mark.parametrize(
    "misspelt", [{"mocks": {"cancel_ordr": {"mock": 1}}}, {"checks": [{"not_called": "cancel_ordr"}]}]
)
def test_names_are_held_against_the_servers_list(server, misspelt):
    the_suite = shop(server.url, **misspelt)
    with pytest.raises(InputError, match="did you mean 'cancel_order'"):
        simulate_suite(the_suite)


def test_a_replay_and_a_recording_never_call_the_server(server, tmp_path):
    path, reference = tmp_path / "suite.yaml", tmp_path / "gt.jsonl"
    path.write_text(dump_suite(shop(server.url)), "utf-8")
    simulate_suite(path, save_reference=reference)
    server.calls.clear()
    assert exit_code(replay_log(reference, agent=path)) == 0
    with LLMServer(lambda body: "Да") as model:
        record(
            [recorded([user("Привет")])],
            tmp_path / "a.jsonl",
            agent=path,
            agent_endpoint=model.url,
            samples=1,
        )
    assert len(model.requests[0]["tools"]) == 3
    with pytest.raises(TurnproofError, match="in simulations only"):
        record(reference, tmp_path / "again.jsonl", agent=path)
    assert server.calls == []


def test_drafts_cover_the_servers_tools(server):
    drafted = draft_simulations(shop(server.url)).simulations
    assert [(each.name, each.mocks) for each in drafted] == [("order_status", {}), ("wait", {})]


def test_judging_needs_no_server(server, tmp_path):
    play(shop(server.url), tmp_path)
    assert judge_dialogs(shop(unused_url()), tmp_path / "dialogs.jsonl")["status"] == "passed"


def test_a_server_that_is_down_or_is_none_is_named(server):
    for url in (unused_url(), server.url + "/elsewhere"):
        shown = url.replace("elsewhere", r"\*\*\*")  # an unusual word may be a secret
        with pytest.raises(ToolUnavailable, match=f"The MCP server {shown} failed: .") as failure:
            simulate_suite(shop(url))
        assert "TaskGroup" not in str(failure.value)


async def test_a_slow_server_is_no_fault_of_the_agents(server):
    the_suite = suite(
        agent={
            "tools": [
                {"name": "cancel_order"},
                {"name": "wait", "mcp": {"endpoint": server.url, "timeout": 0.5}},
            ]
        }
    )
    with pytest.raises(ToolUnavailable, match=r"no answer in 0\.5 s"):
        await tool_runner(the_suite.agent, the_suite.simulations[0])(ToolCall("c", "wait", "{}"))


def test_two_servers_cannot_share_a_tools_name(server):
    with pytest.raises(InputError, match="Two MCP servers"):
        with_mcp_tools(shop(server.url, {"mcp": server.url}))


def test_without_the_sdk_the_extra_is_named(server, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    with pytest.raises(InputError, match=r"turnproof\[mcp\]"):
        with_mcp_tools(shop(server.url))


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("{mcp: 'python:shop:tools'}", "an http"),
        ("{mcp: shop}", "an http"),
        ("{mcp: 'http://127.0.0.1/mcp', effect: read}", "stands alone"),
        ("{effect: read}", "name: is required"),
    ],
)
def test_a_wrong_entry_is_refused(entry, cause):
    with pytest.raises(InputError, match=cause):
        parse_suite(f"agent: {{tools: [{entry}]}}")


def test_a_server_needs_the_privileges_of_a_handler():
    target = {"endpoint": unused_url(), "api_key_env": "KEY", "headers": {"X-Shop": "${SHOP}"}}
    assert [(need.name, spelled(need.place)) for need in privileges(shop(target))] == [
        ("KEY", "agent.tools[0].mcp.api_key_env"),
        ("SHOP", "agent.tools[0].mcp.headers.X-Shop"),
    ]
