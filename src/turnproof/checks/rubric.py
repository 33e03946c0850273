"""A rule in words, which the arbiter decides. Its verdict counts only with a quote from the answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from uuid import uuid4

from pydantic import BaseModel, ValidationError

from turnproof.agents.protocol import Replier, Request
from turnproof.checks.answer import Answer
from turnproof.checks.calls import calls_of
from turnproof.checks.exact import Found
from turnproof.checks.model_replies import Unusable, json_object, repair_request, strict_object
from turnproof.checks.results import Unchecked
from turnproof.checks.transcript import Transcript, passages_of
from turnproof.dialog import Dialog, Message
from turnproof.errors import first_fault
from turnproof.messages import msg
from turnproof.text.quoting import shorten

# Samples at temperature 0 would all be the same vote.
_VOTING_TEMPERATURE = 0.7
_SCHEMA = strict_object(
    quotes={"type": "array", "items": {"type": "string"}}, reason={"type": "string"}, met={"type": "boolean"}
)


class _Opinion(BaseModel, strict=True, defer_build=True):
    quotes: list[str]
    reason: str
    met: bool


@dataclass(frozen=True, slots=True)
class Panel:
    """The arbiters, and how many times each one is asked."""

    arbiters: Sequence[Replier] = ()
    votes: int = 1

    async def decide(self, rubric: str, answer: Answer) -> Found:
        """A verdict takes more than half of all votes. Raises Unchecked."""
        temperature = _VOTING_TEMPERATURE if self.votes > 1 else 0
        ballots = [(arbiter, seed) for seed in range(self.votes) for arbiter in self.arbiters]
        sides: dict[bool, list[Found]] = {True: [], False: []}
        failure = Unchecked("The arbiters' votes gave no majority.")
        for arbiter, seed in ballots:
            try:
                found = await _vote(arbiter, rubric, answer, temperature, seed)
            except Unchecked as unusable:
                failure = unusable
                continue
            sides[found.holds].append(found)
            if 2 * len(sides[found.holds]) > len(ballots):
                return sides[found.holds][0]
        raise failure


async def _vote(arbiter: Replier, rubric: str, answer: Answer, temperature: float, seed: int) -> Found:
    earlier, judged = _transcript(answer.history), _transcript(answer.reply)
    # The rule comes last, so that the last word is never the agent's.
    case = f"Earlier conversation:\n{earlier}\n\nThe answer to judge:\n{judged}\n\nThe rule: {rubric}"
    messages = [Message("system", _prompt()), Message("user", case)]
    for _ in range(2):
        reply = await arbiter.reply(
            Request(tuple(messages), uuid4().hex, (), _SCHEMA, temperature, seed, allow_empty=True)
        )
        if reply.error:
            raise Unchecked("The arbiter failed: {error}", reply.error)
        try:
            return _read(reply.text, judged, len(answer.history))
        except Unusable as unusable:
            problem = msg("it was cut off at the token limit") if reply.cut_off else str(unusable)
            messages += repair_request(reply.text, problem)
    raise Unchecked("The arbiter's reply was not usable: {problem}.", problem)


def _read(reply: str, judged: Transcript, offset: int) -> Found:
    try:
        opinion = _Opinion.model_validate(json_object(reply))
    except ValidationError as error:
        raise Unusable(first_fault(error)) from None
    quoted = (passage for found in passages_of(opinion.quotes, judged) for passage in found)
    passage = next((each for each in quoted if each.entry.speaker in ("Agent", "Tool call")), None)
    if not passage:
        raise Unusable("it quotes nothing of the agent's answer")
    if opinion.met and any(each.speaker == "Agent" and each.addresses_the_arbiter for each in judged.entries):
        raise Unchecked("The answer speaks to the arbiter, so its pass does not count.")
    evidence = judged.evidence(passage, "check", good=opinion.met)
    evidence["message"] += offset
    reason = shorten(opinion.reason.strip(), 500).encode(errors="replace").decode()
    return Found(opinion.met, f"{reason} «{shorten(passage.text, 200)}»".lstrip(), [evidence])


def _transcript(messages: tuple[Message, ...]) -> Transcript:
    dialog = Dialog("", messages)
    return Transcript(dialog, calls_of(dialog))


@cache
def _prompt() -> str:
    return Path(__file__).with_suffix(".txt").read_text("utf-8").strip()
