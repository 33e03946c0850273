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


def _with_zendesk_roles(tickets: Iterator[Row], source: Source) -> Iterator[Row]:
    """A comment names only its author's id. The customer is the requester, or else who wrote first."""
    for line, ticket in tickets:
        comments = sorted(
            as_list(ticket.get("comments"), "comments"), key=lambda c: as_text(c.get("created_at"))
        )
        customer = as_text(at(ticket, "requester_id|requester.id") or at(comments, "0.author_id"))
        roles = {user["id"]: user.get("role") for user in as_list(ticket.get("users"), "users")}
        named = [
            {name: comment.get(name) for name in ("body", "public", "created_at")}
            | {"role": roles.get(author) or ("user" if as_text(author) == customer else "agent")}
            for comment in comments
            for author in [comment.get("author_id")]
        ]
        kept = {name: ticket[name] for name in ("id", "subject", "status", "tags") if name in ticket}
        yield line, kept | {"comments": named}


ZENDESK = mapped(
    lambda record: (
        at(record, "comments.0.author_id") is not None and at(record, "comments.0.public") is not None
    ),
    "messages=comments,role=role,content=body,timestamp=created_at",
    _with_zendesk_roles,
)


def _chatwoot_messages(record: Json) -> list[Json]:
    return [record] if "message_type" in record else as_list(at(record, "payload|messages"), "payload")


def _with_chatwoot_roles(records: Iterator[Row], source: Source) -> Iterator[Row]:
    """Its "user" is a member of staff, so the direction tells who wrote."""
    for line, record in records:
        for message in _chatwoot_messages(record):
            kind = as_text(message.get("message_type"))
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
    fits = has("private conversation_id", "private conversation", "inbox_id")
    return as_text(at(message, "message_type")) in _CHATWOOT_KINDS and fits(message)


CHATWOOT = mapped(_is_chatwoot, "", _with_chatwoot_roles)
