import asyncio
import json
import os

import pytest
from aiohttp import web
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming

from tests.support.agent_calls import SCHEMA, WEATHER, ask, assert_fits, client_for, converse, question
from tests.support.llm_server import LLMServer, Raw, error, events, in_order, tool_call
from turnproof.agents import Usage, http_body
from turnproof.dialog import Message, ToolCall

both_ways = pytest.mark.parametrize("stream", [False, True])


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


@both_ways
async def test_a_turn_with_a_tool(stream):
    call = tool_call("weather", {"city": "Москва"}, content="Смотрю") | {
        "reasoning_content": "Need the weather"
    }
    with LLMServer(in_order(call, "Hmm.</think>\n\nСолнечно")) as server:
        reply = await ask(server.url, question(tools=[WEATHER]), stream=stream)
    assert [(m.role, m.content) for m in reply.messages] == [
        ("assistant", "Смотрю"),
        ("tool", "sunny"),
        ("assistant", "Солнечно"),
    ]
    assert reply.messages[0].tool_calls == (ToolCall("call_1", "weather", '{"city": "Москва"}'),)
    assert not reply.messages[0].metadata
    assert reply.usage == Usage(20, 10)
    assert server.requests[1]["messages"][1:] == [
        call,
        {"role": "tool", "content": "sunny", "tool_call_id": "call_1"},
    ]


async def test_requests_fit_the_sdk_types():
    request = question(
        [Message("system", "Be brief"), Message("user", "Hi")],
        tools=[WEATHER],
        schema=SCHEMA,
        temperature=0,
        seed=1,
    )
    with LLMServer(in_order(tool_call("weather", {}), "{}")) as server:
        await ask(server.url, request, stream=True, model="m", max_tokens=5)
    assert_fits(CompletionCreateParamsStreaming, server.requests[1])


async def test_the_connection_s_settings_win_over_the_request_s():
    with LLMServer() as server:
        await ask(
            server.url, question(temperature=0, seed=1), temperature=0.7, options={"body": {"top_k": 3}}
        )
    assert server.requests == [
        {"messages": [{"role": "user", "content": "Hi"}], "temperature": 0.7, "seed": 1, "top_k": 3}
    ]


@pytest.mark.parametrize(
    ("given", "served"),
    [
        ("/v1", "/v1/chat/completions"),
        ("/v1/", "/v1/chat/completions"),
        ("/v1/chat/completions", "/v1/chat/completions"),
        ("", "/v1/chat/completions"),
        ("", "/chat/completions"),
        ("/api/chat", "/api/chat"),
        ("/v1beta/openai/", "/v1beta/openai/chat/completions"),
    ],
)
async def test_base_and_full_urls(given, served):
    with LLMServer(lambda _: "Hello" if server.seen[-1].path == served else Raw("Not Found", 404)) as server:
        async with client_for(f"{server.origin}{given}?tenant=7") as client:
            assert await converse(client, ["1", "2"]) == ["Hello", "Hello"]
    assert [(seen.path, seen.query) for seen in server.seen[-2:]] == [(served, {"tenant": "7"})] * 2


@pytest.mark.parametrize(
    ("message", "text"),
    [
        ({"content": None, "refusal": "I cannot"}, "I cannot"),
        ({"content": "Yes", "reasoning": "Let me see"}, "Yes"),
        ({"content": [{"type": "thinking", "thinking": "So"}, {"type": "text", "text": "Yes"}]}, "Yes"),
    ],
)
async def test_only_the_answer_is_kept(message, text):
    with LLMServer(in_order(message)) as server:
        assert (await ask(server.url)).text == text


@both_ways
async def test_an_answer_at_the_token_limit_is_marked(stream):
    with LLMServer(in_order({"content": "It is", "finish_reason": "length"})) as server:
        assert (await ask(server.url, stream=stream)).cut_off


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
async def test_a_stream_may_be_cut_into_packets_anywhere(line_end):
    stream = (
        ": keep-alive\n\n" + events(delta(content="При"), delta(content="вет\u2028!"), delta("stop")).body
    )

    async def byte_by_byte():
        for byte in stream.replace("\n", line_end).encode():
            yield bytes([byte])
            await asyncio.sleep(0)

    with LLMServer(lambda _: web.Response(body=byte_by_byte(), content_type="text/event-stream")) as server:
        assert (await ask(server.url, stream=True, retries=0)).text == "Привет\u2028!"


@pytest.mark.parametrize("piece", [b": ping\n\n", b"data: x\n", b"no line end"])
async def test_an_endless_stream_is_cut_off(piece, monkeypatch):
    monkeypatch.setattr(http_body, "MAX_STREAM", 2**18)

    async def endless():
        while True:
            yield piece * 1000
            await asyncio.sleep(0)

    with LLMServer(lambda _: web.Response(body=endless(), content_type="text/event-stream")) as server:
        assert "larger than" in (await ask(server.url, retries=0)).error


