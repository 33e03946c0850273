"""Answering an agent's tool calls from the results that the reference recorded. Nothing is executed."""

from collections.abc import Sequence
from dataclasses import replace

from turnproof.agents.protocol import AnswerCall, Reply
from turnproof.compare.tool_calls import same_call
from turnproof.dialog import Message, Tool, ToolCall, Turn, calls_with_results


def recorded_results(turn: Turn, tools: Sequence[Tool], varies: Sequence[str]) -> AnswerCall:
    """A call that the reference did not make gets no result, and so ends the turn."""
    recorded = calls_with_results(turn.reply)
    unused = list(range(len(recorded)))
    ends_with_a_result = bool(turn.reply) and turn.reply[-1].role == "tool"

    async def answer(call: ToolCall) -> Message | None:
        matches = [i for i, (known, _) in enumerate(recorded) if same_call(known, call, varies, tools)]
        if not matches:
            return None
        # The same call made twice may have had two results, so they are given in order.
        index = next((i for i in matches if i in unused), matches[-1])
        if index in unused:
            unused.remove(index)
        result = recorded[index][1]
        if result is None or (ends_with_a_result and not unused):
            return None
        return replace(result, tool_call_id=call.id)

    return answer


def lacks_result(turn: Turn, reply: Reply, tools: Sequence[Tool], varies: Sequence[str]) -> ToolCall | None:
    """The call that stopped an agent which did as the reference did, where the log left out its result."""
    if not reply.messages or not (reply.messages[-1].tool_calls or reply.messages[-1].role == "tool"):
        return None
    last_calls = turn.reply[-1].tool_calls if turn.reply else ()
    gaps = [call for call, result in calls_with_results(turn.reply) if not result and call not in last_calls]
    waiting = [call for call, result in calls_with_results(reply.messages) if result is None]
    recorded = [call for message in turn.reply for call in message.tool_calls]
    if not all(any(same_call(known, call, varies, tools) for known in recorded) for call in waiting):
        return None
    return next((call for call in waiting for gap in gaps if same_call(gap, call, varies, tools)), None)
