"""Google ADK eval sets: `eval_cases` of invocations, and the older lists of `query` and `reference`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from turnproof.dialog import Dialog, Message
from turnproof.logs.source import Format, Source
from turnproof.messages import msg
from turnproof.wire.building import build_dialog
from turnproof.wire.items import read_items
from turnproof.wire.tools import read_call, read_tools
from turnproof.wire.values import Json, as_list, as_object, as_text, first


def _fields(value: Any, what: str) -> Json:
    """ADK writes its own fields in snake case or camel case."""
    return {
        re.sub("(?<=[a-z])([A-Z])", r"_\1", k).lower(): v for k, v in as_object(value or {}, what).items()
    }


def _content(content: Any, role: str, source: Source) -> list[Message]:
    parts = content.get("parts") if isinstance(content, dict) else content
    messages = read_items([{"role": role, "parts": parts}], source)
    return [m for m in messages if m.content or m.tool_calls or m.role != "assistant"]


def _calls(uses: Any, results: list[Message]) -> list[Message]:
    """Each call with its result, if there is one: the set lists them in the order that they were made."""
    messages = []
    for use in as_list(uses, msg("tool uses")):
        call = read_call(use)
        messages.append(Message("assistant", tool_calls=(call,)))
        own = (
            r for r in results if r.name == call.name and (not call.id or r.tool_call_id in (call.id, None))
        )
        if result := next(own, None):
            results.remove(result)
            messages.append(result)
        elif "mock_tool_output" in use:
            messages.append(Message("tool", as_text(use["mock_tool_output"]), name=call.name))
    return messages


def _turn(question: list[Message], work: list[Message], answer: list[Message]) -> list[Message]:
    """Remarks made along the way are history: only the final response is the reference."""
    work = [m if m.tool_calls or m.role == "tool" else replace(m, scored=False) for m in work]
    if work and answer and not work[-1].scored and work[-1].content == answer[0].content:
        work.pop()
    # An invocation with nothing expected of it is still a turn of its own, not the start of the next.
    return [*question, *([*work, *answer] or [Message("assistant", scored=False)])]


def _old_turn(turn: Json, source: Source) -> list[Message]:
    remarks = as_list(turn.get("expected_intermediate_agent_responses"), msg("intermediate responses"))
    work = [Message("assistant", as_text(remark.get("text"))) for remark in remarks if remark.get("text")]
    work += _calls(turn.get("expected_tool_use"), [])
    question = [Message("user", as_text(turn["query"]))]
    return _turn(question, work, _content(turn.get("reference"), "model", source))


def _invocation(turn: Json, source: Source) -> list[Message]:
    steps = _fields(turn.get("intermediate_data"), "intermediate_data")
    work = []
    for _, parts in as_list(steps.get("intermediate_responses"), "intermediate_responses"):
        work += _content(parts, "model", source)
    responses = [
        {"function_response": each} for each in as_list(steps.get("tool_responses"), "tool_responses")
    ]
    work += _calls(steps.get("tool_uses"), _content(responses, "model", source))
    for event in as_list(steps.get("invocation_events"), "invocation_events"):
        work += _content(event.get("content"), "model", source)
    time = as_text(turn.get("creation_timestamp") or None) or None
    question = [replace(m, timestamp=time) for m in _content(turn["user_content"], "user", source)]
    return _turn(question, work, _content(turn.get("final_response"), "model", source))


def _dialog(name: str, case: Json, source: Source) -> Dialog:
    turns = [
        _fields(turn, msg("a turn"))
        for turn in as_list(first(case, "conversation", "data"), msg("a conversation"))
    ]
    messages = [m for turn in turns for m in (_old_turn if "query" in turn else _invocation)(turn, source)]
    agents = _fields(turns[0].get("app_details"), "app_details").get("agent_details") or {}
    details = [_fields(agent, "agent_details") for agent in agents.values()]
    if details and details[0].get("instructions"):
        messages.insert(0, Message("system", as_text(details[0]["instructions"])))
    tools = {t.name: t for agent in details for t in read_tools(agent.get("tool_declarations"), source)}
    metadata = {k: case[k] for k in ("session_input", "initial_session", "initial_state") if case.get(k)}
    return build_dialog(name, messages, tuple(tools.values()), metadata)


def _cases(source: Source) -> Iterator[Json]:
    if "query" in source.head:
        yield {"data": list(source.records())}
        return
    for value in source.records():
        record = {"data": value} if isinstance(value, list) else _fields(value, msg("an eval set"))
        yield from (_fields(case, msg("an eval case")) for case in record.get("eval_cases", [record]))


def _read(source: Source) -> Iterator[Dialog]:
    for number, case in enumerate(_cases(source), start=1):
        name = as_text(first(case, "eval_id", "name")).strip() or str(number)
        if first(case, "conversation", "data"):
            yield _dialog(name, case, source)
        else:
            source.leave_out(msg("eval cases with no recorded conversation"))


def _is_old_turn(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and "query" in value
        and ("expected_tool_use" in value or "reference" in value)
    )


def _recognises(source: Source) -> bool:
    head = source.head
    if not head.keys().isdisjoint(("eval_cases", "evalCases", "eval_id", "evalId")) or _is_old_turn(head):
        return True
    turns = head.get("data") if head else next(iter(source.sample), None)
    return isinstance(turns, list) and any(map(_is_old_turn, turns[:1]))


FORMAT = Format(_recognises, _read)
