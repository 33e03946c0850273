import asyncio
import logging
import time
from email.utils import formatdate

import pytest

from tests.support.agent_calls import ask, client_for, converse, question
from tests.support.llm_server import (
    Fault,
    LLMServer,
    Raw,
    echo,
    error,
    faulty,
    in_order,
    last_user,
    tool_call,
    unused_url,
)
from turnproof.agents import client as client_module
from turnproof.agents import health, http_body
from turnproof.errors import ServiceError

RETRIED = [
    *(fault for fault in Fault if fault is not Fault.STALL),
    error(408, "slow"),
    error(409, "conflict"),
    error(529, "overloaded"),
    error(400, "try again", {"x-should-retry": "true"}),
    Raw("<html>Sign in</html>", headers={"Content-Type": "text/html"}),
    Raw({"choices": []}),
    Raw({"choices": [{"message": 5}]}),
    Raw({"choices": [{"message": {"content": "Half"}, "finish_reason": "error"}]}),
    Raw("null"),
    "<think>only thoughts</think> ",
]


@pytest.fixture
def waits(monkeypatch):
    """The pauses that the client asks for, which are not taken."""
    asked = []
    backoff = client_module.Client._backoff
    monkeypatch.setattr(client_module.Client, "_backoff", lambda *args: asked.append(backoff(*args)) or 0)
    return asked


@pytest.mark.parametrize("fault", RETRIED, ids=str)
async def test_a_fault_is_retried_and_then_an_error(fault):
    with LLMServer(in_order(fault, "Hello", fault)) as server:
        async with client_for(server.url, retries=1) as client:
            recovered, lost = await client.reply(question()), await client.reply(question())
    assert (recovered.text, recovered.error) == ("Hello", None)
    assert lost.error.endswith("(after 2 attempts)")
    assert (lost.messages, server.count) == ((), 4)


async def test_a_stall_is_a_timeout():
    with LLMServer(in_order(Fault.STALL)) as server:
        reply = await ask(server.url, timeout=0.5, retries=1)
    assert reply.error == "timeout: no answer in 0.5 s (after 2 attempts)"


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "This model's maximum context length is 8192 tokens; lower max_tokens"),
        error(413, "too large"),
        error(403, "Your input was flagged by moderation"),
        error(500, "broken for good", {"x-should-retry": "false"}),
        error(429, "come back tomorrow", {"Retry-After": "86400"}),
        {"content": "<think>and so on", "finish_reason": "length"},
        {"content": None, "finish_reason": "content_filter"},
    ],
)
async def test_a_refused_turn_is_not_retried_and_does_not_stop_the_run(refusal):
    with LLMServer(in_order(refusal, "Hello")) as server:
        async with client_for(server.url, max_tokens=10) as client:
            assert (await client.reply(question())).error
            assert (await client.reply(question())).text == "Hello"
    assert server.count == 2


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "7"}, 7),
        ({"Retry-After": "7", "retry-after-ms": "1500"}, 1.5),
        ({"Retry-After": "-1"}, 0),
    ],
)
@pytest.mark.parametrize("status", [429, 503])
async def test_retry_after_is_honoured(waits, status, headers, seconds):
    with LLMServer(in_order(error(status, "later", headers), "Hello")) as server:
        assert (await ask(server.url)).text == "Hello"
    assert waits == [seconds]


async def test_a_short_retry_after_that_did_not_help_gives_way_to_backoff(waits, monkeypatch):
    monkeypatch.setattr("turnproof.agents.client.FIRST_BACKOFF", 1)
    with LLMServer(in_order(error(429, "later", {"retry-after-ms": "20"}))) as server:
        await ask(server.url)
    assert waits[0] == 0.02
    assert 1 < waits[1] < waits[2]


async def test_retry_after_may_be_a_date(waits):
    headers = {"Retry-After": formatdate(time.time() + 100, usegmt=True)}
    with LLMServer(in_order(error(429, "later", headers), "Hello")) as server:
        await ask(server.url)
    assert 50 < waits[0] <= 100


