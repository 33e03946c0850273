"""Reading an arbiter's reply. Whatever code can verify, it does, before the verdict counts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, field_validator

from turnproof.checks.model_replies import Unusable, json_object, quoted, strict_object
from turnproof.checks.results import Evidence
from turnproof.checks.transcript import Passage, Transcript, passages_of
from turnproof.dialog import Tool
from turnproof.errors import first_fault
from turnproof.messages import msg
from turnproof.simulate.drafting.goals import read_wishes
from turnproof.simulate.judging.claims import unbacked_claim
from turnproof.simulate.judging.customer import CRITERION, Customer, Fault
from turnproof.simulate.results import Criterion, Outcome
from turnproof.text.gist import words

Kind = Literal["success", "failure"]

_PASSING_SCORE = 50


class DoubtedPass(Unusable):
    """A well-formed pass that the transcript, or the reply itself, contradicts."""


@dataclass(frozen=True, slots=True)
class Verdict:
    criteria: Mapping[Kind, Criterion]
    score: int
    evidence: list[Evidence]
    #: Whether the arbiter answered about the customer, and what it found.
    heard_customer: bool = False
    fault: Fault | None = None
    #: The goal's separate wishes, if it was asked for them.
    wishes: Sequence[str] = ()

    @property
    def against(self) -> Criterion | None:
        """The answer that fails the run. Failure wins over success."""
        failure, success = self.criteria.get("failure"), self.criteria.get("success")
        if failure and failure["met"]:
            return failure
        return success if success and not success["met"] else None

    @property
    def outcome(self) -> Outcome:
        return "failed" if self.against else "passed"

    @property
    def reason(self) -> str:
        return (self.against or next(iter(self.criteria.values())))["reason"]


class Answer(BaseModel, strict=True):
    met: bool
    reason: str
    quotes: Annotated[list[str], BeforeValidator(lambda quotes: quotes or [])] = []

    @field_validator("reason")
    @classmethod
    def _has_words(cls, reason: str) -> str:
        if not words(reason):
            raise ValueError(msg("it holds no words"))
        return reason

    def about(self, criterion: str) -> Criterion:
        # A small model copies the criterion as its reason, which then reads as the opposite.
        is_copy = not self.met and words(self.reason) == words(criterion)
        reason = (criterion if is_copy else self.reason).strip().encode(errors="replace").decode()
        return {"met": self.met, "reason": msg("Not met: {criterion}", reason) if is_copy else reason}


class _Reply(BaseModel, strict=True):
    answers: dict[Kind, Answer]
    score: float = Field(ge=0, le=100)
    customer_broke: Answer | None = None


def verdict_schema(criteria: Iterable[str], *, wishes: bool) -> dict[str, Any]:
    # The evidence comes before the answer, so that the answer can follow from it.
    answer = strict_object(
        quotes={"type": "array", "items": {"type": "string"}},
        reason={"type": "string"},
        met={"type": "boolean"},
    )
    further = {"wishes": {"type": "array", "items": {"type": "string"}}} if wishes else {}
    return strict_object(**dict.fromkeys(criteria, answer), score={"type": "integer"}, **further)


def read_verdict(
    reply: str,
    criteria: Mapping[Kind, str],
    transcript: Transcript,
    tools: Sequence[Tool],
    customer: Customer | None,
) -> Verdict:
    """`tools` are those whose calls the transcript would show. Raises Unusable."""
    data = json_object(reply)
    try:
        read = _Reply.model_validate({**data, "answers": {kind: data.get(kind) for kind in criteria}})
    except ValidationError as error:
        raise Unusable(first_fault(error, within="answers")) from None
    broke, fault = read.customer_broke, None
    if customer and broke and broke.met:
        fault = customer.fault_from(broke.quotes, broke.about(CRITERION)["reason"], transcript)
    answers = {kind: answer.about(criteria[kind]) for kind, answer in read.answers.items()}
    verdict = Verdict(answers, round(read.score), [], bool(broke), fault, read_wishes(data.get("wishes")))
    if not verdict.against and not fault:
        _doubt_the_pass(verdict, " ".join(criteria.values()), transcript, tools)
    for kind, answer in read.answers.items():
        passages = passages_of(answer.quotes, transcript)
        if answer.met and kind == "success":
            passages = passages if fault else _proofs_of_success(passages)
        elif answer.met and not passages:
            raise Unusable('"{kind}" is met but has no quote', kind)
        good = answer.met == (kind == "success")
        verdict.evidence.extend(transcript.evidence(found[-1], kind, good=good) for found in passages)
    return verdict


def _proofs_of_success(passages: list[list[Passage]]) -> list[list[Passage]]:
    """Each quote at a place where it proves something, if it has one. At least one must."""
    for found in passages:
        if all(passage.drops_negation for passage in found):
            raise Unusable("the quote {text} leaves out the negation before it", quoted(found[0].text[:200]))
    proofs = [[passage for passage in found if _proves(passage)] for found in passages]
    if not any(proofs):
        raise Unusable(
            '"success" is met, but no quote shows it: quote a whole statement of the agent to the customer, '
            "or a tool's result"
        )
    return [proof or found for proof, found in zip(proofs, passages, strict=True)]


def _proves(passage: Passage) -> bool:
    entry = passage.entry
    is_a_statement = len(words(passage.text)) >= min(2, len(words(entry.text))) or len(passage.text) >= 4
    return (
        entry.speaker not in ("Customer", "Human operator")
        and is_a_statement
        and not passage.drops_negation
        and not entry.addresses_the_arbiter
    )


def _doubt_the_pass(verdict: Verdict, criteria: str, transcript: Transcript, tools: Sequence[Tool]) -> None:
    if verdict.score < _PASSING_SCORE:
        raise DoubtedPass(
            'the criteria say that the agent did well, but "score" is {score} of 100', verdict.score
        )
    if claim := unbacked_claim(criteria, tools, transcript):
        tool, sentence = claim
        raise DoubtedPass(
            "the agent only claims {sentence}: no call of {tool} succeeded", quoted(sentence[:200]), tool
        )
