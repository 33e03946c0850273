"""One checkable value in a text."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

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

    def clashes_with(self, other: "Fact") -> bool:
        return any(other.details.get(name, value) != value for name, value in self.details.items())
