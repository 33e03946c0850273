"""Opt-in: vendors' own servers, with a scripted model behind them. Run with `pytest -m real_server`."""

import json
import re
from contextlib import ExitStack

import pytest

from tests.real_servers.servers import SERVERS, install, running
from tests.support.agent_calls import ask, client_for, converse, question
from tests.support.app import running_server, scripted_suite
from tests.support.llm_server import LLMServer, Raw, error, events, in_order, tool_call
from turnproof.dialog import Message, Tool, ToolCall, calls_with_results
from turnproof.logs import parse_log

pytestmark = pytest.mark.real_server

ANSWER = "Заказ придёт в пятницу."
LITELLM = {"model": "shop", "headers": {"Authorization": "Bearer sk-only-for-this-test"}}
#: The server, the endpoint and the settings of each way to reach an agent.
AGENTS = {
    "langserve": ("langserve", "langserve:{}/message", {}),
    "langserve-text": ("langserve", "langserve:{}/text", {}),
    "langserve-stream": ("langserve", "langserve:{}/message/stream", {}),
    "langserve-text-stream": ("langserve", "langserve:{}/text/stream", {}),
    "langgraph": ("langgraph", "langgraph:{}", {}),
    "langgraph-stream": ("langgraph", "{}/runs/stream", {}),
    "langgraph-thread": ("langgraph", "{}/threads/{{{{ thread_id }}}}/runs/wait", {"keeps_history": True}),
    "ag-ui-langgraph": ("ag-ui-langgraph", "ag-ui:{}", {}),
    "ag-ui-pydantic-ai": ("pydantic-ai", "ag-ui:{}/ag-ui", {}),
    "vercel-pydantic-ai": ("pydantic-ai", "vercel:{}/vercel", {}),
    "vercel-6": ("vercel-6", "vercel:{}/api/chat", {}),
    "vercel-4": ("vercel-4", "vercel-4:{}/api/chat", {}),
    "adk": ("adk", "a2a:{}", {}),
    "litellm": ("litellm", "{}/v1", LITELLM),
    "litellm-stream": ("litellm", "{}/v1", {**LITELLM, "stream": True}),
    "litellm-anthropic": ("litellm", "{}/v1/messages", LITELLM),
    "litellm-anthropic-stream": ("litellm", "{}/v1/messages", {**LITELLM, "stream": True}),
    "litellm-responses": ("litellm", "{}/v1/responses", LITELLM),
    "litellm-responses-stream": ("litellm", "{}/v1/responses", {**LITELLM, "stream": True}),
}
WITH_TOOLS = [name for name in AGENTS if not name.startswith("langserve")]


def scripted(body):
    if not body:
        return Raw({"data": []})  # LiteLLM asks for the list of models
    last = body["messages"][-1]
    said = json.dumps(last["content"]) if last["role"] == "user" else ""
    if "fail" in said:
        half = {"choices": [{"index": 0, "delta": {"role": "assistant", "content": "Заказ"}}]}
        return (
            events(half, {"error": {"message": "It broke"}}) if body.get("stream") else error(400, "It broke")
        )
    if "filter" in said:
        return {"content": "Заказ", "finish_reason": "content_filter"}
    if "order" in said and body.get("tools"):
        return tool_call("order_status", {"order_id": "4471"}, content="Смотрю.") | {
            "reasoning_content": "Look"
        }
    return {"content": ANSWER, "reasoning_content": "Now I know"}


@pytest.fixture(scope="module")
def model():
    with LLMServer(scripted) as server:
        yield server


@pytest.fixture(scope="module")
def settings_of(request, model):
    """Starts each server at its first use. Its proxy is ours, to show that it asks for nothing outside."""
    addresses = {}
    with LLMServer(in_order(Raw("", 403))) as proxy, ExitStack() as started:

        def settings_of(agent):
            model.seen.clear()
            name, endpoint, settings = AGENTS[agent]
            if name not in addresses:
                folder = request.config.cache.mkdir(name)
                install(SERVERS[name], folder)
                addresses[name] = started.enter_context(
                    running(SERVERS[name], folder, model.url, proxy.origin)
                )
            return {"endpoint": endpoint.format(addresses[name]), "retries": 0, "timeout": 120, **settings}

        yield settings_of
    assert not proxy.seen


def heard(model):
    """The roles in the model's last request, and all of that request as text."""
    messages = model.requests[-1]["messages"]
    return [m["role"] for m in messages if m["role"] != "system"], json.dumps(messages, ensure_ascii=False)


