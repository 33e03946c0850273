"""The arbiters of a rule or a simulation, and the count of their votes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Annotated, Any, Generic, NamedTuple, TypeVar

from pydantic import BaseModel, BeforeValidator

from turnproof.agents.protocol import Replier
from turnproof.checks.model_replies import TEXT, TEXTS, NoReply, Unusable, ask, strict_object
from turnproof.checks.results import Exchange, Outcome
from turnproof.errors import blaming
from turnproof.messages import joined, msg
from turnproof.messages.terms import term

T = TypeVar("T")

# The evidence comes before the answer, so that the answer can follow from it.
OPINION = strict_object(quotes=TEXTS, reason=TEXT, met={"type": "boolean"})
# Samples at temperature 0 would all be the same vote.
_VOTING_TEMPERATURE = 0.7


class Opinion(BaseModel, strict=True, defer_build=True):
    """On one statement."""

    met: bool
    reason: str
    quotes: Annotated[list[str], BeforeValidator(lambda quotes: quotes or [])] = []


class DoubtedPass(Unusable):
    """A well-formed pass that the transcript, or the reply itself, contradicts."""


class Ruling(NamedTuple, Generic[T]):
    outcome: Outcome
    reason: str
    #: None when no reply decided.
    details: T | None = None


@dataclass(frozen=True, slots=True)
class Panel:
    """The arbiters, and how many times each one is asked."""

    arbiters: Sequence[Replier] = ()
    votes: int = 1

    async def rule(
        self,
        prompt: str,
        case: str,
        schema: dict[str, Any],
        read: Callable[[dict[str, Any]], Ruling[T]],
        keep: Callable[[int, Exchange], object] = lambda arbiter, exchange: None,
    ) -> Ruling[T]:
        """A verdict takes more than half of all votes; one that is unusable counts for neither side."""
        temperature = _VOTING_TEMPERATURE if self.votes > 1 else 0
        rulings: list[Ruling[T]] = []
        for seed, (number, arbiter) in product(range(self.votes), enumerate(self.arbiters)):
            try:
                with blaming(msg("arbiter {number}", number + 1) if number else term("arbiter")):
                    ruling = await ask(
                        arbiter, prompt, case, schema, _wary(read), temperature, seed, partial(keep, number)
                    )
            except NoReply as error:
                ruling = Ruling("error", msg("The arbiter failed: {error}", error))
            except Unusable as problem:
                ruling = Ruling("undecided", msg("The arbiter's reply was not usable: {problem}.", problem))
            rulings.append(ruling)
            alike = [each for each in rulings if each.outcome == ruling.outcome]
            if 2 * len(alike) > self.votes * len(self.arbiters):
                return alike[0]
        outcomes = joined(", ", (term(ruling.outcome) for ruling in rulings))
        return Ruling("undecided", msg("The arbiters' votes split: {outcomes}.", outcomes))


def _wary(read: Callable[[dict[str, Any]], Ruling[T]]) -> Callable[[dict[str, Any]], Ruling[T]]:
    """Told what spoils its pass, a weak model changes that and keeps the pass. So a repair can only fail."""
    doubts: list[DoubtedPass] = []

    def read_warily(data: dict[str, Any]) -> Ruling[T]:
        try:
            ruling = read(data)
        except DoubtedPass as doubt:
            doubts.append(doubt)
            raise
        if doubts and ruling.outcome != "failed":
            raise doubts[0]
        return ruling

    return read_warily
