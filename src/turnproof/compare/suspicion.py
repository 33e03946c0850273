"""Something that may be a finding, before its risk is known."""

from dataclasses import dataclass

from turnproof.compare.finding import Finding
from turnproof.text.values.fact import Fact

#: Evidence as numbers, by name. One that is left out is 0.
Features = dict[str, float]


@dataclass(frozen=True, eq=False)
class Suspicion:
    finding: Finding
    features: Features
    #: The value of the reference that it is about, and the one in its place.
    old: Fact | None = None
    new: Fact | None = None

    @property
    def sort(self) -> str:
        if self.new:
            return "renamed" if self.new.kind == "name" else "changed"
        return "missing" if self.finding.kind == "omission" else "moved"
