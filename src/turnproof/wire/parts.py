"""A message's content when it is a list of parts: text, tool calls, tool results and media.

Traces hold whichever API the agent called, so one reader knows the parts of them all.
"""

from dataclasses import dataclass, field
from typing import Any

from turnproof.dialog import Message, ToolCall
from turnproof.messages import msg
from turnproof.wire.origin import Origin
from turnproof.wire.roles import plain
from turnproof.wire.tools import call_id, read_call, tool_name
from turnproof.wire.values import Json, as_text, first, shown

ATTACHMENT = "[attachment]"
REASONING = msg("passages of reasoning")

_SPELLINGS = {
    "text": "text, input_text, output_text, refusal",
    "call": "tool_use, tool_call, tool-call, function_call, custom_tool_call, functionCall, toolUse",
    "result": "tool_result, tool-result, tool_call_response, function_call_output, custom_tool_call_output, "
    "function_response, functionResponse, toolResult, tool-return",
    REASONING: "thinking, redacted_thinking, reasoning, reasoning_text, reasoningContent",
    msg("images"): "image, image_url, input_image, image-url",
    msg("audio clips"): "audio, input_audio, output_audio",
    msg(
        "files"
    ): "file, input_file, document, video, blob, uri, inline_data, inlineData, file_data, fileData",
}
_KINDS = {name: kind for kind, names in _SPELLINGS.items() for name in names.split(", ")}
#: Telegram cuts a text wherever its formatting changes.
_FORMATS = (
    *("plain", "bold", "italic", "underline", "strikethrough", "spoiler", "code", "pre", "blockquote"),
    *("link", "text_link", "mention", "mention_name", "hashtag", "cashtag", "bot_command", "email"),
    *("phone", "bank_card", "custom_emoji"),
)


@dataclass
class Content:
    texts: list[str] = field(default_factory=list)
    calls: list[ToolCall] = field(default_factory=list)
    results: list[Message] = field(default_factory=list)
    has_media: bool = False

    @property
    def text(self) -> str:
        # A message that was only a picture must not become an empty one, which agents refuse.
        return "\n".join(self.texts) or (ATTACHMENT if self.has_media else "")


def _kind_and_body(part: Any) -> tuple[str | None, Any]:
    """Most APIs name a part in its `type`; Gemini and Bedrock name it by its only filled field."""
    if not isinstance(part, dict):
        return None, part
    if isinstance(name := part.get("type"), str):
        return _KINDS.get(name, REASONING if "Reasoning" in name else None), part
    for name, body in part.items():
        if name in _KINDS and body is not None:
            if part.get("thought"):
                return REASONING, part
            return _KINDS[name], body if isinstance(body, dict) else part
    return None, part


def kind_of(part: Any) -> str | None:
    return _kind_and_body(part)[0]


def is_part(value: Any) -> bool:
    kind, body = _kind_and_body(value)
    return kind is not None and (
        kind != "text" or first(body, "text", "content", "refusal", "value") is not None
    )


def _are_parts(items: list[Any]) -> bool:
    return any(map(is_part, items)) or all(isinstance(item, dict) and "type" in item for item in items)


def _are_pieces(items: list[Any]) -> bool:
    marked = [item for item in items if not isinstance(item, str)]
    return all(isinstance(item, dict) and isinstance(item.get("text"), str) for item in marked) and any(
        item.get("type") in _FORMATS for item in marked
    )


def is_text_in_parts(value: Any) -> bool:
    """Whether a list is plainly a message's parts or pieces, and not an agent's own JSON."""
    return (
        isinstance(value, list)
        and bool(value)
        and (_are_pieces(value) or all(_is_result_part(part) and "type" in part for part in value))
    )


def read_content(value: Any, source: Origin) -> Content:
    """Anything that is not text or parts, such as a structured answer, is kept as JSON text."""
    content = Content()
    parts = [value] if isinstance(value, dict) and "type" in value and is_part(value) else value
    if isinstance(parts, list) and _are_pieces(parts):
        content.texts.append("".join(piece if isinstance(piece, str) else piece["text"] for piece in parts))
    elif isinstance(parts, list) and (_are_parts(parts) or all(isinstance(p, str) for p in parts)):
        for part in parts:
            add_part(content, part, source)
        if any(isinstance(part, dict) and part.get("citations") for part in parts):
            content.texts = ["".join(content.texts)]  # a sentence is cut where its citation starts and ends
    else:
        content.texts.append(as_text(value))
    return content


def add_part(content: Content, part: Any, source: Origin) -> None:
    kind, body = _kind_and_body(part)
    if isinstance(part, str):
        content.texts.append(part)
    elif kind == "text":
        text = first(body, "text", "content", "refusal", "value")
        if text := as_text(text.get("value", text) if isinstance(text, dict) else text):
            content.texts.append(text)
    elif kind == "call":
        content.calls.append(read_call(body))
    elif kind == "result":
        content.results.append(_result(body, source))
    elif kind:
        source.leave_out(kind)
        content.has_media |= kind != REASONING
    else:
        name = part.get("type") if isinstance(part, dict) else None
        source.leave_out(
            msg("parts of type {name}", shown(name)) if name else msg("parts of an unknown kind")
        )


def result_text(value: Any, source: Origin) -> str:
    """A tool's own data may look like parts, so only a list that is plainly parts is unwrapped."""
    if isinstance(value, list) and value and all(map(_is_result_part, value)):
        return read_content([as_text(p["json"]) if "json" in p else p for p in value], source).text
    return as_text(value)


def _is_result_part(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    if set(value) in ({"text"}, {"json"}):
        return True
    fields = {"type", "text", "source", "image_url", "detail", "cache_control", "citations", "annotations"}
    fields |= {"file_id", "file_url", "file_data", "filename"}
    return "type" in value and all(value[name] is None for name in value.keys() - fields) and is_part(value)


def _result(body: Json, source: Origin) -> Message:
    value = first(body, "content", "output", "response", "result")
    failed = first(body, "is_error", "isError") is True or body.get("status") == "error"
    if "toolCallId" in body and isinstance(value, dict) and set(value) == {"type", "value"}:
        failed, value = failed or plain(value["type"]).startswith("error"), value["value"]
    text = result_text(value, source)
    return Message(
        "tool",
        text,
        tool_call_id=call_id(body) or None,
        name=tool_name(body) or None,
        error=(text or "failed") if failed else None,
    )
