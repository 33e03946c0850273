"""Asking the arbiter, with one repair attempt, and counting the votes when there are several."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from uuid import uuid4

from turnproof.agents.protocol import Request
from turnproof.checks.model_replies import Unusable, repair_request
from turnproof.checks.transcript import Transcript
from turnproof.dialog import Message, Tool
from turnproof.messages import joined, msg
from turnproof.messages.terms import term
from turnproof.simulate.cast import Speaker
from turnproof.simulate.judging.customer import CRITERION, Customer
from turnproof.simulate.judging.verdict import DoubtedPass, Kind, Verdict, read_verdict, verdict_schema
from turnproof.simulate.results import Exchange, Outcome
from turnproof.suite import Simulation
from turnproof.text.gist import language_of

# Samples at temperature 0 would all be the same vote.
_VOTING_TEMPERATURE = 0.7


@dataclass(frozen=True, slots=True)
class Ruling:
    outcome: Outcome
    reason: str
    verdict: Verdict | None = None


@dataclass
class Hearing:
    simulation: Simulation
    transcript: Transcript
    #: None when the agent's calls are hidden.
    tools: Sequence[Tool] | None
    prompt: str
    exchanges: list[Exchange] = field(default_factory=list)
    #: Set when a model played the customer.
    customer: Customer | None = None
    #: Advice on the goal rides on this request, so that it costs none of its own.
    asks_wishes: bool = False

    @property
    def criteria(self) -> Mapping[Kind, str]:
        described: dict[Kind, str | None] = {
            "success": self.simulation.success,
            "failure": self.simulation.failure,
        }
        return {kind: text for kind, text in described.items() if text}

    @property
    def _statements(self) -> dict[str, str]:
        asked = {str(kind): text for kind, text in self.criteria.items()}
        return asked | ({CRITERION: self.customer.statement} if self.customer else {})

    async def rule(self, arbiters: Sequence[Speaker], votes: int) -> Ruling:
        """A verdict takes more than half of all votes; one that is unusable counts for neither side."""
        temperature = _VOTING_TEMPERATURE if votes > 1 else 0
        total = len(arbiters) * votes
        rulings: list[Ruling] = []
        for seed in range(votes):
            for arbiter in arbiters:
                rulings.append(await self._vote(arbiter, temperature, seed))
                alike = [ruling for ruling in rulings if ruling.outcome == rulings[-1].outcome]
                if 2 * len(alike) > total:
                    return alike[0]
        outcomes = joined(", ", (term(ruling.outcome) for ruling in rulings))
        return Ruling("undecided", msg("The arbiters' votes split: {outcomes}.", outcomes))

    async def _vote(self, arbiter: Speaker, temperature: float, seed: int) -> Ruling:
        messages = [Message("system", self.prompt), Message("user", self._case())]
        schema = verdict_schema(self._statements, wishes=self.asks_wishes)
        doubt: DoubtedPass | None = None
        for _ in range(2):
            request = Request(
                tuple(messages),
                uuid4().hex,
                schema=schema,
                temperature=temperature,
                seed=seed,
                allow_empty=True,
            )
            reply = await arbiter.reply(request)
            exchange = Exchange(
                model=arbiter.connection.model,
                prompt=[{"role": message.role, "content": message.content} for message in messages],
                reply=reply.text,
                problem=reply.error,
            )
            self.exchanges.append(exchange)
            if reply.error:
                return Ruling("error", msg("The arbiter failed: {error}", reply.error))
            try:
                verdict = read_verdict(
                    reply.text, self.criteria, self.transcript, self.tools or (), self.customer
                )
                # Told what spoils its pass, a weak model changes that and keeps the pass.
                if doubt and (verdict.fault or not verdict.against):
                    raise doubt
            except Unusable as problem:
                doubt = problem if isinstance(problem, DoubtedPass) else None
                exchange["problem"] = (
                    msg("it was cut off at the token limit") if reply.cut_off else str(problem)
                )
                messages += repair_request(reply.text, str(exchange["problem"]))
            else:
                return Ruling("void" if verdict.fault else verdict.outcome, verdict.reason, verdict)
        return Ruling("undecided", msg("The arbiter's reply was not usable: {problem}.", exchange["problem"]))

    def _case(self) -> str:
        """The criteria come after the transcript, so that the last word is never the agent's."""
        lines = [f"The customer's goal: {self.simulation.goal}", "", "Transcript:", str(self.transcript), ""]
        if self.tools is None:
            lines.append("Tool calls are hidden: go by what the agent says.")
        else:
            succeeded = dict.fromkeys(call.name for call in self.transcript.calls if call.succeeded)
            lines.append(f"Tool calls are shown. Those that succeeded: {', '.join(succeeded) or 'none'}.")
        lines += [f'Criterion "{kind}": {text}' for kind, text in self._statements.items()]
        if self.asks_wishes:
            lines.append(
                'Add "wishes": a list of the separate things that the goal asks for, each as a goal.'
            )
        if language_of(self.simulation.goal) == "ru":
            lines.append("Write the reasons in Russian.")
        return "\n".join(lines)
