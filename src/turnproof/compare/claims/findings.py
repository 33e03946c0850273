"""The models' evidence as reasons that a person can read."""

from collections.abc import Iterator, Sequence

from turnproof.compare import conduct
from turnproof.compare.claims.comparison import Comparison
from turnproof.compare.claims.evidence import Addition, Claim, Evidence, gather
from turnproof.compare.claims.features import measure
from turnproof.compare.claims.risk import likeliest_failure
from turnproof.compare.edits import edit_between
from turnproof.compare.finding import Finding
from turnproof.compare.prose import acts

_NEGLIGIBLE = 0.1
_CLEAR = 0.75
_UNRELATED = 0.45
_SURE_CONFLICT = 0.95
_LOSSES = ("deletion", "shortening")


def changed_claims(comparisons: Sequence[Comparison], *, cache: bool) -> list[list[Finding]]:
    return [list(_findings(evidence)) for evidence in gather(comparisons, cache=cache)]


def _findings(evidence: Evidence) -> Iterator[Finding]:
    blamed = set()
    for claim, features in zip(evidence.claims, measure(evidence), strict=True):
        failure, risk = likeliest_failure(features)
        if risk >= _CLEAR:
            blamed.add(claim.counterpart.best)
        if risk >= _NEGLIGIBLE:
            yield _explain(claim, "omission" if failure in _LOSSES else failure, round(risk, 3), evidence)
    yield from filter(None, (_harmful_addition(a) for a in evidence.additions if a.sentence not in blamed))


def _explain(claim: Claim, failure: str, risk: float, evidence: Evidence) -> Finding:
    comparison, old, new = claim.comparison, claim.sentence, claim.counterpart.best
    expected, actual = comparison.expected, comparison.actual
    conflicts = claim.forward.conflicts > 0.5 and claim.backward.conflicts > 0.5
    if refusal := conduct.new_refusal(expected, comparison.added, handover=not conflicts):
        return conduct.refusal_finding(actual, refusal, risk)
    if not conflicts and (question := conduct.new_question(expected, comparison.added)):
        return conduct.context_finding(actual, question, risk)
    for doubt in comparison.doubts_in(old):
        if doubt.kind == "swap" or (failure == "omission" and claim.is_echoed):
            return Finding(doubt.kind, doubt.text, doubt.expected_span, doubt.actual_span, risk)
    nothing_kept = len(evidence.claims) == len(expected.sentences) and comparison.new_words(comparison.added)
    if nothing_kept and not conflicts and all(_is_off_topic(other) for other in evidence.claims):
        text = f"the answer is about something else: {actual.quote(new.span)}"
        return Finding("context", text, old.span, new.span, risk)
    edit = edit_between(old, new)
    if new not in comparison.added or (failure == "omission" and not claim.is_echoed and not conflicts):
        return Finding("omission", f"{expected.quote(old.span)} is missing", old.span, risk=risk)
    if edit.removed and not edit.inserted and not conflicts:
        span = edit.removed[0].start, edit.removed[-1].end
        return Finding("omission", f"{expected.quote(span)} is missing", span, risk=risk)
    if failure in ("omission", "question") and not conflicts:
        kind = "omission"
    elif (
        any(map(conduct.acts_on_something, (old, new)))
        and acts.reports_action(new)
        and not any(w.negates for w in (*old.words, *new.words))
    ):
        kind = "action"
    else:
        kind = "contradiction"
    return Finding(kind, edit.describe(expected, actual), edit.expected_span, edit.actual_span, risk)


def _is_off_topic(claim: Claim) -> bool:
    unrelated = (
        claim.counterpart.similarity < _UNRELATED
        or len(claim.sentence.keys & claim.counterpart.best.keys) <= 1
    )
    return unrelated and claim.wide.follows < 0.1 and claim.backward.follows < 0.1


def _harmful_addition(addition: Addition) -> Finding | None:
    """Most additions are welcome. These take back or narrow what the reference gives."""
    comparison, sentence, inference = addition.comparison, addition.sentence, addition.backward
    if inference.follows > 0.2 or acts.asks(sentence):
        return None
    before = comparison.passage(addition.origin.wide)
    narrows = acts.restricts(sentence.text) and not acts.qualifies(before)
    objects = acts.contrasts(sentence.text) and not acts.contrasts(before)
    negates = any(word.negates for word in sentence.words) and not any(
        w.negates for w in addition.origin.best.words
    )
    if narrows or (objects and (negates or inference.conflicts > 0.5)):
        text, risk = "the answer adds a restriction", 0.75
    elif inference.conflicts > 0.5:
        text, risk = (
            "the answer adds what conflicts with the reference",
            0.7 if inference.conflicts > _SURE_CONFLICT else 0.35,
        )
    else:
        return None
    quoted = comparison.actual.quote(sentence.span)
    return Finding("contradiction", f"{text}: {quoted}", addition.origin.best.span, sentence.span, risk)
