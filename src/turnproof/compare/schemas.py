"""JSON Schema validators that fetch nothing, and match a schema's patterns within a time limit."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any, cast

from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.protocols import Validator
from referencing import Registry

from turnproof import patterns


@lru_cache(maxsize=256)
def validator_of(schema_json: str) -> Validator:
    schema = json.loads(schema_json)
    dialect = validators.validator_for(schema, default=Draft202012Validator)
    dialect.check_schema(schema)
    keywords: dict[str, Any] = {"pattern": _pattern}
    if '"patternProperties"' in schema_json:
        for name in ("patternProperties", "additionalProperties"):
            keywords[name] = partial(_with_keys_matched, name, dialect.VALIDATORS[name])
        keywords["unevaluatedProperties"] = lambda *_: None  # it would match them again, with no limit
    bounded = validators.extend(dialect, keywords)  # type: ignore[no-untyped-call]
    # An empty registry has no way to fetch; the default one would download a remote $ref.
    return cast(Validator, bounded(json.loads(schema_json, object_hook=_one_dialect), registry=Registry()))


def _one_dialect(node: dict[str, Any]) -> dict[str, Any]:
    """A part that names its dialect would get the library's own validator."""
    return {key: value for key, value in node.items() if key != "$schema" or not isinstance(value, str)}


def _pattern(_validator: Validator, pattern: str, instance: Any, _schema: Any) -> Iterator[ValidationError]:
    if isinstance(instance, str) and not patterns.search(pattern, instance):
        yield ValidationError(f"{instance!r} does not match {pattern!r}")


def _with_keys_matched(
    name: str, keyword: Any, validator: Validator, _value: Any, instance: Any, schema: dict[str, Any]
) -> Any:
    """The library's keyword, with each pattern replaced by the very keys that it matches."""
    parts: dict[str, list[Any]] = {}
    for pattern, part in schema.get("patternProperties", {}).items():
        for key in instance if isinstance(instance, dict) else ():
            if patterns.search(pattern, key):
                parts.setdefault(rf"^{re.escape(key)}\Z", []).append(part)
    if "patternProperties" in schema:
        schema = schema | {"patternProperties": {key: {"allOf": all_} for key, all_ in parts.items()}}
    return keyword(validator, schema[name], instance, schema)