@pytest.mark.parametrize("agent", AGENTS)
async def test_a_dialog(agent, settings_of, model):
    async with client_for(**settings_of(agent)) as client:
        assert await converse(client, ["Привет", "Когда?"], f"dialog-{agent}") == [ANSWER, ANSWER]
    roles, text = heard(model)
    assert roles == ["user", "assistant", "user"]
    assert all(words in text for words in ("Привет", ANSWER, "Когда?"))


@pytest.mark.parametrize("agent", WITH_TOOLS)
async def test_a_turn_with_a_tool(agent, settings_of):
    request = question("Where is my order?", f"tool-{agent}", tools=[Tool("order_status")])
    reply = await ask(request=request, **settings_of(agent))
    assert (reply.error, reply.text) == (None, ANSWER)
    ((call, result),) = calls_with_results(reply.messages)
    assert (call.name, json.loads(call.arguments)) == ("order_status", {"order_id": "4471"})
    assert ("sunny" if "litellm" in agent else "in transit") in result.content


@pytest.mark.parametrize("agent", [name for name in AGENTS if name not in ("adk", "langgraph-thread")])
async def test_a_recorded_history_with_a_call(agent, settings_of, model):
    history = [
        Message("user", "Where is it?"),
        Message("assistant", tool_calls=(ToolCall("call_7", "order_status", '{"order_id": "7"}'),)),
        Message("tool", "packing", tool_call_id="call_7"),
        Message("assistant", "It is being packed."),
        Message("user", "When?"),
    ]
    reply = await ask(request=question(history, tools=[Tool("order_status")]), **settings_of(agent))
    assert (reply.error, [message.content for message in reply.messages]) == (None, [ANSWER])
    roles, text = heard(model)
    assert roles == [message.role for message in history]
    assert all(words in text for words in ("call_7", "packing"))


@pytest.mark.parametrize("agent", AGENTS)
async def test_a_model_that_fails_gives_no_answer(agent, settings_of, model):
    reply = await ask(request=question("fail", f"fail-{agent}"), **settings_of(agent))
    assert "fail" in heard(model)[1]
    assert reply.error
    assert not reply.messages


# AG-UI and a chain that ends in a text do not pass on why the model stopped.
@pytest.mark.parametrize("agent", [name for name in AGENTS if "ag-ui" not in name and "text" not in name])
async def test_a_filtered_answer_is_no_answer(agent, settings_of, model):
    reply = await ask(request=question("filter", f"filter-{agent}"), **settings_of(agent))
    assert "filter" in heard(model)[1]
    assert re.search("content filter|refusal|SAFETY", reply.error)
    assert not reply.messages


async def test_a_chain_with_an_input_of_its_own(settings_of):
    settings = settings_of("langserve")
    settings["endpoint"] = settings["endpoint"].replace("/message", "/question")
    reply = await ask(**settings, options={"body": {"input": {"question": "{{ message }}"}}})
    assert reply.text == ANSWER


@pytest.mark.parametrize("agent", ["langserve", "langgraph", "ag-ui-langgraph", "vercel-6", "adk"])
def test_record_and_replay_from_the_command_line(agent, settings_of, turnproof, tmp_path):
    rows = [{"dialog_id": "d", "role": "user", "content": text} for text in ("Where is my order?", "When?")]
    rows.insert(1, {"dialog_id": "d", "role": "assistant", "content": "?"})
    rows.append(rows[1])
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, rows)))
    target = "--agent-endpoint", settings_of(agent)["endpoint"]
    assert turnproof("record", "log.jsonl", "-o", "reference.jsonl", *target)[0] == 0
    (dialog,) = parse_log((tmp_path / "reference.jsonl").read_bytes(), "reference").dialogs
    assert [turn.answer for turn in dialog.turns] == [ANSWER, ANSWER]
    assert turnproof("replay", "--gt", "reference.jsonl", *target)[0] == 0


def test_a_suite_in_the_web_app(settings_of, tmp_path):
    endpoint = settings_of("ag-ui-pydantic-ai")["endpoint"].removeprefix("ag-ui:")
    suite = scripted_suite(
        endpoint, protocol="ag-ui", script=["Where is my order?"], says="пятницу", tools_visible=True
    )
    suite["simulations"][0]["checks"].append({"called": "order_status"})
    with running_server(tmp_path) as app:
        app.call("PUT", "agents/shop", suite)
        assert app.settled("shop")["status"] == "passed"
