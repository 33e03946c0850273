"""Making users' text safe to show, and the few phrases that several reports share."""

from collections.abc import Iterable

from turnproof.messages import localized, tr
from turnproof.messages.printable import printable
from turnproof.messages.terms import term


def one_line(text: str, limit: int = 200) -> str:
    """Every report shows a message through here, and so in the reader's language."""
    line = " ".join(localized(text).split())
    return printable(line if len(line) <= limit else line[: limit - 1] + "…")


def shares(counts: Iterable[tuple[str, int]]) -> str:
    """Such as "40 identical, 5 degraded"."""
    return ", ".join(tr("{count:,} {outcome}", count, term(name)) for name, count in counts if count)


def markup(text: str) -> str:
    """`text` as the content or an attribute of an HTML or XML element."""
    escaped = printable(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return escaped.replace('"', "&quot;")
