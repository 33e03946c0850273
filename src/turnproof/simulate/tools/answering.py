"""Answering an agent's tool calls from a suite's mocks and handlers."""

import os
from collections.abc import Mapping
from uuid import uuid4

from turnproof.agents.protocol import AnswerCall
from turnproof.checks.arguments import arguments_of, includes
from turnproof.compare.tool_calls import call_fault
from turnproof.dialog import Message, ToolCall
from turnproof.simulate.tools.handlers import Caller, CallFailed, ToolUnavailable, call_handler
from turnproof.simulate.tools.mcp import call_mcp
from turnproof.simulate.tools.state import State, fresh_state
from turnproof.suite import AgentDefinition, Mock, Simulation, ToolDefinition
from turnproof.wire.chat import json_text


def tool_runner(
    agent: AgentDefinition,
    simulation: Simulation | None = None,
    *,
    environ: Mapping[str, str] = os.environ,
    conversation_id: str | None = None,
    state: State | None = None,
    calls: dict[str, int] | None = None,
) -> AnswerCall:
    """For one conversation: its `state` and its count of `calls` to sequences start afresh unless given.

    A call that the agent got wrong is answered with an error, as a real tool would answer it.
    Raises ToolUnavailable when the fault is the suite's: no mock, or a handler that is down.
    """
    mocks: dict[str, Mock] = {tool.name: tool for tool in agent.tools}
    mocks |= simulation.mocks if simulation else {}
    # A simulation's own mock replaces the server too.
    servers = {tool.name: tool.mcp for tool in agent.tools if simulation and mocks[tool.name] is tool}
    tools = agent.tool_definitions()
    state = fresh_state(agent, simulation) if state is None else state
    caller = Caller(conversation_id or uuid4().hex, state, environ)
    counts = {} if calls is None else calls

    async def result(call: ToolCall) -> object:
        if not mocks:
            raise ToolUnavailable(
                "The agent called {name}, and the suite defines no tools to answer it.", call.name
            )
        if call.name not in mocks:
            raise CallFailed(f"there is no tool {call.name}")
        if fault := call_fault(call, tools):
            raise CallFailed(fault.text)
        mock, arguments = mocks[call.name], arguments_of(call) or {}
        if not (server := servers.get(call.name)) and not mock.answers:
            raise _unanswered(call.name, mock)
        fitting = (index for index, case in enumerate(mock.cases) if includes(arguments, case.when))
        index = next(fitting, -1)
        chosen = mock if index < 0 else mock.cases[index]
        if chosen.sequence:
            case = f"{call.name} {index}"
            counts[case] = counts.get(case, 0) + 1
            return chosen.sequence[min(counts[case], len(chosen.sequence)) - 1]
        if chosen.mock is not None:
            return chosen.mock
        if server and not chosen.error and not mock.handler:
            return await call_mcp(server, call.name, arguments, caller)
        if chosen.error or not mock.handler:
            raise CallFailed(chosen.error or "nothing found for these arguments")
        schema = next(tool.parameters for tool in tools if tool.name == call.name)
        return await call_handler(mock.handler, arguments, schema.get("properties", arguments), caller)

    async def answer(call: ToolCall) -> Message:
        try:
            value, error = await result(call), None
        except CallFailed as failure:
            value, error = {"error": str(failure)}, str(failure)
        return Message("tool", json_text(value), tool_call_id=call.id, name=call.name, error=error)

    return answer


def _unanswered(name: str, mock: Mock) -> ToolUnavailable:
    if isinstance(mock, ToolDefinition) and mock.mcp:
        return ToolUnavailable(
            "The agent called {name}, which has no mock. Its MCP server answers in simulations only.", name
        )
    return ToolUnavailable("The agent called {name}, which has no mock in the suite.", name)
