"""OpenTelemetry spans of model and agent calls: OTLP JSON, or flat as the SDKs' exporters write them."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from turnproof.dialog import Dialog
from turnproof.logs.source import Format, Source
from turnproof.logs.traces.dialogs import read_traces
from turnproof.logs.traces.spans import Span, span_time
from turnproof.messages import msg
from turnproof.wire.values import Json, as_list, as_object, as_text, first

_LEVELS = (
    *(
        "resourceSpans",
        "resource_spans",
        "batches",
        "scopeSpans",
        "scope_spans",
        "instrumentationLibrarySpans",
    ),
    *("spans", "resourceLogs", "resource_logs", "scopeLogs", "scope_logs", "logRecords", "log_records"),
)


def _value(value: Any) -> Any:
    """OTLP wraps each value in an object that names its type."""
    if not isinstance(value, dict) or len(value) != 1:
        return value
    ((kind, inner),) = value.items()
    if kind in ("arrayValue", "array_value"):
        return [_value(item) for item in inner.get("values", [])]
    if kind in ("kvlistValue", "kvlist_value"):
        return _attributes(inner.get("values", []))
    if (
        kind in ("intValue", "int_value")
        and str(inner).removeprefix("-").isdecimal()
        and len(str(inner)) < 20
    ):
        return int(inner)
    return inner if kind.endswith(("Value", "_value")) else value


def _attributes(value: Any) -> Json:
    if isinstance(value, list):
        return {as_text(pair["key"]): _value(pair.get("value")) for pair in value}
    return dict(as_object(value or {}, "attributes"))


def _leaves(value: Any) -> Iterator[Json]:
    if isinstance(value, list):
        for item in value:
            yield from _leaves(item)
    elif levels := [name for name in _LEVELS if name in as_object(value, msg("a span"))]:
        yield from _leaves([value[name] or [] for name in levels])
    elif not value.keys() <= {"resource", "scope", "schemaUrl"}:
        yield value


def _ids(record: Json) -> tuple[str, str]:
    holder = first(record, "context", "spanContext") or record
    return as_text(first(holder, "trace_id", "traceId")), as_text(first(holder, "span_id", "spanId", "id"))


def _event(record: Json) -> tuple[str, Json]:
    attributes = _attributes(record.get("attributes"))
    body = _value(record.get("body"))
    name = first(record, "name", "event_name", "eventName") or attributes.get("event.name")
    return as_text(name), attributes | (body if isinstance(body, dict) else {})


def _span(record: Json, logged: list[tuple[str, Json]], number: int, line: int | None) -> Span:
    trace, span_id = _ids(record)
    attributes = _attributes(record.get("attributes"))
    status = record.get("status")
    status = status if isinstance(status, dict) else {"code": status}
    has_failed = as_text(first(status, "code", "status_code")).upper().endswith(("ERROR", "2"))
    cause = first(status, "message", "description") or attributes.get("error.type") or "failed"
    parent = first(record, "parent_span_id", "parentSpanId", "parent_id", "parentId")
    return Span(
        id=span_id or f"#{number}",
        parent=as_text(parent) or None,
        trace=trace or str(number),
        name=as_text(record.get("name")),
        start=span_time(
            first(record, "start_time", "startTimeUnixNano", "start_time_unix_nano", "startTime")
        ),
        end=span_time(first(record, "end_time", "endTimeUnixNano", "end_time_unix_nano", "endTime")),
        attributes=attributes,
        events=[*map(_event, as_list(first(record, "events", "span_events"), "events")), *logged],
        error=as_text(cause) if has_failed or "error.type" in attributes else None,
        line=line,
    )


def _spans(source: Source) -> Iterator[Span]:
    """Message content may come apart from its span, in log records."""
    records = []
    logged = defaultdict(list)
    for record in (leaf for value in source.records() for leaf in _leaves(value)):
        if "body" in record or "eventName" in record:
            logged[_ids(record)].append(_event(record))
        else:
            records.append((record, source.line))
    for number, (record, source.line) in enumerate(records, start=1):
        yield _span(record, logged.pop(_ids(record), []), number, source.line)
    for (trace, span_id), events in logged.items():
        yield Span(span_id, None, trace, "", None, None, events=events, operation="chat")


def _read(source: Source) -> Iterator[Dialog]:
    yield from read_traces(_spans(source), source)
    if source.left_out.get(msg("traces with no recorded messages")):
        source.remarks.append(
            msg(
                "Instrumentations record messages only when asked to, usually by "
                "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT."
            )
        )


def _recognises(source: Source) -> bool:
    head = source.head
    if not head.keys().isdisjoint(_LEVELS):
        return True
    has_ids = not head.keys().isdisjoint(("span_id", "spanId", "trace_id", "traceId", "context", "name"))
    return has_ids and "attributes" in head and "role" not in head


FORMAT = Format(_recognises, _read)
