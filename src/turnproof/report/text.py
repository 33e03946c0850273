"""Making users' text safe to show, and the few phrases that several reports share."""

import re
from collections.abc import Iterable

from turnproof.messages import localized, tr
from turnproof.messages.terms import term

# Controls drive terminals and break XML; bidirectional overrides reorder the words around them.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """`text` with each control character spelled out, as in `\\x1b`."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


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
