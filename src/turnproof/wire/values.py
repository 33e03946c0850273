"""Single JSON values as logs write them, and the error for one that makes no sense."""

from typing import Any

import orjson

from turnproof.errors import Worded
from turnproof.limits import MAX_NESTING
from turnproof.messages import msg

Json = dict[str, Any]

# PostgreSQL writes t and f, and pandas 1.0 and 0.0.
YES = frozenset({"true", "t", "1", "1.0", "yes", "да", "истина"})
NO = frozenset({"false", "f", "0", "0.0", "no", "нет", "ложь"})
TOO_DEEP = msg("JSON is nested deeper than the limit of {limit} levels", MAX_NESTING)


class Malformed(Worded):
    """The cause alone; the file, and the line unless it is given, are added by `Origin.reading`."""

    def __init__(self, code: str, *values: object, line: int | None = None) -> None:
        super().__init__(code, *values)
        self.line = line


def shown(value: Any) -> str:
    """A value for an error message: short, and with control characters escaped."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def first(record: Json, *names: str) -> Any:
    """The value of the first of these fields that is not null."""
    for name in names:
        if (value := record.get(name)) is not None:
            return value
    return None


def as_object(value: Any, what: str) -> Json:
    if not isinstance(value, dict):
        raise Malformed("{what} must be a JSON object, not {value}", what, shown(value))
    return value


def as_list(value: Any, what: str) -> list[Any]:
    """A list, also when an export wrote it as JSON text. Nothing is an empty list."""
    items = unquoted(value)
    if items is None or items == "":
        return []
    if not isinstance(items, list):
        raise Malformed("{what} must be a list, not {value}", what, shown(value))
    return items


def as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    try:
        return orjson.dumps(value).decode()
    except orjson.JSONEncodeError:
        raise Malformed("{value} is not a JSON value", shown(value)) from None


def as_id(value: Any, what: str = "dialog_id") -> str:
    if isinstance(value, str) and value.strip():
        return value.strip()
    if type(value) is int or (type(value) is float and value.is_integer() and abs(value) < 2**53):
        return str(int(value))
    if value is None or isinstance(value, str):
        raise Malformed("{what} is missing", what)
    raise Malformed(
        "{what} must be text or a whole number of up to 19 digits, not {value}", what, shown(value)
    )


def as_whole_number(value: Any, what: str) -> int | None:
    if value is None or type(value) is int:
        return value
    if isinstance(value, str | float):
        digits = str(value).strip().removesuffix(".0")
        if not digits:
            return None
        if digits.removeprefix("-").isdecimal() and len(digits) < 19:
            return int(digits)
    raise Malformed("{what} must be a whole number, not {value}", what, shown(value))


def as_flag(value: Any, what: str) -> bool:
    word = str(value).strip().casefold()
    if word in YES or word in NO:
        return word in YES
    raise Malformed("{what} must be true or false, not {value}", what, shown(value))


def unquoted(value: Any) -> Any:
    """The object or list that a text holds as JSON; any other value as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return parse_json(value)
        except orjson.JSONDecodeError:
            return value
    return value


def parse_json(text: str) -> Any:
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg or "recursion" in error.msg:
            raise Malformed(TOO_DEEP) from None
        raise
    if len(text) > 2 * MAX_NESTING and text.count("[") + text.count("{") > MAX_NESTING:
        _check_nesting(value)
    return value


def _check_nesting(value: Any) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_NESTING):
        children = (child for node in level for child in (node.values() if type(node) is dict else node))
        level = [child for child in children if type(child) in (dict, list)]
        if not level:
            return
    raise Malformed(TOO_DEEP)
