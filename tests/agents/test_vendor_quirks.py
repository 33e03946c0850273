"""Where a vendor departs from the protocol that it speaks. Each stand-in follows the vendor's own account."""

import asyncio
import json
import re
import ssl

import pytest
import trustme
from cryptography.hazmat.primitives import serialization

from tests.support.agent_calls import WEATHER, ask, client_for, question, sunny
from tests.support.llm_server import LLMServer, Raw, error, events, in_order, tool_call
from turnproof.agents import connect, take_turn
from turnproof.connection import Connection
from turnproof.dialog import Message, ToolCall, calls_with_results
from turnproof.errors import InputError, ServiceError
from turnproof.logs import parse_log

both_ways = pytest.mark.parametrize("stream", [False, True])
KEYED = {"api_key_env": "KEY", "environ": {"KEY": "secret-key"}}
RECORDED = [
    Message("user", "Weather?"),
    Message("assistant", tool_calls=(ToolCall("call_Xy12", "weather", "{}"), ToolCall("", "weather", "{}"))),
    Message("tool", "rain", tool_call_id="call_Xy12"),
    Message("assistant", "Rain", metadata={"reasoning_content": "From the log"}),
    Message("user", "And now?"),
]


def delta(**fields):
    return {"choices": [{"index": 0, "delta": fields}]}


def reasonings(body):
    return [m.get("reasoning_content") for m in body["messages"] if m["role"] == "assistant"]


def deepseek(body):
    if None in reasonings(body):
        return error(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")
    if len(body["messages"]) == 1:
        return tool_call("weather", {}) | {"reasoning_content": "Look it up"}
    return {"content": "Sunny", "reasoning_content": "Tell them"}


@both_ways
async def test_deepseek_gets_its_reasoning_back_in_later_turns(stream):
    history = [Message("user", "Weather?")]
    with LLMServer(deepseek) as server:
        async with client_for(server.url, stream=stream, retries=0) as client:
            history += (await take_turn(client, question(history, tools=[WEATHER]), sunny)).messages
            later = await client.reply(question([*history, Message("user", "Sure?")], tools=[WEATHER]))
            replayed = await client.reply(question(RECORDED, "c2", tools=[WEATHER]))
    assert (later.text, replayed.text, client.dropped_parameters) == ("Sunny", "Sunny", set())
    assert [reasonings(body) for body in server.requests[-3:]] == [
        [None, None],
        ["Look it up", "Tell them"],
        ["...", "From the log"],
    ]


@both_ways
@pytest.mark.parametrize("fields", [{"reasoning_content": ""}, {"reasoning": "Look it up"}])
async def test_reasoning_goes_back_with_its_call_as_it_came(fields, stream):
    call = tool_call("weather", {}) | fields
    with LLMServer(in_order(events(delta(**call), "[DONE]") if stream else call, "Sunny")) as server:
        await ask(server.url)
    assert server.requests[1]["messages"][1] == call


async def test_a_server_that_refuses_its_own_reasoning():
    def strict(body):
        if any("reasoning" in message for message in body["messages"]):
            return error(400, "'messages.1': property 'reasoning' is unsupported")
        return "Sunny" if body["messages"][1:] else tool_call("weather", {}) | {"reasoning": "Hm"}

    with LLMServer(strict) as server:
        assert (await ask(server.url)).text == "Sunny"


async def test_mistral_gets_ids_of_nine_characters():
    def ids(body):
        return [call["id"] for message in body["messages"] for call in message.get("tool_calls", ())]

    def mistral(body):
        if wrong := [each for each in ids(body) if not re.fullmatch("[a-zA-Z0-9]{9}", each)]:
            message = f"Tool call id was {wrong[0]} but must be a-z, A-Z, 0-9, with a length of 9."
            return Raw({"object": "error", "message": message, "type": "invalid_function_call"}, 400)
        return "Sunny"

    with LLMServer(mistral) as server:
        assert (await ask(server.url, question(RECORDED), retries=0)).text == "Sunny"
    sent = server.requests[-1]
    assert [m["tool_call_id"] for m in sent["messages"] if m["role"] == "tool"] == ids(sent)
    assert len(set(ids(sent))) == 2


@pytest.mark.parametrize("place", [{"index": 0}, {}])
async def test_the_pieces_of_each_of_openrouter_s_reasoning_texts_are_merged(place):
    text = {"type": "reasoning.text", **place}
    later = text | {"text": "Now answer", "signature": "t"}
    sealed = [{"type": "reasoning.encrypted", "index": 0, "data": data} for data in "ab"]
    fragments = [
        text | {"text": "Look", "signature": ""},
        text | {"text": " it up"},
        text | {"signature": "s"},
    ]
    pieces = [delta(reasoning_details=[fragment]) for fragment in (*fragments, *sealed, later)]
    with LLMServer(in_order(events(*pieces, delta(**tool_call("weather", {})), "[DONE]"), "Sunny")) as server:
        await ask(server.url)
    whole = text | {"text": "Look it up", "signature": "s"}
    assert server.requests[1]["messages"][1]["reasoning_details"] == [whole, *sealed, later]


async def test_the_provider_s_error_behind_openrouter_s_is_read():
    raw = json.dumps({"error": {"message": "Unsupported parameter: 'temperature'"}})
    refusal = error(400, "Provider returned error", code=400, metadata={"raw": raw})
    with LLMServer(lambda body: refusal if "temperature" in body else "Hello") as server:
        assert (await ask(server.url, temperature=0)).text == "Hello"


@pytest.mark.parametrize("delay", ["20.5s", "20500ms"])
async def test_gemini_s_delay_is_waited_for(monkeypatch, delay):
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}]
    busy = Raw([{"error": {"code": 429, "message": "Slow down", "details": details}}], 429)
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: waits.append(seconds) or sleep(0))
    with LLMServer(in_order(busy, "Hello")) as server:
        assert (await ask(server.url)).text == "Hello"
    assert max(waits) == 20.5


