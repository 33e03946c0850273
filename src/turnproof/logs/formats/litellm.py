"""LiteLLM's spend logs, and the standard payloads that it sends to buckets and callbacks."""

from collections import Counter
from collections.abc import Iterator

from turnproof.logs.formats.chats import read_records
from turnproof.logs.formats.mapped import has
from turnproof.logs.source import Format, Source
from turnproof.logs.tables.paths import at, decoded
from turnproof.messages import msg
from turnproof.wire.values import Json, as_text

_SESSION = "session_id|trace_id"


def _calls(source: Source) -> Iterator[Json]:
    rows = list(source.grid.rows())
    sizes = Counter(at(row, _SESSION) for _, row in rows)
    for source.line, row in rows:
        request = decoded(at(row, "proxy_server_request.body|proxy_server_request"))
        if not at(request, "messages|input"):
            request = {"messages": decoded(at(row, "messages")), "tools": at(row, "model_parameters.tools")}
        response = decoded(row.get("response")) or {}
        if not at(request, "messages|input") or "embedding" in as_text(row.get("call_type")):
            source.leave_out(msg("calls with no stored messages (see store_prompts_in_spend_logs)"))
        elif "litellm_truncated" in (text := as_text([request, response])) or "redacted-by-litellm" in text:
            source.leave_out(msg("calls whose text LiteLLM shortened or hid"))
        else:
            # A caller that names no session is given a new one for each call.
            session = at(row, _SESSION)
            yield {
                "session_id" if sizes[session] > 1 else "id": session or at(row, "request_id|id"),
                "request": request,
                "response": response,
                "timestamp": row.get("startTime"),
                "model": row.get("model"),
            }


FORMAT = Format(
    lambda source: has("call_type startTime", "request_id proxy_server_request")(source.first_row),
    lambda source: read_records(_calls(source), source),
)
