"""A reply while it comes in pieces: texts, tool calls and their results, in their order."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from turnproof.agents.protocol import Cause, Failure
from turnproof.dialog import Message, ToolCall
from turnproof.messages import msg
from turnproof.wire.chat import json_text
from turnproof.wire.values import Json, as_text


def frame_found(frame: Any) -> Failure:
    problem = msg("the option answer finds objects in the stream, not text: {found}", json_text(frame))
    return Failure(problem, Cause.GARBLED, advice=msg("Check the option answer."))


@dataclass
class _Call:
    id: str
    name: str
    arguments: list[str] = field(default_factory=list)


@dataclass
class _Growing:
    pieces: list[Any] = field(default_factory=list)
    calls: list[_Call] = field(default_factory=list)

    def whole(self) -> Message:
        # One object may be a structured answer. Several, run together, are the stream's own frames.
        if len(self.pieces) > 1 and (objects := [p for p in self.pieces if isinstance(p, dict | list)]):
            raise frame_found(objects[0])
        calls = (ToolCall(call.id, call.name, "".join(call.arguments) or "{}") for call in self.calls)
        return Message("assistant", "".join(map(json_text, self.pieces)), tool_calls=tuple(calls))


class Draft:
    def __init__(self, messages: Iterable[Message] = ()) -> None:
        self._last = _Growing()
        self._earlier: list[Message | _Growing] = [*messages]
        self._open_calls: dict[str, _Call] = {}

    def add_text(self, pieces: Iterable[Any]) -> None:
        self._last.pieces += pieces

    def drop_text(self) -> None:
        for entry in (*self._earlier, self._last):
            if isinstance(entry, _Growing):
                entry.pieces.clear()
        self._earlier = [
            replace(e, content="") if isinstance(e, Message) and e.role == "assistant" else e
            for e in self._earlier
        ]

    def add_call(self, piece: Json) -> None:
        """A piece with no id and no name continues the last call."""
        name = as_text(piece.get("name"))
        latest = f"call{len(self._open_calls)}" if name else next(reversed(self._open_calls), "")
        call_id = as_text(piece.get("id")) or latest
        if name and call_id not in self._open_calls:
            self._open_calls[call_id] = _Call(call_id, name)
            self._last.calls.append(self._open_calls[call_id])
        self._open_calls[call_id].arguments.append(as_text(piece.get("arguments")))

    def add_result(self, result: Json) -> None:
        """Only a call's first result counts."""
        call_id = as_text(result.get("id")) or next(iter(self._open_calls), "")
        if call := self._open_calls.pop(call_id, None):
            self.end_message()
            error = as_text(result.get("error")) or None
            content = error or as_text(result.get("content"))
            self._earlier.append(Message("tool", content, tool_call_id=call.id, name=call.name, error=error))

    def end_message(self) -> None:
        self._earlier.append(self._last)
        self._last = _Growing()

    def messages(self) -> tuple[Message, ...]:
        whole = (e.whole() if isinstance(e, _Growing) else e for e in (*self._earlier, self._last))
        return tuple(m for m in whole if m.content or m.tool_calls or m.role == "tool")
