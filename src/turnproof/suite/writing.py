"""Writing a suite so that reading it back gives the same suite."""

import io
import re
from functools import cache
from typing import Any

from pydantic import BaseModel

from turnproof.suite.model import Suite

_FIRST_KEYS = ("name", "description", "parameters", "when")
# Words, with nothing that this or any other YAML reader would take for syntax, a number or a constant.
_PLAIN = re.compile(
    r"(?!(?:yes|no|on|off|y|n|true|false|null)\Z)[^\W\d](?:[^:#\s]|:(?=\S)| (?=[^#\s]))*", re.I
)


def suite_to_json(part: BaseModel) -> dict[str, Any]:
    """A suite, or any part of one, without the values that are defaults."""
    values = ((key, getattr(part, name), default) for name, key, default in _fields(type(part)))
    return {key: _to_json(value) for key, value, default in values if value != default}


@cache
def _fields(kind: type[BaseModel]) -> list[tuple[str, str, Any]]:
    """Each field's name, its key in a file and its default, in the order in which people write them."""
    fields = sorted(kind.model_fields.items(), key=lambda item: item[0] not in _FIRST_KEYS)
    return [
        (name, field.alias or name, field.get_default(call_default_factory=True)) for name, field in fields
    ]


def _to_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _to_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_to_json(item) for item in value]
    return suite_to_json(value) if isinstance(value, BaseModel) else value


def dump_suite(suite: Suite) -> str:
    from ruamel.yaml import YAML

    yaml = YAML(pure=True)
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width = 1 << 30
    stream = io.StringIO()
    yaml.dump(_styled(suite_to_json(suite)), stream)
    return stream.getvalue()


def _styled(value: Any) -> Any:
    from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

    if isinstance(value, dict):
        return {_styled(key): _styled(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_styled(item) for item in value]
    if not isinstance(value, str) or (value.isprintable() and _PLAIN.fullmatch(value)):
        return value
    fits_a_block = "\n" in value and value.replace("\n", "").isprintable() and not value[0].isspace()
    if fits_a_block and not value.endswith("\n\n"):
        return LiteralScalarString(value)
    return DoubleQuotedScalarString(value)
