"""Sentences paired by their place, for answers that repeat a sentence or a value, as lists of items do."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from turnproof.text.answer import Answer, Claim

_MIN_SHARED_WORDS = 0.3


@dataclass(frozen=True)
class Positions:
    unchanged: dict[Claim, Claim]
    #: Changed in their place, while a twin of theirs stands elsewhere in the new answer and would hide it.
    overwritten: dict[Claim, Claim]


def pair_by_position(expected: Answer, actual: Answer) -> Positions:
    olds, news = expected.claims, actual.claims
    headings = _headings(olds) & _headings(news)

    def place(sentence: Claim) -> Hashable:
        return tuple(s.wording for s in sentence.subject if s.wording in headings), sentence.wording

    shortage = Counter(map(place, olds))
    shortage.subtract(map(place, news))
    wordings = {sentence.wording for sentence in news}
    positions = Positions({}, {})
    for step in Levenshtein.opcodes([place(s) for s in olds], [place(s) for s in news]):
        for old, new in zip(
            olds[step.src_start : step.src_end], news[step.dest_start : step.dest_end], strict=False
        ):
            if step.tag == "equal":
                positions.unchanged[old] = new
            elif (
                old.wording in wordings
                and shortage[place(old)] > 0 > shortage[place(new)]
                and _is_variant(old, new)
            ):
                positions.overwritten[old] = new
    return positions


def _headings(sentences: Sequence[Claim]) -> set[tuple[str, ...]]:
    return {subject.wording for sentence in sentences for subject in sentence.subject}


def _is_variant(old: Claim, new: Claim) -> bool:
    if old.wording == new.wording:
        return False
    if old.subject and [s.wording for s in old.subject] == [s.wording for s in new.subject]:
        return True
    one, other = ({word.key for word in sentence.words} for sentence in (old, new))
    return len(one & other) >= _MIN_SHARED_WORDS * len(one | other)
