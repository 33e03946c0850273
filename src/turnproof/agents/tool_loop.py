"""One turn of an agent: its answer, and as many rounds of tool calls as it needs on the way."""

from collections.abc import Sequence
from dataclasses import replace

from turnproof.agents.protocol import AnswerCall, Replier, Reply, Request, Usage
from turnproof.dialog import Message, ToolCall, calls_with_results
from turnproof.messages import msg

MAX_ROUNDS = 30


async def take_turn(client: Replier, request: Request, answer_call: AnswerCall) -> Reply:
    """All new assistant and tool messages. After an error they are those that came before it."""
    messages: list[Message] = []
    usage, latency_ms, error = Usage(), 0.0, None
    for _ in range(MAX_ROUNDS):
        reply = await client.reply(
            replace(request, messages=[*request.messages, *messages]) if messages else request
        )
        messages += reply.messages
        usage += reply.usage
        latency_ms += reply.latency_ms
        error = reply.error
        calls = _open_calls(reply.messages)
        results = await _answer(calls, answer_call)
        messages += results
        if not calls or len(results) < len(calls):
            break
    else:
        error = msg("the agent was still calling tools after {limit} rounds", MAX_ROUNDS)
    return Reply(tuple(map(_without_private_metadata, messages)), usage, latency_ms, reply.cut_off, error)


def _open_calls(messages: Sequence[Message]) -> list[ToolCall]:
    """Calls that the agent waits for. Those that it went on from, it has dealt with itself."""
    last = max((i for i, message in enumerate(messages) if message.role == "assistant"), default=0)
    return [call for call, result in calls_with_results(messages[last:]) if result is None]


async def _answer(calls: Sequence[ToolCall], answer_call: AnswerCall) -> list[Message]:
    results = []
    for call in calls:
        result = await answer_call(call)
        if result is None:
            break
        results.append(replace(result, tool_call_id=call.id, name=call.name))
    return results


def _without_private_metadata(message: Message) -> Message:
    """Protocols keep reasoning under keys that start with "_", to hand it back within the turn."""
    if not message.metadata:
        return message
    return replace(message, metadata={k: v for k, v in message.metadata.items() if not k.startswith("_")})
