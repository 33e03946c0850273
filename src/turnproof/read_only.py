"""For the values that a run makes many times a turn."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def read_only(cls: type[T]) -> type[T]:
    """A dataclass that only the type checker keeps from changing: a frozen one is far slower to make."""
    return dataclass(slots=True, unsafe_hash=True)(cls)
