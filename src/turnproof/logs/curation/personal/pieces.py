"""Every text of a dialog, down to the keys and values of JSON inside strings, rewritten in place."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple

from turnproof.dialog import Dialog, Message, Tool
from turnproof.logs.curation.personal.foreign import is_foreign
from turnproof.logs.curation.personal.found import Context, Kind
from turnproof.logs.curation.personal.labels import asked_for, field_kind

Change = Callable[[str, Context], str]

_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
# Python's repr is read too, and so is JSON that prose surrounds or a length limit has cut.
_OPENING = re.compile(r"""(?:\[\s*){0,9}(?:\{\s*["']|\[\s*["'])|\A\[(?=\d+[,\]])|\A"(?=[^"\\]*+\\)""")
_TOKEN = re.compile(
    rf"[\s,]*+(?:(?P<string>{_STRING})(?P<colon>\s*:)?|(?P<number>-?\d[\d.eE+-]*)|(?P<open>[\[{{])"
    r"|(?P<close>[\]}])|true|false|null|True|False|None)"
)
_CYRILLIC = re.compile(r"[а-яА-Я]|\\u04[1-4]")
_ENOUGH_TO_TELL = 400


class _Piece(NamedTuple):
    start: int
    end: int
    text: str
    #: The quote around a string, "" for a number, None for prose.
    quote: str | None
    field: Kind | None = None


@dataclass
class _Container:
    #: The key that it stands under.
    name: str
    keys: list[str] = field(default_factory=list)


def rewritten(dialog: Dialog, change: Change) -> Dialog:
    """`change` gets each text with its context. What it leaves alone keeps its spelling and spacing."""
    data = Context("data", any(_CYRILLIC.search(message.content) for message in dialog.messages))
    return replace(
        dialog,
        id=change(dialog.id, replace(data, field="thing")),
        messages=_messages(dialog.messages, data, change),
        tools=tuple(_tool(tool, data, change) for tool in dialog.tools),
        metadata=_mapping(dialog.metadata, data, change),
    )


def _messages(messages: tuple[Message, ...], data: Context, change: Change) -> tuple[Message, ...]:
    foreign = {
        role: is_foreign(" ".join(m.content for m in messages if m.role == role)[:_ENOUGH_TO_TELL])
        for role in ("user", "assistant")
    }
    result = []
    last = {"user": "", "assistant": ""}
    for message in messages:
        # "What should it be?" asks for the document that the user spoke of.
        asked = asked_for(last["assistant"]) | (asked_for(last["user"]) & {"document"})
        said = Context(
            message.role,
            data.russian,
            asked=asked if message.role == "user" else frozenset(),
            foreign=foreign.get(message.role, False),
        )
        result.append(_message(message, said, data, change))
        last[message.role] = message.content
    return tuple(result)


def _message(message: Message, said: Context, data: Context, change: Change) -> Message:
    # Elsewhere `name` is a tool's or an agent's.
    name = message.name and change(
        message.name, replace(data, field="login" if said.role == "user" else None)
    )
    return replace(
        message,
        content=_text(message.content, said, change),
        name=name,
        tool_calls=tuple(replace(c, arguments=_text(c.arguments, data, change)) for c in message.tool_calls),
        also=tuple(_text(text, said, change) for text in message.also),
        varies=tuple(change(pattern, data) for pattern in message.varies),
        error=message.error and _text(message.error, data, change),
        metadata=_mapping(message.metadata, data, change),
        samples=tuple(_messages(sample, data, change) for sample in message.samples),
    )


def _tool(tool: Tool, data: Context, change: Change) -> Tool:
    data = replace(data, role="definition")
    description = change(tool.description, data)
    return replace(tool, description=description, parameters=_mapping(tool.parameters, data, change))


def _mapping(mapping: Mapping[str, Any], data: Context, change: Change) -> Mapping[str, Any]:
    if not mapping:
        return mapping
    old = json.dumps(dict(mapping), ensure_ascii=False, default=str)
    new = _text(old, data, change)
    return mapping if new == old else json.loads(new)


def _text(text: str, context: Context, change: Change) -> str:
    pieces = _pieces(text) if _OPENING.search(text) else ()
    if not pieces:
        return change(text, context)
    parts, position = [], 0
    for piece in pieces:
        if piece.quote is None:
            new = change(piece.text, context)
        else:
            new = _text(piece.text, _in_field(context, piece.field), change)
        if new != piece.text:
            parts += [text[position : piece.start], _encoded(new, piece, text[piece.start : piece.end])]
            position = piece.end
    return "".join([*parts, text[position:]])


@lru_cache
def _in_field(outer: Context, kind: Kind | None) -> Context:
    # A schema's keys name arguments, and hold none.
    return outer if outer.role == "definition" else Context("data", outer.russian, kind or outer.field)


def _encoded(new: str, piece: _Piece, old: str) -> str:
    if piece.quote == "'":
        return repr(new)
    return json.dumps(new, ensure_ascii="\\u" in old) if piece.quote else new


@lru_cache(maxsize=512)
def _pieces(text: str) -> tuple[_Piece, ...]:
    pieces, position = [], 0
    while opening := _OPENING.search(text, position):
        values, end = _values(text, opening.start())
        if values:
            pieces += [_Piece(position, opening.start(), text[position : opening.start()], None), *values]
        else:
            end = opening.end()
            pieces.append(_Piece(position, end, text[position:end], None))
        position = end
    pieces.append(_Piece(position, len(text), text[position:], None))
    return tuple(piece for piece in pieces if piece.text)


def _values(text: str, start: int) -> tuple[list[_Piece], int]:
    """The keys and values of the JSON that begins at `start`, and where it ends."""
    read = list(_tokens(text, start))
    values = []
    for token, holder, key in read:
        kind = None if token["colon"] else field_kind(key, holder.name, tuple(holder.keys[:40]))
        if written := token["string"]:
            values.append(_Piece(*token.span("string"), _decoded(written), written[0], kind))
        # A short number is a count or a price, unless its key says otherwise.
        elif token["number"] and (len(token["number"]) > 6 or kind not in (None, "thing")):
            values.append(_Piece(*token.span("number"), token["number"], "", kind))
    return values, read[-1][0].end() if read else start


def _tokens(text: str, position: int) -> Iterator[tuple[re.Match[str], _Container, str]]:
    """Each token, with the object and the key that it belongs to. A list's items belong to the list's key."""
    holder, key = _Container(""), ""
    outer: list[tuple[_Container, str]] = []
    while token := _TOKEN.match(text, position):
        yield token, holder, key
        position = token.end()
        if token["colon"]:
            key = _decoded(token["string"])
            holder.keys.append(key)
        elif token["open"]:
            outer.append((holder, key))
            holder = _Container(key) if token["open"] == "{" else holder
        elif token["close"] and outer:
            holder, key = outer.pop()
        if not outer:
            return


def _decoded(string: str) -> str:
    if "\\" not in string:
        return string[1:-1]
    try:
        return str(json.loads(f'"{string[1:-1]}"'.replace("\\'", "'") if string[0] == "'" else string))
    except ValueError:
        return string[1:-1]
