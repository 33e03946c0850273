"""`--only` and `--tag`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import TypeVar

from turnproof.api.inputs import Input
from turnproof.errors import InputError
from turnproof.messages import msg
from turnproof.options.common import Selection

T = TypeVar("T")
#: A dialog's id or a simulation's name, and its tags.
Label = tuple[str, Sequence[str]]

_TAGS_NAMED = 10


def selected(items: Sequence[T], label: Callable[[T], Label], options: Selection, noun: str) -> list[T]:
    """Those with any of the names or tags. Each must match, or a slip would quietly leave tests out."""
    if not options.only and not options.tag:
        return list(items)
    labels = list(map(label, items))
    names, tags = {name for name, _ in labels}, {tag for _, own in labels for tag in own}
    for name in sorted(set(options.only) - names):
        close = get_close_matches(name, names, n=1)
        hint = msg("; did you mean {name!r}?", close[0]) if close else "."
        raise InputError("There is no {noun} {name!r}{hint}", noun, name, hint)
    for tag in sorted(set(options.tag) - tags):
        if not tags:
            raise InputError("Nothing has the tag {tag!r}, nor any other.", tag)
        known = ", ".join(get_close_matches(tag, tags, n=_TAGS_NAMED, cutoff=0))
        raise InputError("Nothing has the tag {tag!r}. There are: {known}.", tag, known)
    wanted_names, wanted_tags = set(options.only), set(options.tag)
    return [
        item
        for item, (name, own) in zip(items, labels, strict=True)
        if name in wanted_names or not wanted_tags.isdisjoint(own)
    ]


def selected_part(log: Input, options: Selection) -> Input:
    dialogs = selected(log.dialogs, lambda dialog: (dialog.id, dialog.tags), options, msg("dialog"))
    return replace(log, dialogs=dialogs, notes=[*log.notes, *selection_note(len(dialogs), len(log.dialogs))])


def selection_note(count: int, total: int) -> list[str]:
    """So that a report on a part is not taken for one on the whole."""
    return (
        [msg("Selected with --only or --tag: {count:,} of {total:,}.", count, total)] if count < total else []
    )
