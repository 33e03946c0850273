"""A live agent's answer. It goes through the readers of logs, so that an agent agrees with its own log."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from turnproof.dialog import Message
from turnproof.wire.hosted_calls import with_results_apart
from turnproof.wire.items import read_items
from turnproof.wire.messages import read_message
from turnproof.wire.origin import Origin
from turnproof.wire.parts import kind_of, read_content
from turnproof.wire.values import Json, Malformed, shown

# vLLM, DeepSeek, OpenRouter and GigaChat want these back with a call, to go on from its result.
_REASONING_FIELDS = ("reasoning", "reasoning_content", "reasoning_details", "functions_state_id")
# A reply must not set a log's own fields, such as `scored`.
_FIELDS = ("content", "refusal", "tool_calls", "function_call")


class _Unnoted(Origin):
    def leave_out(self, what: str, count: int = 1) -> None:
        """A reply gets no notes, so one origin serves every chat message and every token of a stream."""


_REPLY = _Unnoted("reply")


def text_of(content: Any) -> str:
    return read_content(content, _REPLY).text


def from_chat(written: Json) -> list[Message]:
    """One chat message, whose content may be any vendor's parts. Tool results among those stand apart."""
    if written.get("role") in ("tool", "function"):
        result = {name: written.get(name) for name in ("content", "tool_call_id", "name")}
        return read_message({**result, "role": "tool"}, _REPLY)
    if not isinstance(written.get("content"), str | list | None):
        raise Malformed("the content is not text: {content}", shown(written["content"]))
    # Without the fields that servers leave null, most replies take the reader's short way.
    fields = {name: written[name] for name in _FIELDS if written.get(name) is not None}
    messages = read_message({"role": "assistant", "content": None, **fields}, _REPLY)
    return [_ready_to_send_back(m, written) if m.tool_calls else m for m in messages]


def _ready_to_send_back(message: Message, written: Json) -> Message:
    """Servers write no arguments as an empty text, and then refuse that in a history."""
    calls = written.get("tool_calls") or ()
    private = {
        "_reasoning_fields": {n: written[n] for n in _REASONING_FIELDS if written.get(n) not in (None, [])},
        "_call_extras": [{k: v for k, v in call.items() if k == "extra_content" and v} for call in calls],
    }
    mended = tuple(replace(call, arguments=call.arguments or "{}") for call in message.tool_calls)
    return replace(message, tool_calls=mended, metadata=private)


def from_conversation(written: list[Any], echoed: int) -> list[Message]:
    """The new part of a whole conversation: all after the user's last message and the `echoed` behind it."""
    messages = read_items(written, Origin("reply"), "assistant")
    start = max((i + 1 + echoed for i, message in enumerate(messages) if message.role == "user"), default=0)
    return [
        Message(m.role, m.content, None, m.tool_calls, m.tool_call_id, m.name, error=m.error)
        for m in messages[start:]
        if m.role != "system" and (m.content or m.tool_calls or m.role == "tool")
    ]


def from_output(output: Sequence[Json]) -> Iterator[Message]:
    """A Responses output. An agent that runs its own tools lists their results too."""
    for are_results, group in groupby(with_results_apart(output), key=lambda item: kind_of(item) == "result"):
        items = list(group)
        messages = read_items(items, Origin("reply"), "assistant")
        if are_results:
            yield from messages
            continue
        text = "\n\n".join(message.content for message in messages if message.content)
        calls = tuple(call for message in messages for call in message.tool_calls)
        # Nothing is stored on the server, so reasoning can go back only if it came whole.
        whole = [i.get("encrypted_content") or i.get("content") for i in items if i["type"] == "reasoning"]
        metadata: Json = {"_output": items} if calls and whole and all(whole) else {}
        if phases := [m.metadata["phase"] for m in messages if m.metadata.get("phase")]:
            metadata["phase"] = phases[-1]
        yield Message("assistant", text, tool_calls=calls, metadata=metadata)
