"""From spans to dialogs. Beside the conversation, a trace holds sub-agents, guardrails and wrappers."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate

from turnproof.dialog import Dialog
from turnproof.logs.source import Source
from turnproof.logs.traces.exchanges import Exchange, defined_tools, read_exchange
from turnproof.logs.traces.main_thread import main_thread
from turnproof.logs.traces.sessions import Sessions
from turnproof.logs.traces.spans import Span
from turnproof.logs.traces.threads import Thread
from turnproof.messages import msg
from turnproof.wire.payloads import Certainty

_MAX_DEPTH = 200
_SIDE_CALLS = msg("model calls outside the conversation, such as sub-agents' and guardrails'")


def read_traces(spans: Iterable[Span], source: Source) -> Iterator[Dialog]:
    traces: dict[str, dict[str, Span]] = defaultdict(dict)
    for span in spans:
        traces[span.trace][span.id] = span
    found = []
    for spans_by_id in traces.values():
        conversations = list(_Trace(spans_by_id, source).conversations())
        if not conversations:
            source.leave_out(msg("traces with no recorded messages"))
        found += conversations
    sessions = Sessions(source)
    for span, session, thread in sorted(found, key=lambda each: (_start(each[0]), len(each[2].steps))):
        source.line = span.line
        sessions.add(thread, span.trace, session, follows=span.trace)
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
        calls_by_run = defaultdict(list)
        for call in calls:
            calls_by_run[self._run_id(call.span, runs)].append(call)
        tools_by_run = defaultdict(list)
        for tool in self._tools:
            tools_by_run[self._run_id(tool, runs)].append(tool)
        if calls and list(calls_by_run) == [None]:
            yield from self._without_runs(calls)
            return
        self._source.leave_out(_SIDE_CALLS, len(calls_by_run[None]))
        for run_id, run in runs.items():
            thread = self._conversation(calls_by_run[run_id], tools_by_run[run_id], run)
            yield run.span, self._session_of(run.span), thread

    def _run_id(self, span: Span, runs: dict[str, Exchange]) -> str | None:
        return next((ancestor.id for ancestor in self._ancestors(span) if ancestor.id in runs), None)

    def _without_runs(self, calls: list[Exchange]) -> Iterator[tuple[Span, str | None, Thread]]:
        by_session = defaultdict(list)
        for call in calls:
            by_session[self._session_of(call.span)].append(call)
        for session, own in by_session.items():
            tools = [tool for tool in self._tools if self._session_of(tool) == session]
            yield own[0].span, session, self._conversation(own, tools, None)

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

    def _conversation(self, calls: list[Exchange], tools: list[Span], run: Exchange | None) -> Thread:
        thread, used = main_thread(calls, tools, run)
        if not thread.tools and calls:
            # Some frameworks define the tools once, on the agent's span above the model calls.
            above = {span.id: span for call in calls for span in self._ancestors(call.span)}
            with self._source.counting_apart():
                thread.tools = {t.name: t for s in above.values() for t in defined_tools(s, self._source)}
        self._source.leave_out(_SIDE_CALLS, len(calls) - used)
        return thread


def _is_agents(span: Span) -> bool:
    """The input of a retriever or a parser is text as well, but is not what the user wrote."""
    return span.operation in ("", "invoke_agent", "agent", "chain", "workflow", "span", "trace")
