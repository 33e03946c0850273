"""`--where`: choosing dialogs by any field of theirs or of their messages."""

import operator
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from difflib import get_close_matches
from typing import Any

from turnproof.dialog import Dialog
from turnproof.errors import InputError
from turnproof.messages import msg
from turnproof.wire.messages import message_to_json
from turnproof.wire.values import NO, YES, as_text, shown, unquoted

_CONDITION = re.compile(r"(.+?)(!=|<=|>=|==?|<|>)(.*)", re.DOTALL)
# With a leading zero it is an id, and 007 is not 7.
_NUMBER = re.compile(r"[-+]?((0|(?!0)\d+)([.,]\d+)?|\.\d+)([eE][-+]\d{1,3})?")
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_NAMED = 8
#: Enough dialogs to learn the fields' names from, for advice.
_SURVEYED = 1000


@dataclass(frozen=True)
class Condition:
    field: str
    sign: str
    value: str

    @classmethod
    def read(cls, text: str) -> "Condition":
        if not (parts := _CONDITION.fullmatch(text.strip())):
            raise InputError("--where: write {text} as FIELD=VALUE, such as reward=1.", shown(text))
        field, sign, value = (part.strip() for part in parts.groups())
        if sign in _ORDERS and _number(value) is None:
            raise InputError(
                "--where: {text} needs a number. For dates, use --since and --until.", shown(text)
            )
        return cls(field.removeprefix("dialog_metadata."), sign.replace("==", "="), value)

    def holds(self, values: Sequence[Any]) -> bool:
        if self.sign in _ORDERS and (bound := _number(self.value)) is not None:
            numbers = (number for value in values if (number := _number(as_text(value))) is not None)
            return any(_ORDERS[self.sign](number, bound) for number in numbers)
        return any(_is_typed_as(value, self.value) for value in values or [None]) == (self.sign == "=")


def matching(dialogs: Sequence[Dialog], conditions: Iterable[Condition], *, discreet: bool) -> list[Dialog]:
    """All conditions must hold, but `=` on one field gives alternatives. `discreet` errors quote no value."""
    groups: defaultdict[object, list[Condition]] = defaultdict(list)
    for condition in conditions:
        groups[condition.field.casefold() if condition.sign == "=" else condition].append(condition)
    kept = [True] * len(dialogs)
    for group in groups.values():
        found = [_values(dialog, group[0].field.casefold()) for dialog in dialogs]
        if not any(found):
            raise _no_such_field(group[0].field, dialogs)
        holds = [any(condition.holds(values) for condition in group) for values in found]
        if not any(holds):
            raise _no_such_value(group[0], [] if discreet else found)
        kept = list(map(operator.and_, kept, holds))
    if not any(kept):
        raise InputError("--where: no dialog meets all of the conditions at once.")
    return [dialog for dialog, is_kept in zip(dialogs, kept, strict=True) if is_kept]


def _values(dialog: Dialog, field: str) -> list[Any]:
    """The dialog's own, or else those of its messages."""
    own = {**dialog.metadata, "dialog_id": dialog.id, "tags": list(dialog.tags)}
    return [value for _, value in _leaves(own, field)] or [
        value for message in dialog.messages for _, value in _leaves(message_to_json(message), field)
    ]


def _leaves(value: Any, wanted: str | None = None, path: str = "") -> Iterator[tuple[str, Any]]:
    """Plain values with their dotted paths: all, or those at `wanted`. A list's items share its path."""
    value = unquoted(value)
    if isinstance(value, list):
        for item in value:
            yield from _leaves(item, wanted, path)
    elif isinstance(value, dict):
        for name, item in value.items():
            inner = f"{path}.{name}" if path else name
            if wanted is None or f"{wanted}.".startswith(f"{inner.casefold()}."):
                yield from _leaves(item, wanted, inner)
    elif wanted in (None, path.casefold()):
        yield path, value


def _number(text: str) -> Decimal | None:
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text.strip()) else None


def _is_typed_as(value: Any, typed: str) -> bool:
    if value is None:
        return typed.casefold() in ("", "null")
    if isinstance(value, bool):
        return typed.casefold() in (YES if value else NO)
    text = as_text(value).strip()
    number = _number(text)
    return text.casefold() == typed.casefold() if number is None else number == _number(typed)


def _no_such_field(field: str, dialogs: Sequence[Dialog]) -> InputError:
    some = dialogs[:_SURVEYED]
    holders = [*(each.metadata for each in some), *(m.metadata for each in some for m in each.messages)]
    known = [*dict.fromkeys(path for holder in holders for path, _ in _leaves(dict(holder))), "dialog_id"]
    nearest = get_close_matches(field, known, n=_NAMED, cutoff=0)
    return InputError(
        "--where: no dialog has the field {field}. There are: {known}.", shown(field), ", ".join(nearest)
    )


def _no_such_value(condition: Condition, found: Sequence[Sequence[Any]]) -> InputError:
    common = Counter(shown(value) for values in found for value in values).most_common(_NAMED)
    hint = msg(" Its commonest values: {values}.", ", ".join(value for value, _ in common)) if common else ""
    asked = shown(condition.field + condition.sign + condition.value)
    return InputError("--where: no dialog has {condition}.{hint}", asked, hint)
