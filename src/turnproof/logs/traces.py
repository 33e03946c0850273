"""From spans to dialogs. Beside the conversation, a trace holds sub-agents, guardrails and wrappers."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate

from turnproof.dialog import Dialog, Message, ToolCall
from turnproof.logs.payloads import Certainty
from turnproof.logs.sessions import Sessions
from turnproof.logs.source import Source
from turnproof.logs.spans import Exchange, Span, read_exchange
from turnproof.logs.threads import Thread, call_key

_MAX_DEPTH = 200
#: A call is compared with this many of the latest threads of its trace.
_OPEN_THREADS = 20
_SIDE_CALLS = "model calls outside the conversation, such as sub-agents' and guardrails'"


def read_traces(spans: Iterable[Span], source: Source) -> Iterator[Dialog]:
    traces: dict[str, dict[str, Span]] = defaultdict(dict)
    for span in spans:
        traces[span.trace][span.id] = span
    found = []
    for spans_by_id in traces.values():
        conversations = list(_Trace(spans_by_id, source).conversations())
        if not conversations:
            source.leave_out("traces with no recorded messages")
        found += conversations
    sessions = Sessions(source)
    for span, session, thread in sorted(found, key=lambda each: _start(each[0])):
        source.line = span.line
        sessions.add(thread, span.trace, session)
    return sessions.dialogs()


def _start(span: Span) -> float:
    return span.start.timestamp() if span.start else 0.0


def _end(span: Span) -> float:
    return span.end.timestamp() if span.end else _start(span)


class _Trace:
    def __init__(self, spans: dict[str, Span], source: Source) -> None:
        self._by_id = spans
        self._source = source
        self._spans = sorted(spans.values(), key=_start)
        self._session = next((span.session for span in self._spans if span.session), None)
        self._tools = [s for s in self._spans if s.is_tool and not any(a.is_tool for a in self._ancestors(s))]
        self._tool_starts = [_start(tool) for tool in self._tools]
        self._latest_tool_ends = list(accumulate(map(_end, self._tools), max))

    def _ancestors(self, span: Span) -> Iterator[Span]:
        for _ in range(_MAX_DEPTH):
            if not (parent := self._by_id.get(span.parent or "")) or parent is span:
                return
            yield (span := parent)

    def _is_within_tool(self, span: Span) -> bool:
        """A sub-agent's spans are not always children of the tool that runs it, but they end before it."""
        earlier = bisect_left(self._tool_starts, _start(span))
        is_during = earlier > 0 and _end(span) < self._latest_tool_ends[earlier - 1]
        return is_during or any(ancestor.is_tool for ancestor in self._ancestors(span))

    def _session_of(self, span: Span) -> str | None:
        """The outermost one, as frameworks also give ids of their own to each run."""
        sessions = [each.session for each in (span, *self._ancestors(span)) if each.session]
        return sessions[-1] if sessions else self._session

    def conversations(self) -> Iterator[tuple[Span, str | None, Thread]]:
        spans = [span for span in self._spans if not span.is_tool]
        outside = [span for span in spans if not self._is_within_tool(span)]
        self._source.leave_out(_SIDE_CALLS, sum(s.is_model for s in spans) - sum(s.is_model for s in outside))
        calls = self._model_calls([span for span in outside if span.is_model])
        runs = self._runs([span for span in outside if not span.is_model])
        groups: dict[tuple[str | None, str | None], list[Exchange]] = {
            (self._session_of(r.span), r.span.id): [] for r in runs.values()
        }
        for call in calls:
            run_id = next((span.id for span in self._ancestors(call.span) if span.id in runs), None)
            owner = runs[run_id].span if run_id else call.span
            groups.setdefault((self._session_of(owner), run_id), []).append(call)
        for (session, run_id), group in groups.items():
            run = runs.get(run_id or "")
            thread = self._conversation(group, run)
            _fill_results(thread, self._tools_under(run))
            yield (run or group[0]).span, session, thread

    def _model_calls(self, spans: list[Span]) -> list[Exchange]:
        """Two instrumentations may record one call, one inside the other: the fuller record is kept."""
        calls = {span.id: call for span in spans if (call := read_exchange(span, self._source))}
        dropped = set()
        for call in calls.values():
            if outer := next((calls[s.id] for s in self._ancestors(call.span) if s.id in calls), None):
                dropped.add((call if outer.certainty > call.certainty else outer).span.id)
        return [call for call in calls.values() if call.span.id not in dropped]

    def _runs(self, spans: list[Span]) -> dict[str, Exchange]:
        """The outermost spans that hold a question: what the user asked, and was told."""
        runs: dict[str, Exchange] = {}
        for span in sorted(spans, key=lambda span: sum(1 for _ in self._ancestors(span))):
            if not any(ancestor.id in runs for ancestor in self._ancestors(span)):
                run = read_exchange(span, self._source)
                if run and run.thread.steps and (run.certainty is Certainty.MESSAGES or _is_agents(span)):
                    runs[span.id] = run
        return runs

    def _tools_under(self, run: Exchange | None) -> list[Span]:
        return [tool for tool in self._tools if not run or any(s is run.span for s in self._ancestors(tool))]

    def _conversation(self, calls: list[Exchange], run: Exchange | None) -> Thread:
        threads = _threads(calls)
        best = max(threads, key=lambda each: _likeness(each[0], run), default=None)
        if run and (best is None or not best[0].steps or _is_unrelated(best[0], run)):
            self._source.leave_out(_SIDE_CALLS, len(calls))
            return _with_calls_from(run.thread, self._tools_under(run))
        assert best
        self._source.leave_out(_SIDE_CALLS, len(calls) - best[1])
        return _as_the_user_saw_it(best[0], run) if run else best[0]


def _is_agents(span: Span) -> bool:
    """The input of a retriever or a parser is text as well, but is not what the user wrote."""
    return span.operation in ("", "invoke_agent", "agent", "chain", "workflow", "span", "trace")


def _threads(calls: list[Exchange]) -> list[tuple[Thread, int]]:
    """The separate conversations that these calls hold, each with its number of calls."""
    threads: list[Thread] = []
    counts: dict[int, int] = defaultdict(int)
    for call in calls:
        later = call.thread
        thread = next((t for t in reversed(threads[-_OPEN_THREADS:]) if _goes_on(t, later)), None)
        if thread:
            thread.extend(
                later,
                same_turn_possible=thread.last.asked == later.last.asked
                and len(later.steps) <= len(thread.steps),
            )
        else:
            threads.append(thread := later)
        counts[id(thread)] += 1
    return [(thread, counts[id(thread)]) for thread in threads]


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


def _likeness(thread: Thread, run: Exchange | None) -> tuple[bool, ...] | tuple[int, ...]:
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
    if seen.answer and step.answer and seen.answer != step.answer and run.answer_certainty >= Certainty.TEXT:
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
    unused = list(tools)
    for step in reversed(thread.steps):
        for index, call in enumerate(step.calls):
            named = [tool for tool in unused if tool.tool_name == call.name]
            key = call_key(call.name, call.arguments)
            matches = [tool for tool in named if call.id and tool.call_id == call.id]
            matches = matches or [tool for tool in named if call_key(call.name, tool.arguments) == key]
            if not (matches := matches or (named if index not in step.results else [])):
                continue
            unused = [tool for tool in unused if tool is not matches[0]]
            if result := matches[0].result:
                known = step.results.setdefault(index, result)
                step.results[index] = replace(known, error=known.error or result.error)
