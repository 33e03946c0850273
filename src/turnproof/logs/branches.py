"""A chat in which answers were regenerated or questions edited is a tree. The dialog is one path of it."""

from collections.abc import Sequence
from typing import Any

from turnproof.messages import msg
from turnproof.wire.origin import Origin
from turnproof.wire.values import as_text

REGENERATED = msg("messages that were regenerated or edited")


def last_branch(links: Sequence[tuple[Any, Any]], source: Origin, leaf: Any = None) -> list[int]:
    """The positions on the path to `leaf`, or else to the last message. A link is an id and its parent's."""
    places = {as_text(own): place for place, (own, _) in enumerate(links)}
    parents = {}
    for place, (_, parent) in enumerate(links):
        if as_text(parent):  # one that the file lacks, such as Dify's id of zeros, means the message before
            parents[place] = places.get(as_text(parent), place - 1)
    if not parents:
        return list(range(len(links)))
    path: dict[int, None] = {}
    place = places.get(as_text(leaf), len(links) - 1)
    while place >= 0 and place not in path:  # links may form a ring
        path[place] = None
        place = parents.get(place, -1)
    source.leave_out(REGENERATED, len(links) - len(path))
    return list(reversed(path))
