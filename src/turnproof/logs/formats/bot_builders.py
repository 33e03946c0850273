"""What Dify, n8n and Rasa keep of their conversations."""

from collections import Counter
from collections.abc import Iterator

from turnproof.logs.formats.mapped import has, mapped
from turnproof.logs.source import Source
from turnproof.logs.tables.grid import Row
from turnproof.logs.tables.paths import at, decoded
from turnproof.wire.values import Json, as_list, as_text

DIFY = mapped(
    has("conversation_id query answer parent_message_id", "conversation_id query answer inputs"),
    "dialog_id=conversation_id,question=query,answer=answer,message_id=id,parent_id=parent_message_id",
)


def _is_n8n(record: Json) -> bool:
    kind = at(record, "message.type|messages.0.type")
    return has("session_id message", "session_id messages")(record) and kind in (
        "human",
        "ai",
        "system",
        "tool",
    )


def _by_row_number(rows: Iterator[Row], source: Source) -> Iterator[Row]:
    """The memory's table has no time, and a database exports its rows in any order."""
    numbers = ((as_text(row[1].get("id")).removesuffix(".0"), row) for row in rows)
    return (row for _, row in sorted(numbers, key=lambda pair: pair[0].zfill(20) * pair[0].isdecimal()))


N8N = mapped(_is_n8n, "dialog_id=session_id,messages=message|messages", _by_row_number)


def _rasa_utterances(records: Iterator[Row], source: Source) -> Iterator[Row]:
    """From trackers, an event broker's lines or a SQL table's rows. Each session is a dialog."""
    sessions: Counter[str] = Counter()
    is_open: dict[str, bool] = {}
    for line, record in records:
        sender = as_text(record.get("sender_id"))
        own = record if "event" in record else decoded(record.get("data"))
        for event in as_list(record["events"], "events") if "events" in record else [own]:
            if event["event"] in ("session_started", "restart"):
                is_open[sender] = False
            elif event["event"] in ("user", "bot") and event.get("text") not in (
                "/session_start",
                "/restart",
            ):
                sessions[sender] += not is_open.get(sender)
                is_open[sender] = True
                name = sender if sessions[sender] == 1 else f"{sender}#{sessions[sender]}"
                said = {field: event.get(field) for field in ("event", "text", "timestamp")}
                yield line, said | {"sender_id": name, "intent": at(event, "parse_data.intent.name")}


def _is_rasa(record: Json) -> bool:
    is_row = "sender_id" in record and at(record, "data.event") and at(record, "data.timestamp")
    return bool(is_row) or has("sender_id events", "sender_id event timestamp")(record)


RASA = mapped(
    _is_rasa,
    "dialog_id=sender_id,role=event,content=text",
    _rasa_utterances,
)
