"""What may vouch for a claim: the trusted agent's other answers, its prompt, the dialog, tool results."""

import json
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from itertools import combinations
from typing import Any

from turnproof.compare.facts.setting import Setting
from turnproof.compare.finding import Pair
from turnproof.text.answer import Answer, Claim, Signed
from turnproof.text.values.extraction import find_facts
from turnproof.text.values.fact import Fact

#: Of the history and of the tool results, the latest this many characters are read.
MAX_CONTEXT = 200_000
_MAX_TERMS = 30


class Text:
    """Read only as far as it is asked, and once for all the turns that share it."""

    def __init__(self, text: str) -> None:
        self.answer = Answer(text, keep_courtesy=True)

    @cached_property
    def holders(self) -> dict[str, list[Claim]]:
        holders = defaultdict(list)
        for claim in self.answer.claims:
            for key in claim.full_keys:
                holders[key].append(claim)
        return holders

    @cached_property
    def company(self) -> dict[str, set[str]]:
        company: dict[str, set[str]] = defaultdict(set)
        for claim in self.answer.claims:
            for word, near in claim.company.items():
                company[word.key] |= near
        return company

    @cached_property
    def values(self) -> tuple[frozenset[Hashable], frozenset[Hashable]]:
        """What its values mean, and what they imply."""
        facts = find_facts(self.answer, with_names=False)
        return (
            frozenset(reading for fact in facts for reading in fact.readings),
            frozenset(vague for fact in facts for vague in fact.implies),
        )


_read = lru_cache(maxsize=256)(Text)


class Source:
    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = [_read(text) for text in texts if text.strip()]
        self.keys = frozenset[str]().union(*(text.answer.keys for text in self._texts))
        self.nearest = cache(self._nearest)

    def __bool__(self) -> bool:
        return bool(self._texts)

    @cached_property
    def signed_keys(self) -> frozenset[Signed]:
        return frozenset[Signed]().union(*(text.answer.signed_keys for text in self._texts))

    @cached_property
    def prose(self) -> float:
        """From 0 for records to 1 for running text, which has many small words."""
        small = {word.key for text in self._texts for word in text.answer.words if not word.is_content}
        return min(1, max(0, len(small) - 5) / 15)

    def company(self, key: str) -> set[str]:
        """The words that stand near this one."""
        return set[str]().union(*(text.company.get(key, ()) for text in self._texts))

    def has(self, fact: Fact, setting: Setting) -> bool:
        if fact.kind == "name":
            return all(
                word.key in self.keys for word in setting.answer.words_in(fact.span) if word.is_content
            )
        # A tool's result gives an amount bare, with its unit in the key.
        bare = fact.implies if fact.kind in ("number", "id") else ()
        return any(
            not exact.isdisjoint((*fact.readings, *bare)) or not vague.isdisjoint(fact.readings)
            for exact, vague in (text.values for text in self._texts)
        )

    def _nearest(self, keys: frozenset[str]) -> tuple[float, Claim | None]:
        """The claim that holds the most of these words, and its share of them."""
        held = Counter(
            claim for text in self._texts for key in sorted(keys) for claim in text.holders.get(key, ())
        )
        best = max(held, key=lambda claim: held[claim] - len(claim.full_keys) / 1000, default=None)
        return (held[best] / len(keys), best) if best else (0, None)


class Sources:
    def __init__(self, pair: Pair) -> None:
        self.samples = [Source([sample]) for sample in pair.samples]
        self.trusted = Source([pair.expected, *pair.samples])
        self.prompt = Source([pair.context.prompt])
        self.user = Source([pair.user])
        self.history = Source(_latest(pair.context.history))
        self.results = Source(map(_as_lines, _latest(pair.context.results)))
        self.context = (self.prompt, self.user, self.history, self.results)
        self.known_keys = self.trusted.keys.union(*(source.keys for source in self.context))

    def share(self, found: Iterable[float]) -> float:
        """The mean of what was found in each sample. With none, the one answer is all that is known."""
        return sum(found) / len(self.samples) if self.samples else 1

    def steadiness(self, key: str) -> float:
        return self.share(key in sample.keys for sample in self.samples)

    def best_share(self, keys: frozenset[str]) -> float:
        """The most of these words that one claim of a trusted answer, the prompt or a result holds."""
        return max(source.nearest(keys)[0] for source in (self.trusted, self.prompt, self.results))

    def support(self, fact: Fact, setting: Setting) -> bool:
        return any(source.has(fact, setting) for source in (self.trusted, *self.context))


def follows_by_arithmetic(fact: Fact, others: Sequence[Fact]) -> bool:
    """Whether an amount is the sum, difference, product, quotient or percentage of two others."""
    terms = sorted({amount for other in others if other is not fact and (amount := other.amount)})[
        :_MAX_TERMS
    ]
    wanted = fact.amount
    return wanted is not None and any(
        abs(result - wanted) < 0.006
        for low, high in combinations(terms, 2)
        for result in (low + high, high - low, low * high, high / low, low * high / 100)
    )


def _latest(texts: Sequence[str]) -> Iterator[str]:
    room = MAX_CONTEXT
    for text in reversed(texts):
        if room > 0:
            yield text[:room]
        room -= len(text)


@lru_cache(maxsize=256)
def _as_lines(result: str) -> str:
    """JSON as prose: each object's plain values on a line."""
    try:
        return "\n\n".join(_lines(json.loads(result)))
    except (ValueError, RecursionError):
        return result


def _lines(value: Any, name: str = "") -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _lines(item, name)
    elif isinstance(value, dict):
        nested = {key: item for key, item in value.items() if isinstance(item, dict | list)}
        yield "; ".join(f"{key}: {item}" for key, item in value.items() if key not in nested)
        for key, item in nested.items():
            yield from _lines(item, key)
    else:
        yield f"{name}: {value}" if name else str(value)