async def test_backoff_grows_and_each_failure_is_logged(waits, caplog):
    caplog.set_level(logging.INFO, "turnproof")
    with LLMServer(in_order(error(500, "boom\x1b[2J", {"Retry-After": "soon"}))) as server:
        await ask(server.url)
    assert waits == sorted(set(waits))
    assert [record.levelname for record in caplog.records] == ["INFO", "INFO", "INFO", "WARNING"]
    assert all(record.getMessage().startswith("c1: HTTP 500: boom[2J") for record in caplog.records)


@pytest.mark.parametrize(
    ("response", "advice"),
    [
        (error(401, "Incorrect API key provided"), "--api-key-env"),
        (error(403, "Forbidden"), "--api-key-env"),
        (error(400, "API key not valid. Please pass a valid API key."), "--api-key-env"),
        (error(429, "You exceeded your current quota", type="insufficient_quota"), "quota"),
        (error(429, "Limit", code="project_spend_limit_exceeded"), "quota"),
        (error(402, "Insufficient credits"), "quota"),
        (error(200, "Insufficient credits", code=402), "quota"),
        (error(400, "Your credit balance is too low to access the API"), "quota"),
        (error(404, "The model `gpt-9` does not exist", code="model_not_found"), "--model"),
        (error(404, 'model "qwen9" not found, try pulling it first'), "--model"),
        (error(400, "you must provide a model parameter"), "--model"),
        (Raw({"detail": [{"loc": ["body", "model"], "msg": "Field required"}]}, 422), "--model"),
        (Raw({"detail": "Not Found"}, 404), "URL"),
    ],
)
async def test_a_wrong_setting_ends_the_run_with_advice(response, advice):
    with LLMServer(in_order(response)) as server:
        async with client_for(server.url, concurrency=4) as client:
            results = await asyncio.gather(
                *(client.reply(question()) for _ in range(50)), return_exceptions=True
            )
    assert all(isinstance(result, ServiceError) for result in results)
    assert len({str(result) for result in results}) == 1
    assert advice in str(results[0])
    assert server.count <= 4


async def test_a_firewall_that_blocks_the_first_turn_does_not_end_the_run():
    async def handler(body):
        if last_user(body) == "DROP TABLE":
            return error(403, "Forbidden")
        await asyncio.sleep(0.05)
        return "Hello"

    with LLMServer(handler) as server:
        async with client_for(server.url) as client:
            blocked, fine = await asyncio.gather(
                client.reply(question("DROP TABLE")), client.reply(question())
            )
    assert (blocked.error, fine.text) == ("HTTP 403: Forbidden", "Hello")


async def test_an_agent_that_was_never_reachable_ends_the_run():
    with pytest.raises(ServiceError, match=r"cannot connect: Connection refused.*is running"):
        await ask(unused_url(), retries=0)


async def test_a_web_site_in_place_of_an_agent_ends_the_run():
    page = Raw("<html><title>Our shop</title></html>", headers={"Content-Type": "text/html"})
    with LLMServer(in_order(page)) as server:
        async with client_for(server.url, retries=0) as client:
            with pytest.raises(ServiceError, match=r"Our shop.*URL"):
                await converse(client, ["Hi"] * 50)


async def test_an_agent_that_goes_away_gives_errors_and_may_come_back(monkeypatch):
    with LLMServer() as server:
        async with client_for(server.url) as client:
            await client.reply(question())
            server.stop()
            assert "cannot connect" in (await client.reply(question())).error
            with LLMServer(port=server.port):
                assert (await client.reply(question())).text == "You said: Hi"
            monkeypatch.setattr(health, "PATIENCE_IN_RUN", 0)
            with pytest.raises(ServiceError, match="cannot connect"):
                await client.reply(question())


async def test_a_gateway_that_answers_for_a_dead_agent_ends_the_run_in_time(monkeypatch):
    with LLMServer(in_order("Hello", Fault.HTML_PAGE)) as server:
        async with client_for(server.url, retries=0) as client:
            assert (await converse(client, ["Hi"] * 30))[-1] == "HTTP 502: 502 Bad Gateway"
            monkeypatch.setattr(health, "OUTAGE_SECONDS", 0)
            with pytest.raises(ServiceError, match="502"):
                await client.reply(question())