@pytest.mark.parametrize(
    "refusal",
    [
        error(429, "Over the limit", details={"error_code": "enforced_spend_limit_reached"}),
        error(429, "Over the limit", details={"error_code": "contract_spend_limit_reached"}),
        error(400, "You have reached your specified workspace API usage limits."),
    ],
)
async def test_anthropic_s_spend_limit_ends_the_run(refusal):
    with LLMServer(in_order(refusal)) as server, pytest.raises(ServiceError, match="quota"):
        await ask(f"anthropic:{server.url}")
    assert server.count == 1


def said(text, **fields):
    return {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": text}],
        **fields,
    }


def completion(finish):
    return {"choices": [{"message": {"content": "It is"}, "finish_reason": finish}]}


STOPPED = [
    ("openai", completion("content_filter")),
    ("gigachat", completion("blacklist")),
    ("anthropic", {"content": [{"type": "text", "text": "It is"}], "stop_reason": "refusal"}),
    (
        "anthropic",
        {"content": [{"type": "tool_use", "name": "a"}], "stop_reason": "schema_enforcement_failed"},
    ),
    (
        "responses",
        {
            "object": "response",
            "output": [said("It is")],
            "status": "incomplete",
            "incomplete_details": {"reason": "content_filter"},
        },
    ),
]


@pytest.mark.parametrize(("protocol", "body"), [*STOPPED, ("gigachat", completion("error"))])
async def test_a_stopped_answer_is_an_error_and_is_not_asked_for_again(protocol, body):
    with LLMServer(in_order(Raw(body))) as server:
        reply = await ask(server.url, protocol=protocol)
    assert (bool(reply.error), reply.messages, server.count) == (True, (), 1)


@pytest.mark.parametrize(
    "body",
    [
        *(body for _, body in STOPPED),
        [{"content": "It is", "response_metadata": {"finish_reason": "SAFETY"}}],
    ],
)
async def test_so_it_is_when_a_python_agent_returns_it(body):
    async with connect(Connection(endpoint="sdk"), function=lambda _: body) as client:
        assert re.search("content filter|stopped without", (await client.reply(question())).error)


