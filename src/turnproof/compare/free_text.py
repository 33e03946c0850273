"""Arguments that a person will read, such as a hand-over summary. Their wording is free."""

import re
from collections.abc import Mapping
from typing import Any

from turnproof.compare.values import Difference

#: From this length on, a text has statements whose change the verdict can name.
PROSE_WORDS = 5
_FREE_NAME = re.compile("(?i)summary|reason|comment|note|message|descr|query|question|причин|коммент|запрос")
_EXACT_NAME = re.compile("(?i)sql|code$|command|path$|url$|passw|address|name$|адрес|фио|имя$|пароль")
_CODE = re.compile(r"[={}<>|\\]|\s--?[a-z]|(?i:\A\s*(select\b.+\bfrom|insert into|delete from|\w+ table)\b)")


def is_free_text(change: Difference, schema: Mapping[str, Any]) -> bool:
    """Whether both sides are wording, and not a choice, a name or code. `schema` is the whole tool's."""
    old, new = change.expected, change.actual
    if not (isinstance(old, str) and isinstance(new, str) and new.strip()):
        return False
    name = next(step for step in reversed(change.path) if isinstance(step, str))
    if _EXACT_NAME.search(name) or _CODE.search(old) or _is_choice(old, schema):
        return False
    return len(old.split()) >= (2 if _FREE_NAME.search(name) else PROSE_WORDS)


def _is_choice(text: str, node: Any) -> bool:
    if isinstance(node, list):
        return any(_is_choice(text, item) for item in node)
    if not isinstance(node, Mapping):
        return False
    choices = node.get("enum")
    return (isinstance(choices, list) and text in choices) or _is_choice(text, list(node.values()))
