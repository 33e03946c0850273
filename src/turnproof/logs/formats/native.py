"""Turnproof's own format: JSONL with a message a line, or a dialog a line."""

import gzip
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import pairwise
from operator import attrgetter
from pathlib import Path
from typing import Any

import orjson

from turnproof.dialog import Dialog, Message, Tool
from turnproof.files import replacing
from turnproof.logs.joined import REUSED_IDS, Run, are_joined, starts_again, unique_names
from turnproof.logs.ordering import Row, in_order, is_newest_first, is_shuffled
from turnproof.logs.source import Format, Source
from turnproof.logs.times import Clock
from turnproof.messages import msg
from turnproof.wire.building import build_dialog, check_length
from turnproof.wire.dialogs import read_dialog
from turnproof.wire.messages import message_to_json, read_message
from turnproof.wire.tools import read_tools, tool_to_json
from turnproof.wire.values import Json, Malformed, as_id, as_object, shown, unquoted

EACH_LINE = msg("each line")


@dataclass(slots=True)
class Draft:
    """A dialog whose lines are still being gathered."""

    line: int
    rows: list[Row] = field(default_factory=list)
    #: Set when the dialog stands on one line.
    whole: Dialog | None = None


def gather(records: Iterable[Any], source: Source) -> dict[str, Draft]:
    """Each dialog's rows, in the order of the conversation."""
    drafts: dict[str, Draft] = {}
    runs: list[Run] = []
    for value in records:
        record = as_object(value, EACH_LINE)
        dialog_id = as_id(record.get("dialog_id"))
        draft = drafts.get(dialog_id)
        is_whole = "messages" in record and "role" not in record
        if draft and (is_whole or draft.whole):
            raise Malformed(
                "duplicate dialog {dialog}; it is also on line {line}", shown(dialog_id), draft.line
            )
        if draft is None:
            draft = drafts[dialog_id] = Draft(source.line or 0)
        if is_whole:
            draft.whole = read_dialog(record, source)
        else:
            about = _about(record, source) if "tools" in record or record.get("dialog_metadata") else None
            for message in read_message(record, source):
                draft.rows.append(row := Row(message, source.line or 0, bool(record.get("repeated")), about))
                if not runs or runs[-1][0] != dialog_id or starts_again(runs[-1][1], row):
                    runs.append((dialog_id, []))
                runs[-1][1].append(row)
            check_length(dialog_id, len(draft.rows))
    clock = Clock(row.message.timestamp for _, rows in runs for row in rows)
    if are_joined(runs, clock, source):
        _take_apart(drafts, runs, source)
    shuffled = any(is_shuffled(draft.rows) for draft in drafts.values())
    newest_first = is_newest_first((draft.rows for draft in drafts.values()), clock)
    reordered = 0
    for draft in drafts.values():
        rows = in_order(draft.rows, clock, shuffled, newest_first)
        reordered += rows != draft.rows
        draft.rows = rows
    if reordered:
        source.remarks.append(
            msg("Dialogs whose rows were put in order by turn_id or time: {count}", reordered)
        )
    return drafts


def _take_apart(drafts: dict[str, Draft], runs: list[Run], source: Source) -> None:
    """Each run becomes a dialog."""
    names = unique_names([*drafts, *(name for name, rows in runs if rows[0] is not drafts[name].rows[0])])
    later = iter(names[len(drafts) :])
    for name, rows in [
        (name if rows[0] is drafts[name].rows[0] else next(later), rows) for name, rows in runs
    ]:
        drafts[name] = Draft(rows[0].line, rows)
    source.remarks.append(REUSED_IDS)


def _about(record: Json, source: Source) -> tuple[tuple[Tool, ...], Json]:
    metadata = as_object(unquoted(record.get("dialog_metadata") or {}), "dialog_metadata")
    return read_tools(record.get("tools"), source), metadata


def _looks_doubled(before: Message, message: Message) -> bool:
    is_speech = message.role in ("user", "assistant") and message.turn_id is not None
    return before.content == message.content and is_speech and before == message


def finish(dialog_id: str, draft: Draft) -> Dialog:
    if draft.whole:
        return draft.whole
    for before, row in pairwise(draft.rows):
        if _looks_doubled(before.message, row.message) and not (row.repeated or before.repeated):
            raise Malformed(
                "duplicate of line {line}, in turn {turn_id} of {dialog}. "
                'Remove it, or mark it "repeated": true if it was really sent twice',
                before.line,
                row.message.turn_id,
                shown(dialog_id),
                line=row.line,
            )
    messages, lines = [row.message for row in draft.rows], [row.line for row in draft.rows]
    said = [row.about for row in sorted(draft.rows, key=attrgetter("line")) if row.about]
    tools = {tool.name: tool for listed, _ in said for tool in listed}
    metadata = {name: value for _, fields in said for name, value in fields.items()}
    return build_dialog(dialog_id, messages, tuple(tools.values()), metadata, lines)


def read_lines(records: Iterable[Any], source: Source) -> list[Dialog]:
    drafts = gather(records, source)
    # Each draft is let go as its dialog is made, or a large log would be held twice.
    return [finish(name, draft) for name in list(drafts) if (draft := drafts.pop(name)).rows or draft.whole]


def message_records(dialog_id: Any, messages: Iterable[Message]) -> Iterator[Json]:
    before = None
    for message in messages:
        record = {"dialog_id": dialog_id, **message_to_json(message)}
        if before and _looks_doubled(before, message):
            record["repeated"] = True
        before = message
        yield record


def dialog_lines(dialog: Dialog) -> bytes:
    """The message-a-line form."""
    records = list(message_records(dialog.id, dialog.messages))
    if records and dialog.tools:
        records[0]["tools"] = [tool_to_json(tool) for tool in dialog.tools]
    if records and dialog.metadata:
        records[0]["dialog_metadata"] = dict(dialog.metadata)
    return b"".join(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE) for record in records)


def write_dialogs(path: str | Path, dialogs: Iterable[Dialog]) -> None:
    """Write a message a line, atomically; a name that ends in .gz is compressed."""
    packed = Path(path).suffix == ".gz"
    with (
        replacing(Path(path)) as file,
        gzip.GzipFile("", "wb", fileobj=file, mtime=0) if packed else nullcontext(file) as out,
    ):
        for dialog in dialogs:
            out.write(dialog_lines(dialog))


def _is_native(record: Any) -> bool:
    if not isinstance(record, dict) or "dialog_id" not in record:
        return False
    if "role" in record:
        return not record.keys().isdisjoint(("content", "tool_calls", "error"))
    messages = record.get("messages")
    if not isinstance(messages, list) or not record.keys().isdisjoint(("system", "functions", "response")):
        return False
    return not any(map(_is_foreign, messages))


def _is_foreign(message: Any) -> bool:
    if not isinstance(message, dict) or ("role" in message and "content" in message):
        return False
    return not message.keys().isdisjoint(("from", "type", "parts", "text"))


FORMAT = Format(
    recognises=lambda source: any(map(_is_native, source.sample)),
    read=lambda source: read_lines(source.records(), source),
)
