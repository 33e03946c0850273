"""Files of conversations or API calls. The vendors' formats differ in names, and share this reader."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from turnproof.dialog import Dialog
from turnproof.logs.branches import last_branch
from turnproof.logs.source import Source
from turnproof.logs.tables.headers import HEADERS, header_name
from turnproof.logs.times import Clock
from turnproof.logs.traces.sessions import Sessions
from turnproof.logs.traces.threads import Thread
from turnproof.messages import msg
from turnproof.wire.building import build_dialog
from turnproof.wire.items import is_item, read_items
from turnproof.wire.payloads import (
    HISTORY_FIELDS,
    SYSTEM_FIELDS,
    TOOL_FIELDS,
    Payload,
    read_request,
    read_response,
    with_system,
)
from turnproof.wire.values import Json, Malformed, as_id, as_object, as_text, first, shown, unquoted

_SESSION_FIELDS = ("dialog_id", "conversation_id", "session_id", "thread_id", "chat_id")
_RESPONSE_FIELDS = ("response", "output", "completion", "preferred_output", "chosen")
_TIME_FIELDS = ("timestamp", "created_at", "created")
_ROW_FIELDS = {*HEADERS["dialog_id"][0], *HEADERS["dialog_id"][1], "turn id"} - {"id"}
_CARRIED_OVER = frozenset(
    {*HISTORY_FIELDS, *SYSTEM_FIELDS, *TOOL_FIELDS, *_RESPONSE_FIELDS, *_SESSION_FIELDS}
    | {"id", "request", "body", "params", "choices"}
)


def _body(value: Any) -> Any:
    """The JSON of a request or response, out of the wrapper that a batch file or a proxy's log adds."""
    value = unquoted(value)
    inner = first(value, "parsed_body", "body", "params") if isinstance(value, dict) else None
    return value if inner is None or first(value, *HISTORY_FIELDS) else unquoted(inner)


def request_of(record: Any) -> Json:
    if not isinstance(record, dict):
        return {"messages": record}
    request = _body(record.get("request") or record)
    return request if isinstance(request, dict) else {}


def _is_bare_item(record: Any) -> bool:
    """A message of a file that is one conversation; with a dialog's id it would be a table's row."""
    if not is_item(record) or "messages" in record:
        return False
    return not any(header_name(name) in _ROW_FIELDS for name in record)


def _records(source: Source) -> Iterator[Any]:
    if source.sample and _is_bare_item(source.sample[0]):
        source.remarks.append(msg("No field names a dialog, so the file is read as one (see --columns)."))
        yield list(source.records())
        return
    if "custom_id" in source.head:
        yield from _batch(source)
        return
    for record in source.records():
        yield from (
            record["interactions"] if isinstance(record, dict) and "interactions" in record else [record]
        )


def _batch(source: Source) -> Iterator[Json]:
    """A batch's requests and results come in two files, in any order. Joined, they pair up by `custom_id`."""
    lines = [(as_object(value, msg("each line")), source.line) for value in source.records()]
    results: dict[str, deque[Json]] = defaultdict(deque)
    for record, _ in lines:
        if is_batch_result(record):
            results[as_text(record.get("custom_id"))].append(record)
    for record, source.line in lines:
        if is_batch_result(record):
            continue
        if own := results.get(as_text(record.get("custom_id"))):
            result = own.popleft()
            response = result.get("response") or (result.get("result") or {}).get("message") or {}
            if result.get("error") or response.get("status_code", 200) != 200 or not response:
                source.leave_out(msg("failed requests"))
                continue
            record = {**record, "response": response}
        yield record
    if unpaired := sum(map(len, results.values())):
        source.leave_out(msg("results with no request; join the batch's input file and its output"), unpaired)


def is_batch_result(record: Json) -> bool:
    has_outcome = "error" in record or isinstance(first(record, "response", "result"), dict)
    has_request = not record.keys().isdisjoint((*HISTORY_FIELDS, "body", "params", "request"))
    return "custom_id" in record and has_outcome and not has_request


def sample_requests(source: Source) -> list[Json]:
    """The first records as requests, for recognising a format."""
    if source.sample and _is_bare_item(source.sample[0]):
        return [{"messages": source.sample}]
    calls = source.head.get("interactions")
    return [request_of(record) for record in (calls if isinstance(calls, list) else source.sample)]


