"""The vendors' APIs, held to their SDKs' types and to traffic recorded from the live services."""

import asyncio
import time
import uuid

import gigachat.models
import openai
import pytest
from anthropic import Anthropic
from anthropic.types import message_create_params
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from ruamel.yaml import YAML

from tests.support.agent_calls import SCHEMA, WEATHER, ask, assert_fits, client_for, converse, question
from tests.support.llm_server import LLMServer, Raw, error, events, in_order
from turnproof.agents import Usage, take_turn
from turnproof.dialog import Message, ToolCall
from turnproof.errors import InputError, ServiceError

KEYED = {"api_key_env": "KEY", "environ": {"KEY": "secret-key"}}
UNTIDY = [
    Message("system", "Be brief"),
    Message("assistant", "Welcome"),
    Message("user", "Weather?"),
    Message(
        "assistant",
        tool_calls=(ToolCall("functions.weather:0", "weather", "{"), ToolCall("", "weather", "{}")),
    ),
    Message("tool", "rain", tool_call_id="functions.weather:0"),
    Message("user", "And now?"),
]
FULL = question(UNTIDY, tools=[WEATHER], schema=SCHEMA, max_tokens=50)


def recorded(shared, name):
    interactions = YAML(typ="safe").load(shared / "formats" / "wire" / f"test_{name}.yaml")["interactions"]
    return [i["request"]["parsed_body"] for i in interactions], [
        i["response"]["parsed_body"] for i in interactions
    ]


async def play_back(protocol, responses, user, results):
    """The turn that the recorded responses make, and our request after the recorded tool results."""

    async def answer(call):
        return Message("tool", results[call.id]) if call.id in results else None

    with LLMServer(in_order(*map(Raw, responses))) as server:
        async with client_for(server.url, protocol=protocol) as client:
            return await take_turn(client, question(user), answer), server.requests[1]


@pytest.mark.parametrize(
    "name", ["anthropic_tool_output", "anthropic_tool_with_thinking", "multiple_parallel_tool_calls"]
)
async def test_anthropic_traffic(shared, name):
    requests, responses = recorded(shared, name)
    theirs = requests[1]["messages"]
    results = {block["tool_use_id"]: block["content"] for block in theirs[2]["content"]}
    reply, ours = await play_back("anthropic", responses, theirs[0]["content"][0]["text"], results)
    for block in theirs[2]["content"]:
        del block["is_error"]
    assert ours["messages"] == theirs
    assert (reply.text, reply.error) == (responses[1]["content"][0].get("text", ""), None)
    assert reply.usage.output_tokens == sum(response["usage"]["output_tokens"] for response in responses)


@pytest.mark.parametrize(
    "name", ["model_retry", "model_simple_response_with_tool_call", "thinking_with_tool_calls"]
)
async def test_responses_traffic(shared, name):
    def essentials(items):
        return [
            {k: v for k, v in item.items() if k != "status"} for item in items if item.get("content") != ""
        ]

    requests, responses = recorded(shared, f"openai_responses_{name}")
    theirs = requests[1]["input"]
    results = {item["call_id"]: item["output"] for item in theirs if "output" in item}
    reply, ours = await play_back("responses", responses, theirs[0]["content"], results)
    assert essentials(ours["input"]) == essentials(theirs)
    assert reply.text == responses[1]["output"][0]["content"][0]["text"]
    assert reply.usage.input_tokens == sum(response["usage"]["input_tokens"] for response in responses)


