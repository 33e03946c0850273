"""One conversation between a user and the agent."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace

from turnproof.agents import take_turn
from turnproof.agents.protocol import AnswerCall, Replier, Request
from turnproof.dialog import Message, Tool
from turnproof.errors import blaming
from turnproof.messages import msg
from turnproof.messages.terms import term
from turnproof.simulate.results import Ending
from turnproof.simulate.tools.handlers import ToolUnavailable
from turnproof.simulate.users.user import Interrupted, User, visible

NO_ANSWER_AFTER_TOOL = msg("empty answer after the tool's result")


def fell_silent(reply: Sequence[Message]) -> bool:
    """Whether nobody, not even a human operator, said anything after the last tool's result."""
    last = next((m for m in reversed(reply) if m.role == "tool" or m.content.strip()), None)
    return last is not None and last.role == "tool"


class AgentFailed(Interrupted):
    def __init__(self, error: str) -> None:
        super().__init__("error", msg("The agent failed: {error}", error))


@dataclass
class Conversation:
    agent: Replier
    tools: Sequence[Tool]
    answer_call: AnswerCall
    #: Holds all that was said, also after an interruption.
    messages: list[Message]
    on_change: Callable[[], Awaitable[None]]
    id: str
    seed: int | None = None
    latencies_ms: list[float] = field(default_factory=list)

    async def play(self, user: User, max_turns: int, *, agent_first: bool = False) -> Ending:
        """Raises Interrupted when there is nothing fair to judge."""
        if agent_first:
            await self._agent_turn(None)
        last = max((message.turn_id or 0 for message in self.messages), default=0)
        for turn in range(last + 1, last + max_turns + 1):
            text = await user.speak(visible(self.messages))
            if text is not None:
                await self._add([Message("user", text, turn)], turn)
                await self._agent_turn(turn)
            if user.ending:
                return user.ending
        return "max_turns"

    async def _agent_turn(self, turn: int | None) -> None:
        request = Request(tuple(self.messages), self.id, self.tools, seed=self.seed)
        try:
            with blaming(term("agent")):
                reply = await take_turn(self.agent, request, self.answer_call)
        except ToolUnavailable as failure:
            await self._add([Message("assistant", error=str(failure))], turn)
            raise Interrupted("error", str(failure)) from None
        if error := reply.error or (NO_ANSWER_AFTER_TOOL if fell_silent(reply.messages) else None):
            await self._add([*reply.messages, Message("assistant", error=error)], turn)
            raise AgentFailed(error)
        self.latencies_ms.append(round(reply.latency_ms, 1))
        *earlier, last = reply.messages
        if reply.cut_off:
            last = replace(last, metadata={**last.metadata, "finish_reason": "length"})
        await self._add([*earlier, last], turn)

    async def _add(self, messages: Sequence[Message], turn: int | None) -> None:
        self.messages += [m if m.turn_id == turn else replace(m, turn_id=turn) for m in messages]
        await self.on_change()
