"""Results as JSON, written an item at a time so that a large report is never held twice."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import orjson

from turnproof.files import replacing
from turnproof.messages.stored import codes_in


def encode(value: object, option: int = 0) -> bytes:
    try:
        return orjson.dumps(value, option=option)
    except orjson.JSONEncodeError:
        # Half of a surrogate pair, left by an answer that was cut inside an emoji, has no UTF-8 form.
        mended = json.dumps(value, ensure_ascii=False).encode(errors="replace")
        return orjson.dumps(json.loads(mended), option=option)


def chunks(result: Mapping[str, Any], items: str, option: int = 0) -> Iterator[bytes]:
    """`result` as JSON that ends with its long list, `items`, which may be an iterator."""
    head = {key: value for key, value in result.items() if key != items}
    yield encode({**head, items: []}, option).rstrip(b"]}\n")
    for index, item in enumerate(result[items]):
        yield b",\n    " if index else b"\n    "
        yield encode(item, option).replace(b"\n", b"\n    ")
    yield b"\n  ]\n}\n"


def write_json(path: Path, result: Mapping[str, Any], items: str) -> None:
    with replacing(path) as file:
        file.writelines(chunks({**result, "codes": codes_in(result)}, items, orjson.OPT_INDENT_2))
