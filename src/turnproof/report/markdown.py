"""summary.md, for a CI job's page or a pull request. It stays small however large the run."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from turnproof.files import replacing
from turnproof.logs.curation.personal.masking import Masks
from turnproof.messages import localized, tr
from turnproof.report.changes import Section
from turnproof.report.text import markup, one_line

MOST_ROWS = 20

# Formatting, links, and GitLab's references and quick actions.
_ACTIVE = re.compile(r"""[\\`*_\[\]|~#$!@]|(?<=www)\.|:(?=\S)|[%^](?=[\w"])|^/""")
# Mentions, issues, emoji and inline diffs are found in the rendered text, where a backslash is gone.
_FOUND_LATER = re.compile(
    r"[@#](?=[\w\\])|&amp;(?=\d)|\bGH-(?=\d)|:(?=[\w+\\-]+:)|[{\[](?=[+-])", re.IGNORECASE
)
_ZERO_WIDTH_SPACE = "&#8203;"


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def write_summary(
    path: Path,
    title: str,
    sentences: list[str],
    notes: list[str],
    *details: Table | Section,
    leading: Iterable[Table | Section] = (),
) -> None:
    """What is `leading` follows the first sentence. Mail addresses, phones and cards are masked."""
    masks = Masks()

    def shown(text: str, limit: int = 600) -> str:
        # Masked before it is cut: half a card's number is not recognised as one.
        return _escaped(masks.masked(one_line(text, 2 * limit)), limit)

    def titled(blocks: Iterable[Table | Section]) -> Iterator[str]:
        for block in blocks:
            if isinstance(block, Section):
                yield f"### {shown(block.title)}"
                yield "\n".join(_item(shown(line)) for line in block.lines)
            elif block.rows:
                lines = [block.header, ["---"] * len(block.header), *block.rows[:MOST_ROWS]]
                yield f"### {block.title}"
                yield "\n".join(f"| {' | '.join(shown(cell, 200) for cell in line)} |" for line in lines)
                if len(block.rows) > MOST_ROWS:
                    yield tr("The rest are in report.html.")

    first, *rest = map(shown, sentences)
    parts = [f"## Turnproof: {localized(title).lower()}", first, *titled(leading), *rest]
    parts += [f"> {shown(note)}" for note in notes[:MOST_ROWS]]
    parts += ["---", *titled(details)]  # a pull request's comment ends at the rule
    with replacing(path) as file:
        file.write(("\n\n".join(parts) + "\n").encode())


def _item(text: str) -> str:
    # At the start of an item, "1. " or "- " would open another list.
    return "- " + re.sub(r"^(\d*)([-+.)])", r"\1\\\2", text)


def _escaped(text: str, limit: int) -> str:
    # Quotes need no escaping here, and the file is often read as it is.
    line = markup(one_line(text, limit)).replace("&quot;", '"')
    return _FOUND_LATER.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", _ACTIVE.sub(r"\\\g<0>", line))
