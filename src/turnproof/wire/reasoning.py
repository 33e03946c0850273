"""Separating a model's answer from the reasoning that it wrote before it."""

import re

_NAMES = "think|thinking|thought|reasoning|seed:think"
# Open WebUI folds its tools' work away as it does reasoning. Dify and others only title the fold.
_FOLD = (
    r"""<details\b[^<>]{0,300}?(?:\stype=["'](?:reasoning|tool_calls|code_interpreter)["']"""
    r"|>\s{0,20}<summary>[^\w<]{0,20}(?:thinking|thought|reasoning|размышлени|рассуждени))"
)
_OPENING = re.compile(
    rf"<(?:{_NAMES})>|\[THINK\]|<\|channel\|>analysis<\|message\|>|(?P<fold>{_FOLD})", re.IGNORECASE
)
_TAG = re.compile(
    rf"(?P<opening>{_OPENING.pattern})|</(?:{_NAMES})>|\[/THINK\]|<\|channel\|>final<\|message\|>"
    r"|(?P<unfold></details>)",
    re.IGNORECASE,
)


def without_reasoning(text: str) -> str:
    """The text outside think tags and folded reasoning. A text with no such tags is returned as it is."""
    if "<" not in text and "[" not in text:
        return text
    kept: list[str] = []
    position = 0
    opened_at: int | None = None
    is_folded = False
    for tag in _TAG.finditer(text):
        if text[tag.start() - 1 : tag.start()] == "`" == text[tag.end() : tag.end() + 1]:
            continue  # the answer is about the tag
        if tag["opening"]:
            if opened_at is None:
                opened_at, is_folded = tag.start(), bool(tag["fold"])
            continue
        if bool(tag["unfold"]) != is_folded:
            continue
        if opened_at is None:
            kept.clear()  # chat templates put the opening tag in the prompt, so only the closing one is seen
        else:
            kept.append(text[position:opened_at])
        position, opened_at, is_folded = tag.end(), None, False
    if opened_at is not None and not text[position:opened_at].strip():
        return "".join(kept).strip()  # cut off while it was still reasoning
    return ("".join(kept) + text[position:]).strip() if position else text
