"""A suite's mocks as a replay uses them: only for calls that the reference has no result for."""

from turnproof.agents.protocol import AnswerCall
from turnproof.checks.arguments import arguments_of, includes
from turnproof.dialog import Message, ToolCall
from turnproof.simulate.tools.answering import tool_runner
from turnproof.suite import AgentDefinition


def replay_mocks(agent: AgentDefinition, run_handlers: bool, conversation_id: str) -> AnswerCall:
    """A handler acts on a real system, so it runs only when asked for."""
    run = tool_runner(agent, conversation_id=conversation_id)
    tools = {tool.name: tool for tool in agent.tools}

    async def answer(call: ToolCall) -> Message | None:
        if not (tool := tools.get(call.name)):
            return None
        has_case = any(includes(arguments_of(call) or {}, case.when) for case in tool.cases)
        has_default = run_handlers if tool.handler else bool(tool.kinds)
        return await run(call) if has_case or has_default else None

    return answer
