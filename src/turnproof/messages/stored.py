"""Messages inside JSON. Each stays its English text, and a list beside the document holds the codes."""

from functools import reduce
from operator import getitem
from typing import Any

from turnproof.messages import Msg, localized

Place = tuple[str | int, ...]
_SEARCHED = {dict, list, tuple, Msg}


def messages_in(document: Any, place: Place = ()) -> list[tuple[Place, Msg]]:
    kind = type(document)
    if kind is Msg:
        return [(place, document)]
    found = []
    if kind in _SEARCHED:
        for step, value in document.items() if kind is dict else enumerate(document):
            if type(value) in _SEARCHED and value:
                found += messages_in(value, (*place, step))
    return found


def codes_in(document: Any) -> list[dict[str, Any]]:
    """For each message, its path, code and parameters. Those that are messages have `codes` in turn."""
    return [
        {"path": list(place), "code": message.code, "params": message.params}
        | ({"codes": inner} if (inner := codes_in(message.params)) else {})
        for place, message in messages_in(document)
    ]


def with_codes(document: Any, codes: list[dict[str, Any]]) -> Any:
    """Make the texts at these paths messages again, in place."""
    root = [document]
    for entry in codes:
        path: list[Any] = [0, *entry["path"]]
        parent, last = reduce(getitem, path[:-1], root), path[-1]
        parent[last] = Msg(parent[last], entry["code"], with_codes(entry["params"], entry.get("codes", [])))
    return root[0]


def all_localized(document: Any) -> Any:
    """A copy for the current reader."""
    if type(document) is dict:
        return {key: all_localized(value) for key, value in document.items()}
    return [all_localized(value) for value in document] if type(document) is list else localized(document)
