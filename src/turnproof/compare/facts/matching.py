"""Which fact of the new answer restates which fact of the reference."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import islice

from turnproof.compare.facts.setting import Setting, likeness
from turnproof.text.answer import Claim
from turnproof.text.values.fact import Fact

# A value that occurs more often than this is matched among its first free occurrences only.
_CANDIDATES = 8
_BETTER_PLACE = 1.2

Keys = Callable[[Fact], Iterable[Hashable]]
_WAYS: list[tuple[Keys, Keys]] = [
    (lambda old: old.readings, lambda new: new.readings),
    (lambda old: old.readings, lambda new: new.implies),
    # "In March" may become "on March 5", but not the other way round.
    (lambda old: old.implies, lambda new: () if new.group == "month" else new.readings),
]


def match_facts(expected: Setting, actual: Setting, unchanged: Mapping[Claim, Claim]) -> dict[Fact, Fact]:
    """One to one: unchanged sentences first, exact statements before vague ones, then by surroundings."""
    matched = {
        old: new
        for was, now in unchanged.items()
        for old, new in zip(expected.facts_in(was), actual.facts_in(now), strict=False)
        if old.readings == new.readings and not old.clashes_with(new)
    }
    used = set(matched.values())
    for old_keys, new_keys in _WAYS:
        olds, news = _index(expected.facts, old_keys), _index(actual.facts, new_keys)
        for key, group in olds.items():
            waiting = (old for old in group if old not in matched)
            free = (new for new in news.get(key, ()) if new not in used)
            while (some := list(islice(waiting, _CANDIDATES))) and (
                others := list(islice(free, _CANDIDATES))
            ):
                pairs = [(old, new) for old in some for new in others if not old.clashes_with(new)]
                if len(pairs) > 1:
                    pairs.sort(key=lambda pair: -likeness(expected.around(pair[0]), actual.around(pair[1])))
                for old, new in pairs:
                    if old not in matched and new not in used:
                        matched[old] = new
                        used.add(new)
    return _without_coincidences(expected, actual, matched)


def _without_coincidences(expected: Setting, actual: Setting, matched: dict[Fact, Fact]) -> dict[Fact, Fact]:
    """A new value may equal some other one of the reference, and yet stand where a lost value stood."""
    lost = _index((old for old in expected.facts if old not in matched), lambda old: [old.group])

    def is_coincidence(old: Fact, new: Fact) -> bool:
        def fit(fact: Fact) -> float:
            return likeness(expected.around(fact), actual.around(new))

        rivals = [rival for rival in lost.get(new.group, [])[:_CANDIDATES] if rival.readings != old.readings]
        return new.is_figure and any(fit(rival) >= fit(old) + _BETTER_PLACE for rival in rivals)

    return {old: new for old, new in matched.items() if not is_coincidence(old, new)}


def _index(facts: Iterable[Fact], keys: Keys) -> dict[Hashable, list[Fact]]:
    index = defaultdict(list)
    for fact in facts:
        for key in keys(fact):
            index[key].append(fact)
    return index


class Stated:
    """The values that an answer states anywhere."""

    def __init__(self, facts: Iterable[Fact]) -> None:
        facts = list(facts)
        self._readings = _index(facts, lambda fact: fact.readings)
        # A weekend covers both its days. Other vague matches are one to one, or any 2 would cover 2 pm.
        self._covered = {key for fact in facts if fact.group == "part of week" for key in fact.implies}

    def __contains__(self, fact: Fact) -> bool:
        return any(
            reading in self._covered
            or any(not fact.clashes_with(other) for other in self._readings.get(reading, [])[:_CANDIDATES])
            for reading in fact.readings
        )
