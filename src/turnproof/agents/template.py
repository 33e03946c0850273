"""`{{ name }}` in a request template. Values go into the parsed structure, never into its source text."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from turnproof.wire.chat import json_text
from turnproof.wire.values import Json

_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")


def placeholders(template: Any) -> set[str]:
    if isinstance(template, dict):
        template = list(template.values())
    if isinstance(template, list):
        return set().union(*map(placeholders, template))
    return set(_PLACEHOLDER.findall(template)) if isinstance(template, str) else set()


def fill(template: Any, values: Mapping[str, Any]) -> Any:
    """A string that is one placeholder becomes the value itself, which may be a list or a number."""
    if isinstance(template, dict):
        return {key: fill(item, values) for key, item in template.items()}
    if isinstance(template, list):
        return [fill(item, values) for item in template]
    if not isinstance(template, str):
        return template
    if whole := _PLACEHOLDER.fullmatch(template):
        return values[whole[1]]
    return _PLACEHOLDER.sub(lambda match: _text(values[match[1]]), template)


def fill_parameters(template: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, str]:
    return {name: _text(value) for name, value in fill(template, values).items()}


def fill_encoded(template: str, values: Mapping[str, Any]) -> str:
    """For a path or a header, where a value must not end its segment or its line."""
    return _PLACEHOLDER.sub(lambda match: quote(_text(values[match[1]]), safe=""), template)


def _text(value: Any) -> str:
    return "" if value is None else json_text(value)


def merged(base: Mapping[str, Any], extra: Mapping[str, Any]) -> Json:
    """`extra` wins, but where both hold a mapping, the two are merged in turn."""
    shared = (key for key in extra if isinstance(base.get(key), dict) and isinstance(extra[key], dict))
    return {**base, **extra, **{key: merged(base[key], extra[key]) for key in shared}}
