import asyncio
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest
from openai.types.chat import ChatCompletion

from tests.support.agent_calls import WEATHER, ask, question, sunny
from tests.support.llm_server import tool_call
from turnproof.agents import Limits, connect, take_turn
from turnproof.connection import Connection
from turnproof.errors import InputError

LABEL = Connection(endpoint="python:agent")
HELLO = {"role": "assistant", "content": "Hello"}
CHOICE = {"index": 0, "finish_reason": "stop", "message": HELLO}


async def turn(function, request=None, environ=None):
    async with connect(LABEL, function=function, environ=environ or {}) as client:
        return await take_turn(client, request or question(), sunny)


@pytest.mark.parametrize(
    "returned",
    [
        "Hello",
        "<think>So</think>Hello",
        HELLO,
        [HELLO],
        [{"role": "user", "content": "Hi"}, HELLO],
        {"messages": [{"type": "human", "content": "Hi"}, {"type": "ai", "content": "Hello"}]},
        {"choices": [CHOICE]},
        ChatCompletion(id="1", created=0, model="m", object="chat.completion", choices=[CHOICE]),
        SimpleNamespace(content="Hello"),
        SimpleNamespace(output_text="Hello"),
        SimpleNamespace(choices=[SimpleNamespace(message=SimpleNamespace(content="Hello", tool_calls=None))]),
    ],
)
async def test_what_an_agent_may_return(returned):
    reply = await turn(lambda messages: returned)
    assert ([message.content for message in reply.messages], reply.error) == (["Hello"], None)


async def test_kinds_of_callable():
    async def coroutine(messages):
        return "Hello"

    def generator(messages):
        yield from ("Hel", "lo")

    async def async_generator(messages):
        yield "Hel"
        yield "lo"

    class Agent:
        async def __call__(self, messages):
            return "Hello"

    for function in (coroutine, generator, async_generator, Agent(), lambda messages: coroutine(messages)):
        assert (await turn(function)).text == "Hello"


async def test_keywords_go_only_to_a_function_that_declares_them():
    got = {}

    def agent(messages, conversation_id, tools=None, seed=5, *, temperature, **rest):
        got.update(messages=messages, id=conversation_id, tool=tools[0]["function"]["name"], seed=seed)
        got.update(temperature=temperature, rest=rest)
        return "Hello"

    await turn(agent, question(tools=[WEATHER], temperature=0, max_tokens=9))
    messages = [{"role": "user", "content": "Hi"}]
    assert got == {
        "messages": messages,
        "id": "c1",
        "tool": "weather",
        "seed": 5,
        "temperature": 0,
        "rest": {},
    }


async def test_calls_that_the_agent_answered_itself_are_left_alone():
    result = {"role": "tool", "tool_call_id": "call_1", "content": {"sky": "ясно"}}
    reply = await turn(lambda messages: [tool_call("weather", {}), result, HELLO])
    assert [message.content for message in reply.messages] == ["", '{"sky":"ясно"}', "Hello"]


@pytest.mark.parametrize("raised", [KeyError("order"), SystemExit(0), TimeoutError("db"), StopIteration()])
async def test_an_exception_is_an_error_turn(raised):
    def agent(messages):
        raise raised

    assert type(raised).__name__ in (await turn(agent)).error


async def test_an_exception_does_not_show_the_agent_s_own_key():
    def agent(messages):
        raise ValueError("bad key sk-abcdef123456")

    reply = await turn(agent, environ={"OPENAI_API_KEY": "sk-abcdef123456"})
    assert reply.error.startswith("ValueError: bad key *** (test_python.py, line ")


@pytest.mark.parametrize(
    ("returned", "problem"), [(None, "empty"), (42, "int"), ({"answer": "Hi"}, "keys answer")]
)
async def test_what_is_no_answer(returned, problem):
    assert problem in (await turn(lambda messages: returned)).error


async def test_sync_agents_run_side_by_side_up_to_the_concurrency():
    everyone = threading.Barrier(40, timeout=20)
    async with connect(LABEL, Limits(concurrency=40), function=lambda _: str(everyone.wait())) as client:
        replies = await asyncio.gather(*(client.reply(question()) for _ in range(40)))
    assert {reply.text for reply in replies} == set(map(str, range(40)))


def test_a_hung_agent_from_the_working_directory_times_out_and_lets_the_process_exit(tmp_path):
    (tmp_path / "bot.py").write_text("import time\ndef answer(messages): time.sleep(600)")
    script = """
import asyncio, sys
from turnproof.agents import Limits, Request, connect
from turnproof.connection import Connection
async def main():
    limits = Limits(concurrency=1, timeout=0.05, retries=0)
    async with connect(Connection(endpoint="python:bot:answer"), limits) as client:
        print((await client.reply(Request([], "c"))).error, "aiohttp" in sys.modules)
asyncio.run(main())
"""
    command = [sys.executable, "-P", "-c", script]
    output = subprocess.check_output(command, cwd=tmp_path, text=True, timeout=120)
    assert output == "timeout: no answer in 0.05 s False\n"


@pytest.mark.parametrize(
    ("endpoint", "problem"),
    [
        ("python:json", "python:module:callable"),
        ("python:no_such_module:answer", "No module named"),
        ("python:json:no_such_function", "no_such_function"),
        ("python:math:pi", "not a function"),
        ("python:shutil:copy", "cannot be called"),
    ],
)
async def test_a_bad_endpoint(endpoint, problem):
    with pytest.raises(InputError, match=problem):
        await ask(endpoint)
