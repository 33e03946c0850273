"""Claims that are all still there, but under another subject or in another order of steps."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from turnproof.compare.finding import Finding
from turnproof.compare.suspicion import Suspicion
from turnproof.messages import joined, msg
from turnproof.text.answer import Answer, Claim

_MAX_STEPS = 50
_SAME_STEP = 0.4


def moved_claims(expected: Answer, actual: Answer) -> Iterator[Suspicion]:
    """Two subjects that have exchanged what is said of them, as when two column heads trade places."""
    old_places, new_places = _places(expected), _places(actual)
    moves: dict[tuple[Hashable, Hashable], tuple[Claim, Claim]] = {}
    for wording, places in old_places.items():
        others = new_places.get(wording, {})
        left, came = [p for p in places if p not in others], [p for p in others if p not in places]
        moves |= {(was, now): (places[was], others[now]) for was in left[:5] for now in came[:5]}
    # A closing remark that moved is only under another heading by chance; an exchange goes both ways.
    for (was, now), (old, new) in moves.items():
        if (now, was) in moves:
            text = msg(
                "{text} moved from {source} to {target}",
                expected.quote(old.span),
                _subject(expected, old),
                _subject(actual, new),
            )
            yield Suspicion(Finding("swap", text, old.span, new.span), {"moved": 1})


def _places(answer: Answer) -> dict[Hashable, dict[Hashable, Claim]]:
    places: dict[Hashable, dict[Hashable, Claim]] = defaultdict(dict)
    for claim in answer.claims:
        if claim.subject:
            places[claim.wording][frozenset(subject.wording for subject in claim.subject)] = claim
    return places


def _subject(answer: Answer, claim: Claim) -> str:
    return joined(", ", (answer.quote(subject.span) for subject in claim.subject))


def reordered_steps(expected: Answer, actual: Answer) -> Iterator[Suspicion]:
    """The step of a numbered list that has passed the most others."""
    steps = _steps(expected)[:_MAX_STEPS]
    places = _steps(actual) or [[claim] for claim in actual.claims]
    keys = [_keys(place) for place in places]
    found = []
    for step in steps if places else ():
        own = _keys(step)
        shares = [2 * len(own & other) / max(1, len(own) + len(other)) for other in keys]
        best = max(range(len(places)), key=shares.__getitem__)
        rival = max(shares[:best] + shares[best + 1 :], default=0)
        if shares[best] >= _SAME_STEP:
            found.append((step[0], best, shares[best] - rival))
    crossings = [
        [other for j, other in enumerate(found) if (i - j) * (one[1] - other[1]) < 0]
        for i, one in enumerate(found)
    ]
    if not any(crossings):
        return
    (old, place, sureness), passed = max(zip(found, crossings, strict=True), key=lambda item: len(item[1]))
    other, other_place, other_sureness = max(passed, key=lambda item: item[2])
    side = msg("after") if place > other_place else msg("before")
    text = msg(
        "the step {step} now comes {side} {other}", expected.quote(old.span), side, expected.quote(other.span)
    )
    features = {
        "reordered": 1,
        "steps_passed": min(len(passed), 3) / 3,
        "steps_sure": min(sureness, other_sureness),
        "still_numbered": places[place][0].block.is_step,
    }
    yield Suspicion(Finding("swap", text, old.span, places[place][0].span), features)


def _steps(answer: Answer) -> list[list[Claim]]:
    by_item = defaultdict(list)
    for claim in answer.claims:
        if claim.block.is_step:
            by_item[claim.block].append(claim)
    return list(by_item.values())


def _keys(claims: Sequence[Claim]) -> frozenset[str]:
    return frozenset().union(*(claim.keys for claim in claims))
