"""JSON compared by value: key order, spacing and 1 against 1.0 make no difference."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Final, NoReturn

from turnproof.compare.varies import fixed_parts
from turnproof.messages import msg, recognised
from turnproof.text.quoting import shorten

MAX_DEPTH = 100
ABSENT: Final = object()

_SYNTAX_ERRORS = (
    *(msg("Expecting value"), msg("Expecting ',' delimiter"), msg("Expecting ':' delimiter")),
    msg("Expecting property name enclosed in double quotes"),
    *(msg("Unterminated string starting at"), msg("Extra data")),
)

Path = tuple[str | int, ...]


@dataclass(frozen=True, slots=True)
class Difference:
    path: Path
    #: Either side may be ABSENT.
    expected: Any
    actual: Any

    @property
    def place(self) -> str:
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.path)
        return shorten("".join(steps).removeprefix(".")) or msg("the value")

    def __str__(self) -> str:
        if self.actual is ABSENT:
            return msg("{place} is missing (was {expected})", self.place, show(self.expected))
        if self.expected is ABSENT:
            return msg("{place} is new ({actual})", self.place, show(self.actual))
        return self.place + ": " + msg("{old} became {new}", show(self.expected), show(self.actual))


def show(value: Any) -> str:
    return shorten(json.dumps(value, ensure_ascii=False))


def parse(text: str) -> Any:
    """Strict JSON. Raises ValueError with the cause."""
    try:
        value = json.loads(text, parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        place = msg("line {line} column {column} (char {char})", error.lineno, error.colno, error.pos)
        raise ValueError(recognised(error.msg, _SYNTAX_ERRORS) + ": " + place) from None
    except RecursionError:
        raise ValueError(msg("nested more than {limit} levels deep", MAX_DEPTH)) from None
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        level = [child for item in level for child in _children(item)]
        if not level:
            return value
    raise ValueError(msg("nested more than {limit} levels deep", MAX_DEPTH))


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(msg("{name} is not a JSON value", name))


def _children(value: Any) -> Sequence[Any]:
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else ()


def without_nulls(value: Any) -> Any:
    """With no key whose value is null, at any depth."""
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else value


def differences(
    expected: Any, actual: Any, varies: Sequence[str] = (), path: Path = ()
) -> Iterator[Difference]:
    """Each place where the values differ. A key named in `varies` may hold any value but a blank one."""
    if is_named(path, varies) and actual is not ABSENT and (is_blank(expected) or not is_blank(actual)):
        return
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key in expected | actual:
            yield from differences(expected.get(key, ABSENT), actual.get(key, ABSENT), varies, (*path, key))
    elif isinstance(expected, list) and isinstance(actual, list):
        for index in range(max(len(expected), len(actual))):
            yield from differences(_item(expected, index), _item(actual, index), varies, (*path, index))
    elif not _same_scalar(expected, actual, varies, key_of(path)):
        yield Difference(path, expected, actual)


def _item(items: list[Any], index: int) -> Any:
    return items[index] if index < len(items) else ABSENT


def is_blank(value: Any) -> bool:
    return value in (None, [], {}) or (isinstance(value, str) and not value.strip())


def key_of(path: Path) -> str:
    return next((step for step in reversed(path) if isinstance(step, str)), "")


def is_named(path: Path, varies: Sequence[str]) -> bool:
    """By its own name at any depth, or by the keys that lead to it: `id`, `customer.id`."""
    if not varies or not path or isinstance(path[-1], int):
        return False
    dotted = "".join(f".{step}" for step in path if isinstance(step, str))
    return any(dotted.endswith(f".{name}") for name in varies)


def _same_scalar(expected: Any, actual: Any, varies: Sequence[str], key: str) -> bool:
    if isinstance(expected, bool) or isinstance(actual, bool):  # in Python, True == 1
        return expected is actual
    if isinstance(expected, str) and isinstance(actual, str):
        return expected == actual or fixed_parts(expected, varies, key) == fixed_parts(actual, varies, key)
    if isinstance(expected, int | float) and isinstance(actual, int | float):
        return expected == actual or _same_scalar(str(expected), str(actual), varies, key)
    return expected is actual