@pytest.mark.parametrize("failure", [("error", {"message": "Down"}), {"type": "error", "message": "Down"}])
async def test_a_chat_stream_that_goes_on_after_an_error(failure):
    with LLMServer(in_order(events(delta(content="It is"), failure, "[DONE]"))) as server:
        assert "Down" in (await ask(server.url, retries=0)).error


async def test_the_phase_of_a_response_goes_back():
    call = {"type": "function_call", "call_id": "1", "name": "weather", "arguments": "{}"}
    outputs = [said("Looking", phase="commentary"), call], [said("Sunny", phase="final_answer")]
    with LLMServer(in_order(*(Raw({"output": output}) for output in outputs))) as server:
        first = await ask(f"{server.url}/responses")
        await ask(f"{server.url}/responses", question([*first.messages, Message("user", "Sure?")]))
    phases = [[item["phase"] for item in body["input"] if "phase" in item] for body in server.requests]
    assert phases == [[], ["commentary"], ["commentary", "final_answer"]]


@pytest.mark.parametrize("outcome", [{"output": "rain", "error": None}, {"output": None, "error": "rain"}])
async def test_an_mcp_call_is_a_call_in_a_reply_and_in_its_log(outcome):
    call = {"type": "mcp_call", "id": "mcp_1", "name": "weather", "arguments": "{}", **outcome}
    body = {"object": "response", "output": [{"type": "mcp_list_tools", "tools": []}, call, said("Rain")]}
    with LLMServer(in_order(Raw(body))) as server:
        reply = await ask(f"{server.url}/responses")
    log = json.dumps({"request": {"model": "m", "input": "Hi"}, "response": body})
    for messages in reply.messages, parse_log(log.encode(), "log").dialogs[0].turns[0].reply:
        ((made, result),) = calls_with_results(messages)
        assert (made, result.content, result.error) == (
            ToolCall("mcp_1", "weather", "{}"),
            "rain",
            outcome["error"],
        )
    assert (reply.text, server.count) == ("Rain", 1)


async def test_a_tool_s_output_in_parts_is_its_text():
    parts = [{"type": "input_text", "text": "rain"}, {"type": "input_file", "file_id": "f"}]
    output = [{"type": "function_call_output", "call_id": "1", "output": parts}, said("Rain")]
    with LLMServer(in_order(Raw({"output": output}))) as server:
        assert (await ask(f"{server.url}/responses")).messages[0].content == "rain"


ANY_API = Raw({"output": [said("Hello")], "content": "Hello"})
AZURE, YANDEX = "http://shop.services.ai.azure.com", "http://ai.api.cloud.yandex.net"
FOR_YANDEX = {"Authorization": "Api-Key secret-key", "OpenAI-Project": "b1g"}


@pytest.mark.parametrize(
    ("endpoint", "path", "headers"),
    [
        (f"{AZURE}/anthropic/", "/anthropic/v1/messages", {"x-api-key": "secret-key"}),
        (f"azure:{AZURE}/anthropic/", "/anthropic/v1/messages", {"x-api-key": "secret-key"}),
        (f"responses:{AZURE}", "/openai/v1/responses", {"api-key": "secret-key"}),
        (f"responses:{AZURE}?api-version=1", "/openai/responses", {"api-key": "secret-key"}),
        (f"azure:{AZURE}/openai/v1/responses", "/openai/v1/responses", {"api-key": "secret-key"}),
        (f"{YANDEX}/v1/responses", "/v1/responses", FOR_YANDEX),
        (f"yandex:{YANDEX}/v1/responses", "/v1/responses", FOR_YANDEX),
    ],
)
async def test_a_cloud_s_other_apis(endpoint, path, headers):
    """The stand-in is the proxy, so the vendor's host is only a name in the request."""
    with LLMServer(in_order(ANY_API)) as server:
        reply = await ask(endpoint, model="gpt://b1g/m", options={"proxy": server.origin}, **KEYED)
    (seen,) = server.seen
    assert (reply.text, seen.path, {name: seen.headers[name] for name in headers}) == ("Hello", path, headers)


