"""Telling the conversation with the user from the other model calls of one run."""

from collections import Counter
from dataclasses import replace
from itertools import islice

from turnproof.dialog import Message, ToolCall
from turnproof.logs.traces.exchanges import Exchange
from turnproof.logs.traces.spans import Span
from turnproof.logs.traces.threads import Thread, call_key
from turnproof.wire.payloads import Certainty

#: A call is compared with this many of the latest threads of its trace.
_OPEN_THREADS = 20


def main_thread(calls: list[Exchange], tools: list[Span], run: Exchange | None) -> tuple[Thread, int]:
    """The conversation, and how many of the calls belong to it. `run` is the span around them all."""
    candidates = _threads(calls) or [(Thread([], []), 0)]
    thread, used = max(candidates, key=lambda each: _likeness(each[0], run))
    if run and (not thread.steps or _is_unrelated(thread, run)):
        thread, used = _with_calls_from(run.thread, tools), 0
    elif run:
        thread = _as_the_user_saw_it(thread, run)
    _fill_results(thread, tools)
    return thread, used


def _threads(calls: list[Exchange]) -> list[tuple[Thread, int]]:
    """The separate conversations that these calls hold, each with its number of calls."""
    threads: Counter[Thread] = Counter()
    for call in calls:
        later = call.thread
        thread = next((t for t in islice(reversed(threads), _OPEN_THREADS) if _goes_on(t, later)), None)
        if thread:
            thread.extend(
                later,
                same_turn_possible=thread.last.asked == later.last.asked
                and len(later.steps) <= len(thread.steps),
            )
        threads[thread or later] += 1
    return list(threads.items())


def _goes_on(thread: Thread, later: Thread) -> bool:
    if not later.steps:
        return True
    is_same_agent = thread.instructions == later.instructions
    anchor = thread.anchor(later)
    if anchor is None:
        return is_same_agent and bool(thread.system)
    # A guardrail or a router is given the same question, but nobody carries on from its answer.
    is_carried_on = later.steps[anchor].answer == thread.last.answer or bool(
        later.steps[anchor].calls and later.resumes
    )
    return is_same_agent or not thread.last.answer or is_carried_on


def _overlap(one: str, other: str) -> bool:
    return bool(one and other) and (one in other or other in one)


def _likeness(thread: Thread, run: Exchange | None) -> tuple[int, ...]:
    """How much a thread looks like the conversation with the user."""
    is_told = run is not None and _overlap(thread.last.answer, run.thread.last.answer)
    is_asked = run is not None and _overlap(thread.last.asked, run.thread.last.asked)
    is_exact = run is not None and thread.last.answer == run.thread.last.answer
    return (
        is_told and is_exact,
        is_told and is_asked,
        is_asked,
        is_told,
        len(thread.steps),
        bool(thread.last.calls),
        len(thread.last.answer),
    )


def _is_unrelated(thread: Thread, run: Exchange) -> bool:
    """In a pipeline of prompts, no model call holds the user's own question."""
    is_clear = run.certainty >= Certainty.TEXT and bool(run.thread.last.answer)
    return is_clear and not any(_overlap(step.asked, run.thread.last.asked) for step in thread.steps)


def _as_the_user_saw_it(thread: Thread, run: Exchange) -> Thread:
    """A model call wraps the question in a template, and its answer may be edited before it is shown."""
    step, seen = thread.last, run.thread.last
    thread.system = thread.system or run.thread.system
    thread.tools = thread.tools or run.thread.tools
    if run.certainty >= Certainty.TEXT and step.question and seen.asked and seen.asked in step.asked:
        step.question = (
            replace(step.question, content=seen.asked) if seen.asked != step.asked else step.question
        )
    # A root's plain output may be a printed object, so it counts only as an excerpt of the model's.
    is_shown = run.answer_certainty is Certainty.MESSAGES or (
        run.answer_certainty is Certainty.TEXT and seen.answer in step.answer
    )
    if is_shown and seen.answer and step.answer and seen.answer != step.answer:
        step.said.pop()
    if seen.answer and not step.answer and (run.answer_certainty >= Certainty.TEXT or step.calls):
        step.add(seen.said[-1:])
    return thread


def _with_calls_from(thread: Thread, tools: list[Span]) -> Thread:
    """Where no model call was recorded, the tools' own spans tell what was called."""
    if not thread.last.calls:
        calls = [ToolCall(tool.call_id, tool.tool_name, tool.arguments) for tool in tools]
        thread.last.said[:0] = [Message("assistant", tool_calls=(call,)) for call in calls]
        thread.last.calls = calls
    return thread


def _fill_results(thread: Thread, tools: list[Span]) -> None:
    """The result of the last call is in no later request, and a failure is flagged only on its span."""
    unused = [(tool, call_key(tool.tool_name, tool.arguments)) for tool in reversed(tools)]
    calls = [(step, index, call) for step in thread.steps for index, call in enumerate(step.calls)]
    for step, index, call in reversed(calls):
        key = call_key(call.name, call.arguments)
        named = [n for n, (_, (name, _)) in enumerate(unused) if name == call.name]
        matches = [n for n in named if call.id and unused[n][0].call_id == call.id]
        matches += [n for n in named if unused[n][1] == key]
        matches += named if index not in step.results else []
        if matches and (result := unused.pop(matches[0])[0].result):
            known = step.results.setdefault(index, result)
            step.results[index] = replace(known, error=known.error or result.error)
