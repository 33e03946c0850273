"""The tools' state at the end of a conversation, against what a check wants."""

import json
from collections.abc import Iterator
from typing import Any

from turnproof.checks.arguments import includes
from turnproof.messages import msg
from turnproof.text.quoting import shorten


def mismatches(actual: Any, wanted: Any, path: tuple[str, ...] = ()) -> Iterator[str]:
    """Objects match by subset. So that they can fail, `{}` wants an empty one, and null wants no value."""
    if isinstance(wanted, dict) and wanted and isinstance(actual, dict):
        by_name = {str(key): value for key, value in actual.items()}
        for key, value in wanted.items():
            yield from mismatches(by_name.get(str(key)), value, (*path, str(key)))
    elif not (actual == {} if wanted == {} else includes(actual, wanted)):
        yield msg(
            "In the state, {path} is {actual}, not {wanted}", ".".join(path), *map(_shown, (actual, wanted))
        )


def _shown(value: Any) -> str:
    return shorten(json.dumps(value, ensure_ascii=False, default=str), 200)
