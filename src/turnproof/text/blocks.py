"""The structure of a markdown text: headings, list items and table cells, as places in the text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Literal

from turnproof.text.sentences import Span

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

Kind = Literal["text", "heading", "item", "cell", "code"]


@dataclass(frozen=True, slots=True)
class Block:
    span: Span
    kind: Kind = "text"
    #: How many lists hold it.
    depth: int = 0
    #: Whether it opens an item of a numbered list.
    is_step: bool = False
    #: In a table; the header is row 0.
    row: int = 0
    column: int = 0


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Models indent freely, and write a rule right under a paragraph; neither means code or a heading.
    unwanted = ["inline", "code", "lheading", "html_block", "reference"]
    return MarkdownIt("commonmark").enable("table").disable(unwanted)


def blocks(text: str) -> Iterator[Block]:
    """They cover the whole text: marks, and whatever the parser passes over, go with the next block."""
    line_starts = [0, *(match.end() for match in re.finditer(r"\r\n?|\n", text)), len(text)]
    lists: list[bool] = []
    end = row = column = 0
    opened = item = ""
    for token in _parser().parse(text):
        if token.type.endswith("_list_open"):
            lists.append(token.type == "ordered_list_open")
        elif token.type.endswith("_list_close"):
            lists.pop()
        elif token.type in ("table_open", "tr_open"):
            row, column = -1 if token.type == "table_open" else row + 1, 0
        elif token.type in ("inline", "fence") and token.map:
            first, last = (line_starts[min(line, len(line_starts) - 1)] for line in token.map)
            start, end = end, _end_of(token.content, text, max(end, first), last)
            if opened in ("th_open", "td_open"):
                yield Block((start, end), "cell", row=row, column=column)
                column += 1
            elif item:
                yield Block((start, end), "item", len(lists), is_step=lists[-1])
            else:
                kinds: dict[str, Kind] = {"heading_open": "heading", "fence": "code"}
                yield Block((start, end), kinds.get(opened, kinds.get(token.type, "text")), len(lists))
            item = ""
        if token.type.startswith("list_item"):
            item = token.type if token.nesting > 0 else ""
        opened = token.type if token.nesting > 0 else ""
    yield Block((end, len(text)))


def _end_of(content: str, text: str, start: int, limit: int) -> int:
    """The parser gives lines but no columns, and has taken out indents and the escapes of `|`."""
    for piece in re.split(r"[\n|]", content):
        if (found := text.find(piece.strip(), start, limit)) >= 0:
            start = found + len(piece.strip())
    return start
