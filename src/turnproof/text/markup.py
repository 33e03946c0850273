"""Markdown and typography taken out of a text. Its length never changes, so spans fit the original."""

import re

_LOOKALIKES = str.maketrans(
    {"ё": "е", "Ё": "Е", "’": "'", "‘": "'", "−": "-", "‑": "-", "‐": "-", "º": "°", "|": ";"}
    | dict.fromkeys("\t\r\u00a0\u2007\u2009\u202f\u200b\u200d\ufeff\ufe0f", " ")
)
LIST_MARK = re.compile(
    r"^[ \t>]{0,12}(?:[-+*•·–—](?=\s)"
    r"|[*#]{0,4} ?(?:\d{1,2}[.)](?=[\s*])|(?:step|шаг) \d{1,2}[.:]?|\d\ufe0f?\u20e3))",
    re.MULTILINE | re.IGNORECASE,
)
_MARKUP = re.compile(
    r"""^[ ]{0,8}(?:```\w*|\#{1,6}(?=[ ])|>+|[-=;:_ ]{3,}$|;)
      | [*`\[\]] | ~~ | (?<!\w)_+ | _(?=_?(?:\W|$))
      | </?(?:b|i|u|p|a|em|br|ul|ol|li|strong|span|div|code|h[1-6])(?:[ ][^<>\n]{0,200})?/?>
      | (?<=[:;,.][ ])\(?\d\)(?=[ ])                            # 1) within a line
      | (?![❌✗✘])[\u2600-\u27bf\u2b00-\u2bff\u231a-\u23ff\U0001f000-\U0001faff]   # a cross means "no"
    """,
    re.MULTILINE | re.VERBOSE,
)


def blank(match: re.Match[str]) -> str:
    return " " * len(match.group())


def plain(text: str) -> str:
    return _MARKUP.sub(blank, LIST_MARK.sub(blank, text).translate(_LOOKALIKES))
