"""Reading an arbiter's reply. Whatever code can verify, it does, before the verdict counts."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, get_args

from pydantic import BaseModel, Field

from turnproof.checks.model_replies import Unusable, quoted
from turnproof.checks.panel import DoubtedPass, Opinion, Ruling
from turnproof.checks.results import Evidence
from turnproof.checks.transcript import Passage, Transcript, passages_of
from turnproof.dialog import Tool
from turnproof.messages import msg
from turnproof.simulate.drafting.goals import read_wishes
from turnproof.simulate.judging.claims import only_proposes, unbacked_claim
from turnproof.simulate.judging.customer import CRITERION, Customer, Fault
from turnproof.simulate.results import Criterion
from turnproof.text.gist import words

Kind = Literal["success", "failure"]

_PASSING_SCORE = 50


class Verdict(NamedTuple):
    passes: bool
    criteria: Mapping[Kind, Criterion]
    score: int
    evidence: list[Evidence]
    #: Whether the arbiter answered about the customer, and what it found.
    heard_customer: bool
    fault: Fault | None
    #: The goal's separate wishes, if it was asked for them.
    wishes: list[str]


class _Reply(BaseModel, strict=True, defer_build=True):
    success: Opinion | None = None
    failure: Opinion | None = None
    customer_broke: Opinion | None = None
    score: float = Field(ge=0, le=100)


def read_verdict(
    data: dict[str, Any],
    criteria: Mapping[Kind, str],
    transcript: Transcript,
    tools: Sequence[Tool],
    customer: Customer | None,
) -> Ruling[Verdict]:
    """`tools` are those whose calls the transcript would show. Raises what `ask` sends back for repair."""
    # A criterion that was asked is required, and one that was not is ignored.
    reply = _Reply.model_validate(
        data | dict.fromkeys(get_args(Kind)) | {k: data.get(k) or {} for k in criteria}
    )
    broke, fault, score = reply.customer_broke, None, round(reply.score)
    if customer and broke and broke.met:
        fault = customer.fault_from(broke.quotes, _answer(broke, CRITERION, CRITERION)["reason"], transcript)
    answers = {kind: _answer(getattr(reply, kind), kind, text) for kind, text in criteria.items()}
    against = [answer for kind, answer in answers.items() if answer["met"] != (kind == "success")]
    if not against and not fault:
        _doubt_the_pass(score, " ".join(criteria.values()), transcript, tools)
    evidence: list[Evidence] = []
    for kind, answer in answers.items():
        passages = passages_of(getattr(reply, kind).quotes, transcript)
        if answer["met"] and kind == "success":
            passages = passages if fault else _proofs_of_success(passages)
            if not against and not fault and all(only_proposes(criteria[kind], f[-1]) for f in passages):
                raise DoubtedPass("the agent only asks {question}", quoted(passages[0][-1].text[:200]))
        elif answer["met"] and not passages:
            raise Unusable('"{kind}" is met but has no quote', kind)
        good = answer["met"] == (kind == "success")
        evidence += [transcript.evidence(found[-1], kind, good=good) for found in passages]
    verdict = Verdict(
        not against, answers, score, evidence, bool(broke), fault, read_wishes(data.get("wishes"))
    )
    decisive = against[-1] if against else next(iter(answers.values()))  # failure wins over success
    return Ruling("void" if fault else "failed" if against else "passed", decisive["reason"], verdict)


def _answer(opinion: Opinion, kind: str, criterion: str) -> Criterion:
    if not words(opinion.reason):
        raise Unusable(f"{kind}.reason: " + msg("it holds no words"))
    # A small model copies the criterion as its reason, which then reads as the opposite.
    is_copy = not opinion.met and words(opinion.reason) == words(criterion)
    reason = (criterion if is_copy else opinion.reason).strip().encode(errors="replace").decode()
    return {"met": opinion.met, "reason": msg("Not met: {criterion}", reason) if is_copy else reason}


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


def _doubt_the_pass(score: int, criteria: str, transcript: Transcript, tools: Sequence[Tool]) -> None:
    if score < _PASSING_SCORE:
        raise DoubtedPass('the criteria say that the agent did well, but "score" is {score} of 100', score)
    if claim := unbacked_claim(criteria, tools, transcript):
        tool, sentence = claim
        raise DoubtedPass(
            "the agent only claims {sentence}: no call of {tool} succeeded", quoted(sentence[:200]), tool
        )
