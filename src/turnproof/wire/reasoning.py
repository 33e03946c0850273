"""Separating a model's answer from the reasoning that it wrote before it."""

import re

_NAMES = "think|thinking|thought|reasoning|seed:think"
_OPENING = re.compile(rf"<(?:{_NAMES})>|\[THINK\]|<\|channel\|>analysis<\|message\|>", re.IGNORECASE)
_TAG = re.compile(
    rf"(?P<opening>{_OPENING.pattern})|</(?:{_NAMES})>|\[/THINK\]|<\|channel\|>final<\|message\|>",
    re.IGNORECASE,
)


def without_reasoning(text: str) -> str:
    """The text outside think tags. A text with no such tags is returned as it is."""
    if "<" not in text and "[" not in text:
        return text
    kept: list[str] = []
    position = 0
    opened_at: int | None = None
    for tag in _TAG.finditer(text):
        if text[tag.start() - 1 : tag.start()] == "`" == text[tag.end() : tag.end() + 1]:
            continue  # the answer is about the tag
        if tag["opening"]:
            opened_at = tag.start() if opened_at is None else opened_at
            continue
        if opened_at is None:
            kept.clear()  # chat templates put the opening tag in the prompt, so only the closing one is seen
        else:
            kept.append(text[position:opened_at])
        position, opened_at = tag.end(), None
    if opened_at is not None and not text[position:opened_at].strip():
        return "".join(kept).strip()  # cut off while it was still reasoning
    return ("".join(kept) + text[position:]).strip() if position else text
