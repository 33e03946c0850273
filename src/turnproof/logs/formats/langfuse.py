"""Langfuse: a trace or a CSV from the web app, or traces, sessions and observations from the API."""

from collections.abc import Iterator
from typing import Any

from turnproof.logs.source import Format, Source
from turnproof.logs.traces.dialogs import read_traces
from turnproof.logs.traces.spans import Span, span_time
from turnproof.messages import msg
from turnproof.wire.values import Json, as_id, as_list, as_text, first, unquoted

_OPERATIONS = {"GENERATION": "llm", "SPAN": None, "EVENT": "event"}


def _object(value: Any) -> Json:
    value = unquoted(value)
    return value if isinstance(value, dict) else {}


def _trace(record: Json, source: Source) -> Span:
    """The trace itself stands as the span above all its observations."""
    trace_id = as_id(record.get("id"), msg("the trace's id"))
    return Span(
        id=f"trace {trace_id}",
        parent=None,
        trace=trace_id,
        name=as_text(record.get("name")),
        start=span_time(record.get("timestamp")),
        end=None,
        input=record.get("input"),
        output=record.get("output"),
        operation="trace",
        session=as_text(first(record, "sessionId", "session_id")) or None,
        line=source.line,
    )


def _observation(record: Json, trace_id: str, known: set[str], source: Source) -> Span:
    metadata = _object(record.get("metadata"))
    attributes = {**_object(metadata.get("attributes")), "thread_id": metadata.get("thread_id")}
    listed = list(_object(record.get("toolDefinitions")).items())
    tools = unquoted(metadata.get("tools") or _object(record.get("modelParameters")).get("tools"))
    attributes["tools"] = tools if isinstance(tools, list) else [{"name": n, **_object(d)} for n, d in listed]
    parent = as_text(first(record, "parentObservationId", "parent_observation_id"))
    kind = as_text(record.get("type")).upper()
    return Span(
        id=as_text(record["id"]),
        parent=parent if parent in known else f"trace {trace_id}",
        trace=trace_id,
        name=as_text(record.get("name")),
        start=span_time(first(record, "startTime", "start_time")),
        end=span_time(first(record, "endTime", "end_time")),
        attributes=attributes,
        input=record.get("input"),
        output=record.get("output"),
        operation=_OPERATIONS.get(kind, kind),
        session=as_text(first(record, "sessionId", "session_id")) or None,
        error=as_text(record.get("statusMessage") or "failed") if record.get("level") == "ERROR" else None,
        line=source.line,
    )


def _spans(source: Source) -> Iterator[Span]:
    observations: list[tuple[Json, str, int | None]] = []
    has_text = False
    for line, record in source.grid.rows():
        source.line = line
        has_text |= first(record, "input", "output", "traces", "trace") is not None
        if _is_observation(record):
            observations.append((record, as_text(first(record, "traceId", "trace_id")), source.line))
            continue
        for holder in as_list(record.get("traces"), "traces") or [record]:
            trace = _trace(holder.get("trace") or holder, source)
            yield trace
            listed = holder.get("observations") or (holder.get("trace") or {}).get("observations") or []
            observations += [(each, trace.trace, source.line) for each in listed if isinstance(each, dict)]
    if not has_text and not any(first(record, "input", "output") for record, _, _ in observations):
        source.remarks.append(
            msg("No record has an input or an output. Ask Langfuse's API for them with fields=core,basic,io.")
        )
    known = {as_text(record["id"]) for record, _, _ in observations}
    for record, trace_id, source.line in observations:
        yield _observation(record, trace_id, known, source)


def _is_observation(record: Json) -> bool:
    is_timed = "startTime" in record or "start_time" in record
    return (
        is_timed and isinstance(record.get("type"), str) and first(record, "traceId", "trace_id") is not None
    )


def _recognises(source: Source) -> bool:
    head = source.first_row
    if (
        "observations" in source.head
        or isinstance(head.get("trace"), dict)
        or isinstance(head.get("traces"), list)
    ):
        return True
    signs = ("sessionId", "projectId", "project_id") if "input" in head else ()
    is_trace = {"id", "timestamp"} <= head.keys() and not head.keys().isdisjoint(
        (*signs, "htmlPath", "bookmarked")
    )
    return is_trace or (_is_observation(head) and "attributes" not in head)


FORMAT = Format(_recognises, lambda source: read_traces(_spans(source), source))
