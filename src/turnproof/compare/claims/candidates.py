"""Everything about a pair that may be a finding, each with all the evidence on it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from turnproof.compare.claims.evidence import Addition, Evidence, Loss
from turnproof.compare.features.added import of_addition
from turnproof.compare.features.lost import of_claim, of_loss
from turnproof.compare.features.values import of_suspicion
from turnproof.compare.features.whole import of_pair
from turnproof.compare.suspicion import Features, Suspicion
from turnproof.text.answer import Claim

_CHAT = ("greeting", "farewell", "filler", "offer")
_SALUTE = 0.8
_REPEATED: Features = {"similarity": 1, "kept": 1, "steady_kept": 1}


@dataclass(frozen=True, eq=False)
class Candidate:
    #: changed, renamed, missing or moved for a suspicion; lost, question, pleasantry or added for a claim;
    #: whole for the answer.
    sort: str
    features: Features
    #: The claim that it is about, if that differs between the answers.
    subject: Loss | Addition | None = None
    suspicion: Suspicion | None = None


def candidates(evidence: Evidence) -> Iterator[Candidate]:
    comparison, whole = evidence.comparison, of_pair(evidence)

    @cache
    def of_old(claim: Claim) -> Features:
        loss = evidence.losses.get(claim)
        return whole | of_claim(evidence, claim) | (of_loss(evidence, loss) if loss else _REPEATED)

    yield Candidate("whole", whole)
    for suspicion in comparison.open_suspicions:
        span = suspicion.finding.expected_span
        claim = comparison.expected.claim_at(span[0]) if span else None
        features = (of_old(claim) if claim else whole) | of_suspicion(evidence, suspicion)
        yield Candidate(suspicion.sort, features, evidence.losses.get(claim) if claim else None, suspicion)
    has_body = not all(claim.is_heading for claim in comparison.expected.claims)
    is_chat = comparison.only_courtesy or all(
        sum(evidence.roles[claim][role] for role in _CHAT) > 0.6 for claim in comparison.expected.claims
    )
    for claim, loss in evidence.losses.items():
        is_salute = evidence.roles[claim]["greeting"] + evidence.roles[claim]["farewell"] > _SALUTE
        if not (claim.is_heading and has_body) and (is_chat or not is_salute):
            # Entailment means little between pleasantries or questions, so they have weights of their own.
            asks = of_old(claim)["both_ask"] > 0.6
            sort = "question" if asks else "lost"
            yield Candidate(
                "pleasantry" if is_chat and not comparison.old.facts else sort, of_old(claim), loss
            )
    for claim, addition in evidence.additions.items():
        says_something = len(claim.keys) > 1 or comparison.new.facts_in(claim)
        if claim.negates or (says_something and comparison.new_words([claim])):
            yield Candidate("added", whole | of_addition(evidence, addition), addition)