def anthropic_stream(*blocks, stop="end_turn"):
    usage = {"input_tokens": 3, "cache_read_input_tokens": 4, "output_tokens": 1}
    start = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
    items = [{"type": "message_start", "message": start}, {"type": "ping"}]
    for index, (block, *deltas) in enumerate(blocks):
        items.append({"type": "content_block_start", "index": index, "content_block": block})
        items += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        items.append({"type": "content_block_stop", "index": index})
    items += [{"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 9}}]
    return [(item["type"], item) for item in [*items, {"type": "message_stop"}]]


SAYS_HELLO = anthropic_stream([{"type": "text", "text": ""}, {"type": "text_delta", "text": "Hello"}])


async def test_an_anthropic_stream_is_joined_as_the_sdk_joins_it():
    thinking = [
        {"type": "thinking", "thinking": "", "signature": ""},
        {"type": "thinking_delta", "thinking": "Look it up"},
        {"type": "signature_delta", "signature": "c2ln"},
    ]
    call = [
        {"type": "tool_use", "id": "toolu_1", "name": "weather", "input": {}},
        *({"type": "input_json_delta", "partial_json": piece} for piece in ("", '{"city": "Мо', 'сква"}')),
    ]
    calls = events(*anthropic_stream(thinking, call, stop="tool_use"))
    with LLMServer(in_order(calls, calls, events(*SAYS_HELLO))) as server:
        with (
            Anthropic(base_url=server.origin, api_key="secret-key") as sdk,
            sdk.messages.stream(model="m", max_tokens=9, messages=[]) as stream,
        ):
            blocks = [block.to_dict() for block in stream.get_final_message().content]
        reply = await ask(server.origin, FULL, protocol="anthropic", model="m", stream=True, **KEYED)
    by_sdk, _, ours = server.seen
    assert ours.body["messages"][-2] == {"role": "assistant", "content": blocks}
    assert (reply.text, reply.usage) == ("Hello", Usage(14, 18, cached_tokens=8))
    assert ours.path == by_sdk.path
    assert (ours.headers["anthropic-version"], ours.headers["x-api-key"]) == ("2023-06-01", "secret-key")
    assert_fits(message_create_params.MessageCreateParamsStreaming, ours.body)
    assert [turn["role"] for turn in ours.body["messages"]] == ["user", "assistant"] * 3 + ["user"]
    assert ours.body["messages"][3]["content"][0]["id"] == "functions_2eweather_3a0"


async def test_anthropic_failures():
    def failure(kind, message):
        return {"type": "error", "error": {"type": kind, "message": message}}

    overloaded = events(*SAYS_HELLO[:4], ("error", failure("overloaded_error", "Overloaded")))
    no_temperature = Raw(failure("invalid_request_error", "`temperature` is deprecated for this model."), 400)
    no_model = Raw(failure("not_found_error", "model: claude-0"), 404)
    answers = in_order(events(*SAYS_HELLO[:-2]), overloaded, no_temperature, events(*SAYS_HELLO), no_model)
    with LLMServer(answers) as server:
        async with client_for(server.url, protocol="anthropic", temperature=0, seed=1, retries=2) as client:
            assert (await client.reply(question())).text == "Hello"
        assert client.dropped_parameters == {"temperature", "seed"}
        with pytest.raises(ServiceError, match="--model"):
            await ask(server.url, protocol="anthropic")


def response(*texts, **fields):
    output = [{"type": "message", "content": [{"type": "output_text", "text": text}]} for text in texts]
    return {"id": "resp_1", "status": "completed", "error": None, "output": output, **fields}


async def test_a_streamed_response():
    started = {"type": "response.output_text.delta", "delta": "Hel"}
    failed = response(status="failed", error={"code": "server_error", "message": "Oops"})
    cut = response("Hello", status="incomplete", incomplete_details={"reason": "max_output_tokens"})
    streams = [
        events(started),
        events(started, {"type": "response.failed", "response": failed}),
        events(started, {"type": "error", "code": "server_error", "message": "Oops"}),
        events(started, {"type": "response.incomplete", "response": cut}),
    ]
    with LLMServer(in_order(*streams)) as server:
        reply = await ask(f"{server.url}/responses", FULL, model="m", stream=True, temperature=0)
    assert (reply.text, reply.cut_off, server.count) == ("Hello", True, 4)
    assert server.requests[0]["store"] is False
    assert_fits(ResponseCreateParamsStreaming, server.requests[0])


async def test_responses_can_keep_the_history():
    with LLMServer(in_order(Raw(response("Hello")))) as server:
        async with client_for(f"{server.url}/responses", keeps_history=True) as client:
            await converse(client, ["one", "two"])
            await converse(client, ["three"], "another")
    assert [(body["input"], body.get("previous_response_id")) for body in server.requests] == [
        ([{"role": "user", "content": text}], previous)
        for text, previous in [("one", None), ("two", "resp_1"), ("three", None)]
    ]


async def test_a_responses_agent_that_runs_its_own_tools():
    body = response("Rain")
    body["output"][:0] = [
        {"type": "function_call", "call_id": "1", "name": "weather", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "1", "output": "rain"},
    ]
    with LLMServer(in_order(Raw(body))) as server:
        reply = await ask(f"{server.url}/responses")
    assert ([message.content for message in reply.messages], server.count) == (["", "rain", "Rain"], 1)


@pytest.mark.parametrize(
    ("path", "options"),
    [
        ("", {"api_version": "2025-01-01"}),
        ("/openai/deployments/shop", {"api_version": "2025-01-01"}),
        ("/openai/deployments/shop/chat/completions?api-version=2025-01-01", {}),
    ],
)
async def test_azure_is_addressed_as_its_sdk_does(path, options):
    with LLMServer(in_order("Hello")) as server:
        with openai.AzureOpenAI(
            azure_endpoint=server.origin, api_key="secret-key", api_version="2025-01-01"
        ) as sdk:
            sdk.chat.completions.create(model="shop", messages=[])
        await ask(server.origin + path, protocol="azure", model="shop", options=options, **KEYED)
    by_sdk, ours = [(seen.path, seen.query, seen.headers["api-key"]) for seen in server.seen]
    assert ours == by_sdk


@pytest.mark.parametrize("path", ["", "/openai/v1/"])
async def test_azure_without_a_version(path):
    with LLMServer() as server:
        await ask(server.origin + path, protocol="azure", model="shop")
    assert (server.seen[0].path, server.seen[0].query) == ("/openai/v1/chat/completions", {})


@pytest.mark.parametrize(
    ("settings", "key", "authorization"),
    [
        ({"model": "gpt://b1g/yandexgpt/latest"}, "AQVN123", "Api-Key AQVN123"),
        ({"model": "yandexgpt/latest", "options": {"folder": "b1g"}}, "t1.abc", "Bearer t1.abc"),
    ],
)
async def test_yandex(settings, key, authorization):
    with LLMServer() as server:
        await ask(f"yandex:{server.url}", api_key_env="KEY", environ={"KEY": key}, **settings)
        with pytest.raises(InputError, match="folder"):
            await ask(f"yandex:{server.url}", model="yandexgpt")
    (seen,) = server.seen
    assert (seen.headers["Authorization"], seen.headers["OpenAI-Project"]) == (authorization, "b1g")
    assert seen.body["model"] == "gpt://b1g/yandexgpt/latest"


class GigaChatStandIn(LLMServer):
    """A token lasts for `uses` answers. Requests and answers pass through the SDK's own models."""

    def __init__(self, *messages, uses=1000):
        super().__init__(self.handle)
        self.next_message, self.uses = in_order(*messages), uses
        self.tokens = self.left = 0

    def handle(self, body):
        headers = self.seen[-1].headers
        if self.seen[-1].path == "/api/v2/oauth":
            uuid.UUID(headers["RqUID"])
            if (headers["Authorization"], body) != ("Basic secret-key", "scope=GIGACHAT_API_PERS"):
                return Raw({"code": 7, "message": "scope from db not fully includes consumed scope"}, 400)
            self.tokens, self.left = self.tokens + 1, self.uses
            expiry = int((time.time() + 1800) * 1000)
            return Raw({"access_token": f"token-{self.tokens}", "expires_at": expiry})
        if headers["Authorization"] != f"Bearer token-{self.tokens}" or not self.left:
            return Raw({"status": 401, "message": "Token has expired"}, 401)
        self.left -= 1
        assert gigachat.models.Chat(**body).model_dump(by_alias=True, exclude_unset=True) == body
        choice = {
            "index": 0,
            "finish_reason": "stop",
            "message": {"role": "assistant", **self.next_message(body)},
        }
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        answer = gigachat.models.ChatCompletion(
            choices=[choice], created=0, model="m", usage=usage, object="c"
        )
        return Raw(answer.model_dump(by_alias=True, exclude_none=True))


async def test_gigachat_functions():
    call = {"function_call": {"name": "weather", "arguments": {"city": "Москва"}}, "functions_state_id": "s1"}
    with GigaChatStandIn(call, {"content": "Солнечно"}) as server:
        reply = await ask(f"gigachat:{server.url}", FULL, model="GigaChat-2", temperature=0, **KEYED)
    assert (reply.text, reply.messages[0].tool_calls[0].arguments) == ("Солнечно", '{"city":"Москва"}')
    last = server.requests[-1]
    assert (last["top_p"], "temperature" in last) == (0, False)
    assert last["messages"][-2:] == [
        {"role": "assistant", "content": "", **call},
        {"role": "function", "name": "weather", "content": '{"result": "sunny"}'},
    ]
    assert [message["role"] for message in last["messages"][3:7]] == ["assistant", "function"] * 2


async def test_a_gigachat_token_that_expires_in_mid_run_is_replaced_once_for_all():
    with GigaChatStandIn({"content": "Привет"}, uses=25) as server:
        async with client_for(f"gigachat:{server.url}", retries=0, **KEYED) as client:
            replies = await asyncio.gather(*(client.reply(question()) for _ in range(60)))
    assert ({reply.text for reply in replies}, server.tokens) == ({"Привет"}, 3)


async def test_gigachat_refusals_end_the_run():
    with GigaChatStandIn({}, uses=0) as server, LLMServer(in_order(error(401, "Unknown client"))) as tokens:
        for options, problem in [
            ({"scope": "GIGACHAT_API_CORP"}, "no token.*option scope"),
            ({"token_url": tokens.origin}, "Unknown client.*--api-key-env"),
            ({}, "Token has expired"),
        ]:
            with pytest.raises(ServiceError, match=problem):
                await ask(f"gigachat:{server.url}", options=options, **KEYED)


async def test_a_new_gigachat_token_that_other_requests_spend_does_not_end_the_run():
    with GigaChatStandIn({"content": "Привет"}, uses=2) as server:
        async with client_for(f"gigachat:{server.url}", retries=0, **KEYED) as client:
            replies = await asyncio.gather(*(client.reply(question()) for _ in range(20)))
    assert {reply.text for reply in replies} == {"Привет"}
