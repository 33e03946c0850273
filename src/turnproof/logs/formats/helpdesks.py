"""Zendesk and Chatwoot. Their private notes are left out as any table's are."""

from collections.abc import Iterator

from turnproof.logs.formats.mapped import has, mapped
from turnproof.logs.source import Source
from turnproof.logs.tables.grid import Row
from turnproof.logs.tables.paths import at
from turnproof.messages import msg
from turnproof.wire.parts import ATTACHMENT
from turnproof.wire.values import Json, as_list, as_text

_INCOMING, _OUTGOING = ("0", "incoming"), ("1", "outgoing")
_CHATWOOT_KINDS = (*_INCOMING, *_OUTGOING, "2", "activity", "3", "template")
_CHATWOOT_BOTS = ("agent_bot", "AgentBot", "captain_assistant", "Captain::Assistant")


def _tickets(records: Iterator[Row]) -> Iterator[Row]:
    """Comments that stand by themselves are gathered into their tickets."""
    gathered: dict[str, Row] = {}
    for line, record in records:
        if "comments" in record:
            yield line, record
        else:
            ticket: Json = {
                "id": record.get("ticket_id"),
                "requester_id": record.get("requester_id"),
                "comments": [],
            }
            gathered.setdefault(as_text(ticket["id"]), (line, ticket))[1]["comments"].append(record)
    yield from gathered.values()


def _with_zendesk_roles(records: Iterator[Row], source: Source) -> Iterator[Row]:
    """A comment names only its author's id. The customer is the requester, or else who wrote first."""
    for line, ticket in _tickets(records):
        comments = sorted(as_list(ticket["comments"], "comments"), key=lambda c: as_text(c.get("created_at")))
        customer = as_text(at(ticket, "requester_id|requester.id") or at(comments, "0.author_id"))
        users = as_list(ticket.get("users"), "users")
        roles = {customer: "user"} | {as_text(user["id"]): user["role"] for user in users if user.get("role")}
        named = [
            {name: comment.get(name) for name in ("body", "public", "created_at")}
            | {"role": roles.get(as_text(comment.get("author_id")), "agent")}
            for comment in comments
        ]
        kept = {name: ticket[name] for name in ("id", "subject", "status", "tags") if name in ticket}
        yield line, kept | {"comments": named}


def _is_zendesk(record: Json) -> bool:
    comment = at(record, "comments.0") or (record if "ticket_id" in record else None)
    if not isinstance(comment, dict) or any(name.endswith(("role", "author_type")) for name in comment):
        return False  # with roles, it is a table like any other
    return has("author_id public body")(comment)


ZENDESK = mapped(
    _is_zendesk, "messages=comments,role=role,content=body,timestamp=created_at", _with_zendesk_roles
)


def _kind(message: Json) -> str:
    return as_text(at(message, "message_type")).lower().removesuffix(".0")


def _with_chatwoot_roles(records: Iterator[Row], source: Source) -> Iterator[Row]:
    """Its "user" is a member of staff, so the direction tells who wrote."""
    for line, record in records:
        listed = [record] if "message_type" in record else as_list(at(record, "payload|messages"), "payload")
        for message in listed:
            kind = _kind(message)
            if kind not in _INCOMING + _OUTGOING or at(message, "content_attributes.deleted"):
                source.leave_out(msg("service messages"))
                continue
            row = {name: message.get(name) for name in ("content", "private", "created_at", "inbox_id")}
            if kind in _INCOMING:
                row["role"] = "user"
                row["content"] = row["content"] or (ATTACHMENT if message.get("attachments") else None)
            else:
                is_bot = at(message, "sender.type|sender_type") in _CHATWOOT_BOTS
                row["role"] = "assistant" if is_bot else "operator"
            yield line, row | {"dialog_id": at(message, "conversation_id|conversation.id")}


def _is_chatwoot(record: Json) -> bool:
    message = at(record, "payload.0|messages.0") or record
    fits = has("content private", "content inbox_id", "content conversation_id sender_type sender_id")
    return _kind(message) in _CHATWOOT_KINDS and fits(message)


CHATWOOT = mapped(_is_chatwoot, "", _with_chatwoot_roles)
