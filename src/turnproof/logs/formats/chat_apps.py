"""Open WebUI and ChatGPT: each chat is a tree of messages, and names the one that was shown last."""

import re
from collections.abc import Callable, Iterator

from turnproof.logs.branches import last_branch
from turnproof.logs.formats.mapped import Prepare, mapped
from turnproof.logs.source import Source
from turnproof.logs.tables.grid import Row
from turnproof.logs.tables.paths import at
from turnproof.messages import msg
from turnproof.wire.parts import ATTACHMENT
from turnproof.wire.payloads import CUT_OFF
from turnproof.wire.values import Json, as_text

_CITATION = re.compile(" ?\ue200[^\ue200\ue201]*\ue201| ?【[^【】†]*†[^【】]*】")


def _shown(tree: str, leaf: str, read_node: Callable[[Json, Source], Json | None]) -> Prepare:
    def rows(chats: Iterator[Row], source: Source) -> Iterator[Row]:
        for number, (line, chat) in enumerate(chats, start=1):
            nodes = at(chat, tree) or {}
            links, listed = (
                [(key, at(node, "parentId|parent")) for key, node in nodes.items()],
                [*nodes.values()],
            )
            path = (read_node(listed[place], source) for place in last_branch(links, source, at(chat, leaf)))
            prompt = [{"role": "system", "content": text}] if (text := at(chat, "chat.params.system")) else []
            # A message's own time is no guide to its place, as it may be missing or that of an edit.
            about = {
                "timestamp": at(chat, "created_at|create_time"),
                "dialog_metadata": {"title": chat.get("title")},
            }
            for message in (*prompt, *filter(None, path)):
                if message.pop("is_cut_off", False):
                    message["scored"] = False
                    source.leave_out(CUT_OFF)
                yield line, {"dialog_id": at(chat, "conversation_id|id") or number, **message, **about}
                about = {}

    return rows


def _open_webui_message(node: Json, source: Source) -> Json:
    """An answer's text may stand only in `output`, as items of OpenAI's Responses."""
    items = (item.get("content") or () for item in node.get("output") or () if item.get("type") == "message")
    texts = ("".join(as_text(part.get("text")) for part in parts) for parts in items)
    return {
        "role": node["role"],
        "content": node.get("content")
        or "\n".join(filter(str.strip, texts))
        or (ATTACHMENT if node.get("files") and node["role"] == "user" else None),
        "error": at(node, "error.content|error"),
        "is_cut_off": node.get("done") is False,
    }


def _chatgpt_message(node: Json, source: Source) -> Json | None:
    message = node.get("message")
    if not message or at(message, "metadata.is_visually_hidden_from_conversation"):
        return None
    role, kind = at(message, "author.role"), at(message, "content.content_type")
    if (
        role == "tool"
        or message.get("recipient") not in ("all", None)
        or kind not in ("text", "multimodal_text")
    ):
        source.leave_out(msg("steps of reasoning and of built-in tools"))
        return None
    parts = at(message, "content.parts") or []
    texts = [part if isinstance(part, str) else as_text(part.get("text")) for part in parts]
    has_media = role == "user" and kind == "multimodal_text"
    text = _CITATION.sub("", "\n".join(filter(None, texts))) or (ATTACHMENT if has_media else "")
    is_cut_off = at(message, "metadata.finish_details.type") in ("max_tokens", "interrupted")
    return {"role": role, "content": text, "is_cut_off": is_cut_off} if text else None


_HISTORY = "chat.history.messages|history.messages"
OPEN_WEBUI = mapped(
    lambda chat: (
        isinstance(at(chat, "chat.history|history"), dict) and "currentId" in at(chat, "chat.history|history")
    ),
    "",
    _shown(_HISTORY, "chat.history.currentId|history.currentId", _open_webui_message),
)
CHATGPT = mapped(
    lambda chat: isinstance(chat.get("mapping"), dict),
    "",
    _shown("mapping", "current_node", _chatgpt_message),
)
