"""A whole dialog as one JSON object, and back."""

from typing import Any

from turnproof.dialog import Dialog, Message
from turnproof.errors import InputError
from turnproof.messages import msg
from turnproof.wire.building import build_dialog
from turnproof.wire.messages import message_to_json, read_message
from turnproof.wire.origin import Origin
from turnproof.wire.tools import read_tools, tool_to_json
from turnproof.wire.values import Json, Malformed, as_id, as_list, as_object, shown

_DIALOG_FIELDS = ("dialog_id", "messages", "tools")


def read_dialog(record: Json, source: Origin) -> Dialog:
    items = [as_object(item, msg("a message")) for item in as_list(record.get("messages"), "messages")]
    return build_dialog(
        as_id(record.get("dialog_id")),
        [message for item in items for message in read_message(item, source)],
        read_tools(record.get("tools") or (items[0].get("tools") if items else None), source),
        {name: value for name, value in record.items() if name not in _DIALOG_FIELDS},
    )


def dialog_to_json(dialog: Dialog) -> Json:
    """The dialog-a-line form."""
    record: Json = {"dialog_id": dialog.id}
    record.update((name, value) for name, value in dialog.metadata.items() if name not in _DIALOG_FIELDS)
    if dialog.tools:
        record["tools"] = [tool_to_json(tool) for tool in dialog.tools]
    record["messages"] = [message_to_json(message) for message in dialog.messages]
    return record


def dialog_from_json(record: Json) -> Dialog:
    source = Origin("dialog")
    with source.reading():
        return source.roles.score_stand_ins([read_dialog(as_object(record, msg("a dialog")), source)])[0]


def dialog_from_messages(messages: list[dict[str, Any]], dialog_id: str = "dialog") -> Dialog:
    """Plain chat messages, or the lines of one dialog in a native log."""
    ids = [m["dialog_id"] for m in messages if isinstance(m, dict) and m.get("dialog_id") is not None]
    if other := [each for each in ids if each != ids[0]]:
        raise InputError(
            "The messages are from more than one dialog: {ids}, {other}.", shown(ids[0]), shown(other[0])
        )
    return dialog_from_json(
        {"dialog_id": ids[0] if ids and dialog_id == "dialog" else dialog_id, "messages": messages}
    )


def message_from_json(record: Json) -> Message:
    source = Origin("message")
    with source.reading():
        messages = read_message(as_object(record, msg("a message")), source)
        if len(messages) != 1:
            raise Malformed("holds several messages; give each tool result its own")
    return messages[0]