async def test_an_error_in_mid_stream_is_no_answer():
    stream = events(delta(content="Your order is"), {"error": {"message": "upstream died"}}, "[DONE]")
    with LLMServer(in_order(stream)) as server:
        assert (await ask(server.url, retries=0)).error == "error in the answer: upstream died"


@pytest.mark.parametrize("indexes", [(0, 1), (0, 0), (None, None)])
async def test_parallel_calls_in_a_stream(indexes):
    fragments = []
    for index, name in zip(indexes, "ab", strict=True):
        fragments.append({"index": index, "id": name, "function": {"name": name, "arguments": '{"n":'}})
        fragments.append({"index": index, "function": {"arguments": "1}"}})
    with LLMServer(in_order(events(*(delta(tool_calls=[f]) for f in fragments), "[DONE]"), "Done")) as server:
        reply = await ask(server.url)
    assert reply.messages[0].tool_calls == (ToolCall("a", "a", '{"n":1}'), ToolCall("b", "b", '{"n":1}'))


@pytest.mark.parametrize("name", ["temperature", "seed", "stream_options", "max_tokens"])
async def test_a_rejected_parameter_is_dropped_for_the_run_without_using_retries(name):
    refusal = error(400, f"Unsupported parameter: '{name}'", param=name)
    with LLMServer(lambda body: refusal if name in body else "Hello") as server:
        async with client_for(
            server.url, retries=0, temperature=0, seed=1, max_tokens=9, stream=True
        ) as client:
            replies = await asyncio.gather(*(client.reply(question()) for _ in range(40)))
    assert {reply.text for reply in replies} == {"Hello"}
    assert client.dropped_parameters == {name}
    assert server.count <= 40 + 8
    expected = {"messages", "stream", "temperature", "seed", "stream_options", "max_tokens"} - {name}
    assert server.requests[-1].keys() == expected | (
        {"max_completion_tokens"} if name == "max_tokens" else set()
    )


async def test_a_validator_s_copy_of_the_request_blames_no_other_parameter():
    def handler(body):
        problem = {"input": body, "loc": ["body", "seed"], "msg": "Extra inputs are not permitted"}
        return Raw({"detail": [problem]}, 422) if "seed" in body else "Hello"

    with LLMServer(handler) as server:
        async with client_for(server.url, temperature=0, seed=1) as client:
            await client.reply(question())
    assert client.dropped_parameters == {"seed"}


async def test_an_error_that_quotes_the_user_does_not_unfreeze_the_agent():
    refusal = error(400, "Cannot process 'What is the temperature?'")
    with LLMServer(in_order(refusal, refusal, "Hello")) as server:
        async with client_for(server.url, temperature=0) as client:
            assert (await client.reply(question())).error
            await client.reply(question())
    assert (client.dropped_parameters, server.requests[-1]["temperature"]) == (set(), 0)


@pytest.mark.parametrize("taken", [{"type": "json_object", "schema": SCHEMA}, {"type": "json_object"}, None])
async def test_structured_output_falls_back_to_what_the_server_takes(taken):
    refusal = error(500, "1 validation error: {'loc': ('body', 'response_format', 'type')}")
    with LLMServer(lambda body: "{}" if body.get("response_format") == taken else refusal) as server:
        async with client_for(server.url, retries=0) as client:
            assert (await client.reply(question(schema=SCHEMA))).text == "{}"
    assert server.requests[0]["response_format"]["json_schema"]["schema"] == SCHEMA
    assert json.dumps(SCHEMA) in server.requests[-1]["messages"][0]["content"]
    assert client.dropped_parameters == {"response_format"}


async def test_an_agent_that_keeps_history_gets_new_messages_and_its_own_id_back():
    answer = Raw({"choices": [{"message": {"content": "Hello"}}], "conversation_id": "theirs"})
    with LLMServer(in_order(answer)) as server:
        async with client_for(server.url, keeps_history=True) as client:
            await converse(client, ["one", "two"], "ours")
    assert server.requests == [
        {"messages": [{"role": "user", "content": "one"}], "conversation_id": "ours"},
        {"messages": [{"role": "user", "content": "two"}], "conversation_id": "theirs"},
    ]


@pytest.mark.real_llm
@both_ways
async def test_a_real_model_answers_in_the_schema(stream):
    reply = await ask(
        os.environ["TURNPROOF_TEST_LLM"],
        question("Is the sky blue?", schema=SCHEMA, temperature=0, seed=1, max_tokens=30),
        model=os.environ["TURNPROOF_TEST_MODEL"],
        stream=stream,
        timeout=300,
    )
    assert json.loads(reply.text).keys() == {"ok"}
