"""For the values that a run makes many times a turn."""

from collections.abc import Callable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")
_FIELDS_OF: dict[type, Callable[[Any], tuple[Any, ...]]] = {}


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def read_only(cls: type[T]) -> type[T]:
    """A dataclass that only the type checker keeps from changing: a frozen one is far slower to make."""
    made = dataclass(slots=True, unsafe_hash=True)(cls)
    _FIELDS_OF[made] = attrgetter(*vars(made)["__slots__"])
    return made


def changed(value: T, **changes: Any) -> T:
    """`dataclasses.replace` for a `read_only` value, in a third of the time."""
    copy = type(value)(*_FIELDS_OF[type(value)](value))
    for name, new in changes.items():
        setattr(copy, name, new)
    return copy
