"""Telegram Desktop's result.json: one chat, or a whole account."""

from collections.abc import Iterator
from typing import Any

from turnproof.logs.formats.mapped import mapped
from turnproof.logs.source import Source
from turnproof.logs.tables.grid import Row
from turnproof.logs.tables.paths import at
from turnproof.messages import msg
from turnproof.wire.parts import ATTACHMENT
from turnproof.wire.roles import plain
from turnproof.wire.values import Json, as_text, shown


def _sender(message: Json) -> str:
    return as_text(message.get("from_id")).removeprefix("user")


def _messages(chat: Json) -> list[Json]:
    return [each for each in chat.get("messages", []) if each.get("type") not in ("service", "unsupported")]


def _names(chat: Json) -> dict[str, str]:
    return {_sender(message): as_text(message.get("from")) for message in _messages(chat)}


def _with_a_bot(chat: Json, source: Source) -> dict[str, str]:
    """Each sender's role, if `--roles` names one or the chat is a bot's. A chat's id is the other side's."""
    names = _names(chat)
    if given := {id_: role for id_, name in names.items() if (role := source.roles.given.get(plain(name)))}:
        return dict.fromkeys(names, "operator" if set(given.values()) == {"user"} else "user") | given
    bots = names.keys() & {as_text(chat.get("id"))} or {
        id_ for id_ in names if names[id_] == chat.get("name")
    }
    return {id_: "assistant" if id_ in bots else "user" for id_ in names if chat.get("type") == "bot_chat"}


def _with_a_person(chat: Json, is_account: bool, source: Source) -> dict[str, str]:
    """An account that talks to no bot is the support's own."""
    if chat.get("type") != "personal_chat" or not (names := _names(chat)):
        return {}
    user = as_text(chat.get("id")) if is_account else next(iter(names))
    if not is_account:
        source.remarks.append(
            msg("{name} wrote first, and is read as the user (see --roles).", shown(names[user]))
        )
    return {id_: "user" if id_ == user else "operator" for id_ in names}


def _rows(records: Iterator[Row], source: Source) -> Iterator[Row]:
    for line, record in records:
        chats = at(record, "chats.list") or [record]
        sides = [_with_a_bot(chat, source) for chat in chats]
        if not any(sides):
            sides = [_with_a_person(chat, chat is not record, source) for chat in chats]
        source.leave_out(msg("chats with no bot (see --roles)"), sides.count({}))
        for number, (chat, roles) in enumerate(zip(chats, sides, strict=True), start=1):
            if roles:
                source.leave_out(msg("service messages"), len(chat["messages"]) - len(_messages(chat)))
                about = {"dialog_id": chat.get("id", number)}
                yield from ((line, about | _row(each, roles[_sender(each)])) for each in _messages(chat))


def _row(message: Json, role: str) -> Json:
    is_media = role == "user" and at(message, "photo|file|location_information|contact_information")
    text = (
        message.get("text") or _rich_text(message.get("rich_message")) or (ATTACHMENT if is_media else None)
    )
    return {"role": role, "content": text, "timestamp": message.get("date")}


def _rich_text(node: Any) -> str:
    """A message with headings, lists or tables is a tree of blocks, and has no `text` of its own."""
    if isinstance(node, list):
        return "".join(map(_rich_text, node))
    if not isinstance(node, dict):
        return as_text(node)
    if node.get("type") == "thinking":
        return ""
    parts = [_rich_text(node.get(name)) for name in ("title", "text", "source", "formula")]
    parts += [" | ".join(map(_rich_text, node.get("cells", ())))]
    parts += [_rich_text(each) for name in ("blocks", "items", "rows") for each in node.get(name, ())]
    return "\n".join(filter(None, parts))


def _recognises(record: Json) -> bool:
    messages = record.get("messages") if "type" in record else None
    is_chat = isinstance(messages, list) and any(
        at(message, "date") and at(message, "from_id|actor_id") for message in messages[:10]
    )
    return bool(is_chat or at(record, "chats.list"))


FORMAT = mapped(_recognises, "", _rows)
