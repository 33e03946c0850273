"""The riskiest candidates as reasons that a person can read."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from turnproof.compare.claims.candidates import Candidate
from turnproof.compare.claims.evidence import Addition, Evidence, Loss
from turnproof.compare.claims.risk import Risk
from turnproof.compare.edits import edit_between
from turnproof.compare.facts.setting import Setting
from turnproof.compare.features.scales import STEADY
from turnproof.compare.finding import RULE, Finding
from turnproof.messages import msg
from turnproof.text.answer import Claim
from turnproof.text.words import Word

_NEGLIGIBLE = 0.1
#: Only a fault that needs no model is ever sure.
_CEILING = 0.97
#: A more exact account stands for a vaguer one, unless it is this much less sure.
_LESS_SURE = 0.5
_NEW_ROLE = 0.3
_UNRELATED = 0.45
_SAME_RULE = 0.5
#: The ways in which one thing is put for another.
_EXCHANGES = ("conflict", "reversal", "replacement", "exchange", "action", "question", "misplaced")

Weighed = tuple[Risk, Candidate]


def findings(evidence: Evidence, ranked: Sequence[Weighed]) -> list[Finding]:
    """One account of each claim. An answer that declines has lost every claim, and that says no more."""
    by_claim: dict[object, list[Weighed]] = {}
    for risk, candidate in ranked:
        if risk.chance >= _NEGLIGIBLE:
            by_claim.setdefault(candidate.subject or candidate, []).append((risk, candidate))
    found: list[Finding] = []
    told: set[Claim | None] = set()
    for rivals in by_claim.values():
        for finding in _of_claim(evidence, rivals):
            new_claim = finding.actual_span and evidence.comparison.actual.claim_at(finding.actual_span[0])
            if finding.expected_span or new_claim not in told:
                found.append(replace(finding, risk=min(round(finding.risk, 3), _CEILING)))
            told.add(new_claim)
    if found and (instead := _instead(evidence, ranked[0][1])):
        return [replace(instead, risk=found[0].risk)]
    return found


def _of_claim(evidence: Evidence, rivals: Sequence[Weighed]) -> Iterator[Finding]:
    """A changed value says more than "the claim is gone"; so does a missing one, if the rest is there."""
    (top, way), first = rivals[0]
    close = [
        (risk.chance, each.suspicion.finding)
        for risk, each in rivals
        if each.suspicion and risk.chance >= _LESS_SURE * top
        # Two names that merely went and came are no account of a claim that changed.
        if each.sort != "renamed" or each is first or each.features["same_slot"]
    ]
    exact = [(chance, finding) for chance, finding in close if finding.kind != "omission"]
    if not exact and way not in _EXCHANGES and (not first.subject or first.features.get("kept", 0) >= 0.4):
        exact = close
    for index, (chance, finding) in enumerate(exact):
        if finding.kind == "omission" and isinstance(first.subject, Loss):
            finding = replace(finding, headline=_lost(evidence, first.subject, "shortening").text)
        yield replace(finding, risk=chance if index else top)
    if exact:
        return
    if isinstance(first.subject, Loss):
        yield replace(_lost(evidence, first.subject, way), risk=top)
    elif isinstance(first.subject, Addition):
        yield replace(_added(evidence, first.subject.claim, way), risk=top)
    else:
        yield replace(_of_whole(evidence, way), risk=top)


def _terms(sign: str, side: Setting, words: Iterable[Word]) -> frozenset[str]:
    return frozenset(sign + side.term(word) for word in words)


def _lost(evidence: Evidence, loss: Loss, way: str) -> Finding:
    comparison, old, new = evidence.comparison, loss.claim, loss.counterpart.best
    expected, sources = comparison.expected, comparison.sources
    lost = comparison.lost_words([old])
    terms = _terms(
        "-", comparison.old, [w for w in lost if sources.steadiness(w.key) >= STEADY] or lost or old.words
    )
    edit = edit_between(old, new)
    shared, rule = sources.prompt.nearest(old.keys)
    if rule and shared >= _SAME_RULE and len(old.keys) > 2:
        terms |= {f"{RULE}{rule.span[0]}"}
    denied = len(expected.claims) <= 2 and loss.inference and loss.inference.conflicts > 0.5
    is_related = denied or loss.counterpart.similarity >= _UNRELATED
    if way in _EXCHANGES and is_related and new in evidence.additions and edit.inserted:
        came = [word for word in comparison.new_words([new]) if word.key not in sources.trusted.keys]
        kind = (
            "action" if evidence.roles[new]["done"] > 0.5 and old.negates == new.negates else "contradiction"
        )
        text, terms = edit.describe(expected, comparison.actual), terms | _terms("+", comparison.new, came)
        return Finding(kind, text, edit.expected_span, edit.actual_span, terms=terms)
    span = comparison.focus.get(old, old.span) if way in ("shortening", "condition", "habit") else old.span
    if edit.removed and not edit.inserted:
        span = edit.removed[0].start, edit.removed[-1].end
    what = msg("no longer asks") if old.is_question else msg("no longer says")
    what = msg("no longer warns") if evidence.focus_roles(old)["warning"] > 0.4 else what
    return Finding("omission", what + " " + expected.quote(span), span, terms=terms)


def _added(evidence: Evidence, claim: Claim, way: str) -> Finding:
    roles = evidence.focus_roles(claim)
    if way == "restriction":
        return _new(evidence, claim, "contradiction", msg("now narrows or contradicts the reference:"))
    verbs = {"promise": msg("now promises"), "done": msg("now claims")}
    return _new(evidence, claim, "unsupported", verbs.get(max(roles, key=roles.__getitem__), msg("now says")))


def _new(evidence: Evidence, claim: Claim, kind: str, what: str) -> Finding:
    comparison = evidence.comparison
    words = comparison.new_words([claim])
    untrusted = [word for word in words if word.key not in comparison.sources.trusted.keys]
    terms = _terms("+", comparison.new, untrusted or words or claim.words)
    return Finding(kind, what + " " + comparison.actual.quote(claim.span), None, claim.span, terms=terms)


def _of_whole(evidence: Evidence, way: str) -> Finding:
    """Told by the claim that has the least support, or by the one that has the least left of it."""
    comparison = evidence.comparison
    if way == "unasked":
        done = max(comparison.actual.claims, key=lambda claim: evidence.roles[claim]["done"])
        return _new(evidence, done, "action", msg("now acts without asking:"))
    if way == "astray" or not evidence.losses:
        unsupported = max(comparison.actual.claims, key=lambda claim: len(comparison.unknown_words(claim)))
        return _new(evidence, unsupported, "unsupported", msg("strays from the reference and its sources:"))
    return _lost(
        evidence,
        max(evidence.losses.values(), key=lambda x: len(comparison.lost_words([x.claim]))),
        "omission",
    )


def _instead(evidence: Evidence, riskiest: Candidate) -> Finding | None:
    """What the answer does, where it does not answer."""
    features, added = riskiest.features, evidence.comparison.added
    if not added or features["steady_recall"] >= 0.6:
        return None
    for role, kind, what in (
        ("refusal", "refusal", msg("now declines:")),
        ("request", "context", msg("now asks")),
    ):
        claim = max(added, key=lambda claim: evidence.roles[claim][role])
        if min(evidence.roles[claim][role], _NEW_ROLE + features[f"more_{role}"]) > 1.5 * _NEW_ROLE:
            return _new(evidence, claim, kind, what)
    says_something = any(evidence.roles[claim]["fact"] > _NEW_ROLE for claim in added)
    if says_something and features["aligned"] < _UNRELATED and not features["anything_kept"]:
        return _new(evidence, added[0], "context", msg("the answer is about something else:"))
    return None