def sample_items(source: Source, *fields: str) -> list[Json]:
    histories = (first(request, *fields) for request in sample_requests(source))
    return [
        item for items in histories if isinstance(items, list) for item in items if isinstance(item, dict)
    ]


def _session(record: Json) -> str | None:
    for holder in (record, request_of(record), request_of(record).get("metadata")):
        if isinstance(holder, dict) and (value := first(holder, *_SESSION_FIELDS)) not in (None, ""):
            return as_id(value)
    conversation = request_of(record).get("conversation")
    return conversation if isinstance(conversation, str) else None


def _request(record: Json, source: Source) -> Payload:
    request = request_of(record)
    history = unquoted(first(request, *HISTORY_FIELDS))
    if not isinstance(history, list):
        payload = read_request(request, source)
    else:
        # Unlike a trace, such a file must name the role of every message.
        payload = read_request({**request, "messages": []}, source)
        links = [(m.get("id"), m.get("parentId")) if isinstance(m, dict) else (None, None) for m in history]
        history = [history[place] for place in last_branch(links, source)]
        payload.messages = read_items(history, source, "user" if "contents" in request else None)
    if not payload.messages:
        raise Malformed("no messages in {record}", shown(record))
    return payload


def _metadata(record: Json) -> Json:
    return {name: value for name, value in record.items() if name not in _CARRIED_OVER}


def _response(record: Json) -> Any:
    is_response_too = "choices" in record or record.get("object") == "response"
    return record if is_response_too else _body(first(record, *_RESPONSE_FIELDS))


def _own_id(record: Json, response: Any, number: int) -> str:
    """A Responses call goes by its response's id, which the next call names."""
    is_stored = isinstance(response, dict) and "output" in response
    value = record.get("custom_id") or (response.get("id") if is_stored else None) or record.get("id")
    return str(number) if value in (None, "") else as_id(value, "id")


def read_chats(source: Source) -> Iterator[Dialog]:
    return read_records(_records(source), source)


def read_records(values: Iterable[Any], source: Source) -> Iterator[Dialog]:
    """A record is a dialog, unless it shares a session with others or is one of a series of API calls."""
    records = [
        ({"messages": value} if isinstance(value, list) else as_object(value, msg("each line")), source.line)
        for value in values
    ]
    session_sizes: Counter[str | None] = Counter()
    for record, source.line in records:
        session_sizes[_session(record)] += 1
    calls = []
    for number, (record, source.line) in enumerate(records, start=1):
        session, response = _session(record), _response(record)
        own_id = _own_id(record, response, number)
        with source.counting_apart() as left_out:
            request, reply = _request(record, source), read_response(response, source)
        history = with_system(request.messages, request.system or reply.system)
        tools = list({tool.name: tool for tool in (*reply.tools, *request.tools)}.values())
        is_call = response is not None and record.keys().isdisjoint(
            ("chosen", "preferred_output", "custom_id")
        )
        if is_call or (session and session_sizes[session] > 1):
            last = replace(history[-1], timestamp=history[-1].timestamp or _time(record) or None)
            thread = Thread([*history[:-1], last], reply.messages, tools)
            thread.left_out = left_out
            thread.is_whole = not is_call and len(thread.steps) > 1
            calls.append((thread, own_id, session, record, source.line))
        else:
            source.left_out += left_out
            yield build_dialog(session or own_id, [*history, *reply.messages], tools, _metadata(record))
    sessions = Sessions(source)
    ranks = Clock().ranks([_time(call[3]) for call in calls]) or range(len(calls))
    for index in sorted(range(len(calls)), key=ranks.__getitem__):
        thread, own_id, session, record, source.line = calls[index]
        conversation = sessions.add(thread, own_id, session, request_of(record).get("previous_response_id"))
        conversation.metadata = _metadata(record) | conversation.metadata
    yield from sessions.dialogs()


def _time(record: Json) -> str:
    holders = (holder for holder in (record, _response(record)) if isinstance(holder, dict))
    return as_text(next(filter(None, (first(holder, *_TIME_FIELDS) for holder in holders)), None))
