from tests.support.agent_calls import ask, client_for, question
from tests.support.llm_server import Fault, LLMServer, in_order, tool_call
from turnproof.agents import take_turn
from turnproof.agents.tool_loop import MAX_ROUNDS


async def test_a_call_without_a_result_ends_the_turn():
    async def nothing(call):
        return None

    with LLMServer(in_order(tool_call("refund", "{broken"))) as server:
        async with client_for(server.url) as client:
            reply = await take_turn(client, question(), nothing)
    assert [call.arguments for message in reply.messages for call in message.tool_calls] == ["{broken"]
    assert (reply.error, server.count) == (None, 1)


async def test_an_endless_loop_of_calls_is_an_error():
    with LLMServer(in_order(tool_call("weather", {}, call_id=None))) as server:
        reply = await ask(server.url)
    assert "still calling tools" in reply.error
    assert len({m.tool_call_id for m in reply.messages if m.role == "tool"}) == server.count == MAX_ROUNDS


async def test_an_error_keeps_the_calls_before_it():
    with LLMServer(in_order(tool_call("weather", {}), Fault.SERVER_ERROR)) as server:
        reply = await ask(server.url, retries=0)
    assert reply.error == "HTTP 500: Internal error"
    assert [message.role for message in reply.messages] == ["assistant", "tool"]