@pytest.mark.parametrize(
    ("no_proxy", "text"), [("a.test, 127.0.0.0/8", "Direct"), ("10.0.0.0/8,::1", "Proxy")]
)
async def test_a_range_in_no_proxy(monkeypatch, no_proxy, text):
    with LLMServer(in_order("Direct")) as agent, LLMServer(in_order("Proxy")) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.origin)
        monkeypatch.setenv("NO_PROXY", no_proxy)
        assert (await ask(agent.url)).text == text


async def test_a_client_certificate_signs_in(tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.configure_trust(context)
    context.verify_mode = ssl.CERT_REQUIRED
    ours = authority.issue_cert("team.test")
    key = serialization.load_pem_private_key(ours.private_key_pem.bytes(), None).private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.PKCS8,
        serialization.BestAvailableEncryption(b"open sesame"),
    )
    files = {
        "ca_file": authority.cert_pem.bytes(),
        "cert_file": ours.cert_chain_pems[0].bytes(),
        "key_file": key,
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    options = {name: str(tmp_path / name) for name in files}
    with LLMServer(ssl=context) as server:
        unlocked = options | {"key_password_env": "PASSWORD"}
        reply = await ask(f"gigachat:{server.url}", options=unlocked, environ={"PASSWORD": "open sesame"})
        with pytest.raises(InputError, match="key_password_env"):
            await ask(f"gigachat:{server.url}", options=options)
    assert (reply.text, server.count) == ("You said: Hi", 1)


THOUGHT = {"text": "Hm", "metadata": {"adk_thought": True}}
ADK_CALL = {"data": {"id": "1", "name": "weather", "args": {}}, "metadata": {"adk_type": "function_call"}}
ADK_RESULT = {
    "data": {"id": "1", "name": "weather", "response": "rain"},
    "metadata": {"adk_type": "function_response"},
}
RAIN = {"text": "Rain", "metadata": {"adk_thought": False}}


@pytest.mark.parametrize(
    "artifact", [[THOUGHT, RAIN], [THOUGHT, {"text": "Looking"}, ADK_CALL, ADK_RESULT, RAIN], []]
)
async def test_adk_s_thoughts_and_calls_are_not_its_answer(artifact):
    earlier = [{"role": "ROLE_AGENT", "parts": [ADK_CALL]}, {"role": "ROLE_USER", "parts": [{"text": "Hi"}]}]
    history = [{"role": "ROLE_AGENT", "parts": [THOUGHT, part]} for part in (ADK_CALL, ADK_RESULT, RAIN)]
    task = {
        "status": {"state": "TASK_STATE_COMPLETED"},
        "artifacts": [{"artifactId": "a", "parts": artifact}],
        "history": earlier + history,
    }
    with LLMServer(in_order(Raw("", 404), Raw({"result": {"task": task}}))) as server:
        reply = await ask(f"a2a:{server.origin}")
    traffic = [(call.name, result.content) for call, result in calls_with_results(reply.messages)]
    assert (reply.text, traffic) == ("Rain", [("weather", "rain")])


async def test_an_older_a2a_server_without_a_card_is_named_as_such():
    unknown = error(200, "Method not found", code=-32601)
    with LLMServer(in_order(Raw("", 404), unknown)) as server, pytest.raises(ServiceError, match="Upgrade"):
        await ask(f"a2a:{server.origin}")


async def test_litellm_s_reasoning_item_is_no_message_though_it_has_a_role():
    with LLMServer(in_order(Raw({"output": [said("Hm", type="reasoning"), said("Rain")]}))) as server:
        assert (await ask(f"{server.url}/responses")).text == "Rain"
