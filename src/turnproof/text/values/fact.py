"""One checkable value in a text."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property

from turnproof.text.sentences import Span


@dataclass(frozen=True, eq=False)
class Fact:
    #: number, date, time, id or name.
    kind: str
    span: Span
    #: Facts of one group can stand in each other's place: two prices, two weekdays.
    group: str
    #: What it may mean. Usually one thing; 03/04 is two dates.
    readings: tuple[Hashable, ...]
    #: Vaguer ways to say it: a bare 3 for 3 pm.
    implies: tuple[Hashable, ...] = ()
    #: Must agree where both facts state them: a date's year, the period of a price.
    details: Mapping[str, Hashable] = field(default_factory=dict)
    #: False where rewording often drops it: "one", "today", a capital letter that may be no name.
    firm: bool = True

    @property
    def amount(self) -> float | None:
        """A number without its unit."""
        forms = (*self.readings, *self.implies) if self.kind == "number" else ()
        return next((float(form[1]) for form in forms if isinstance(form, tuple) and form[0] == ""), None)

    @cached_property
    def term(self) -> str:
        """The same for every spelling of the value."""
        reading = self.readings[0]
        parts = reading if isinstance(reading, tuple) else (reading,)
        return " ".join(f"{part.normalize():f}" if isinstance(part, Decimal) else str(part) for part in parts)

    @property
    def is_figure(self) -> bool:
        """Whether one spelling can stand for another in any sentence. Names and weekdays inflect."""
        return self.kind != "name" and self.group not in ("day", "weekday", "part of day", "part of week")

    def clashes_with(self, other: "Fact") -> bool:
        return any(other.details.get(name, value) != value for name, value in self.details.items())