async def test_many_turns_that_always_stall_are_no_outage(monkeypatch):
    monkeypatch.setattr(health, "OUTAGE_SECONDS", 0)
    with LLMServer(lambda body: Fault.STALL if last_user(body) == "stall" else "Hello") as server:
        async with client_for(server.url, concurrency=32, timeout=1, retries=1) as client:
            replies = await asyncio.gather(*(client.reply(question(t)) for t in ["stall"] * 25 + ["Hi"]))
    assert [bool(reply.error) for reply in replies] == [True] * 25 + [False]


@pytest.mark.parametrize("stream", [False, True])
async def test_under_random_faults_every_turn_has_its_own_answer_or_an_error(stream, monkeypatch):
    monkeypatch.setattr(http_body, "MAX_BODY", 2**19)
    # A stall needs a short timeout, which sound requests miss on a busy machine. It has tests of its own.
    faults = [fault for fault in Fault if fault is not Fault.STALL]
    with LLMServer(faulty(echo, rate=0.2, faults=faults)) as server:
        async with client_for(server.url, stream=stream, concurrency=32, timeout=120, retries=1) as client:
            replies = await asyncio.gather(*(client.reply(question(f"№{n}")) for n in range(300)))
    answered = {n: reply.text for n, reply in enumerate(replies) if not reply.error}
    assert answered == {n: f"You said: №{n}" for n in answered}
    assert 200 < len(answered) < 300


async def test_the_concurrency_limit_holds():
    with LLMServer(latency=0.01) as server:
        async with client_for(server.url, concurrency=3) as client:
            await asyncio.gather(*(client.reply(question()) for _ in range(30)))
    assert 1 < server.most_in_flight <= 3


async def test_latency_leaves_out_the_queue():
    with LLMServer(latency=0.02) as server:
        async with client_for(server.url, concurrency=1) as client:
            started = time.perf_counter()
            replies = await asyncio.gather(*(client.reply(question()) for _ in range(5)))
            elapsed = time.perf_counter() - started
    assert 0.09 < sum(reply.latency_ms for reply in replies) / 1000 <= elapsed


async def test_concurrency_backs_off_on_429_and_recovers():
    capacity, busy = 3, 0

    async def handler(body):
        nonlocal busy
        if busy >= capacity:
            return Fault.RATE_LIMIT
        busy += 1
        await asyncio.sleep(0.02)
        busy -= 1
        return "Hello"

    with LLMServer(handler) as server:
        async with client_for(server.url, concurrency=24, retries=5) as client:
            replies = await asyncio.gather(*(client.reply(question()) for _ in range(100)))
            assert [reply.text for reply in replies] == ["Hello"] * 100
            assert server.count < 175
            capacity, server.most_in_flight = 100, 0
            await asyncio.gather(*(client.reply(question()) for _ in range(150)))
    assert server.most_in_flight > 12


async def test_cancelled_requests_give_their_slots_back():
    with LLMServer(in_order(Fault.STALL)) as server:
        async with client_for(server.url, concurrency=2) as client:
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(asyncio.gather(*(client.reply(question()) for _ in range(9))), 0.1)
            server.handler = echo
            assert (await asyncio.wait_for(client.reply(question()), 20)).text == "You said: Hi"


@pytest.mark.parametrize("fault", [Fault.RESET, Fault.SERVER_ERROR, Fault.RATE_LIMIT, Fault.EMPTY])
async def test_an_agent_that_keeps_history_never_gets_a_turn_twice(waits, fault):
    with LLMServer(in_order(fault, "Hello")) as server:
        assert (await ask(server.url, keeps_history=True)).error
    assert (server.count, len(waits)) == (1, 1)


async def test_an_empty_answer_can_be_allowed():
    with LLMServer(in_order("")) as server:
        reply = await ask(server.url, question(allow_empty=True))
    assert (reply.text, reply.error, server.count) == ("", None, 1)


async def test_silence_after_a_tool_is_a_turn_of_tool_calls_only():
    with LLMServer(in_order(tool_call("weather", {}), "")) as server:
        reply = await ask(server.url, retries=1)
    assert ([m.role for m in reply.messages], reply.error, server.count) == (["assistant", "tool"], None, 3)
