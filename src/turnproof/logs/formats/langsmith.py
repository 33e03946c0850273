"""LangSmith's runs, flat or nested, and the examples of its data sets."""

from collections.abc import Iterator

from turnproof.logs.formats.mapped import has
from turnproof.logs.source import Format, Source
from turnproof.logs.tables.paths import at, decoded
from turnproof.logs.traces.dialogs import read_traces
from turnproof.logs.traces.spans import Span, span_time
from turnproof.wire.values import Json, as_list, as_text

# A run's own `session_id` is its project.
_THREAD = "|".join(
    f"{holder}.{name}"
    for name in ("thread_id", "session_id", "conversation_id")
    for holder in ("extra.metadata", "metadata")
)


def _spans(run: Json, own_id: str, parent: Span | None, line: int) -> Iterator[Span]:
    kind = as_text(run.get("run_type") or "chain")
    span = Span(
        id=as_text(run.get("id")) or own_id,
        parent=as_text(run.get("parent_run_id")) or (parent.id if parent else None),
        trace=as_text(run.get("trace_id")) or (parent.trace if parent else as_text(run.get("id")) or own_id),
        name=as_text(run.get("name")),
        start=span_time(run.get("start_time")),
        end=span_time(run.get("end_time")),
        attributes={"tools": at(run, "extra.invocation_params.tools")},
        input=decoded(run.get("inputs")),
        output=at(run, "outputs.output.content|outputs.output|outputs")
        if kind == "tool"
        else decoded(run.get("outputs")),
        operation=kind,
        session=as_text(at(run, _THREAD)) or None,
        error=as_text(run.get("error")) or None,
        line=line,
    )
    yield span
    for number, child in enumerate(as_list(run.get("child_runs"), "child_runs")):
        yield from _spans(child, f"{own_id}.{number}", span, line)


def _all_spans(source: Source) -> Iterator[Span]:
    for number, (line, run) in enumerate(source.grid.rows(), start=1):
        source.line = line
        yield from _spans(run, str(number), None, line)


def _recognises(source: Source) -> bool:
    run = source.first_row
    return has("run_type inputs")(run) or all(
        isinstance(run.get(name), dict) for name in ("inputs", "outputs")
    )


FORMAT = Format(_recognises, lambda source: read_traces(_all_spans(source), source))
