"""Users' text inside a reason: on one line, and short enough to read at a glance."""

from turnproof.messages import msg


def shorten(text: str, limit: int = 100) -> str:
    text = " ".join(text.split())
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def quote(text: str) -> str:
    return msg("“{text}”", shorten(text))
