"""Sentences paired by their place, for answers that repeat a sentence or a value, as lists of items do."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from turnproof.compare.prose.answer import Answer, Sentence

_MIN_SHARED_WORDS = 0.3


@dataclass(frozen=True)
class Positions:
    unchanged: dict[Sentence, Sentence]
    #: Changed in their place, while a twin of theirs stands elsewhere in the new answer and would hide it.
    overwritten: dict[Sentence, Sentence]


def pair_by_position(expected: Answer, actual: Answer) -> Positions:
    olds, news = expected.sentences, actual.sentences
    headings = _headings(olds) & _headings(news)

    def place(sentence: Sentence) -> Hashable:
        heading = sentence.parent.wording if sentence.parent else None
        return heading if heading in headings else None, sentence.wording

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


def _headings(sentences: Sequence[Sentence]) -> set[tuple[str, ...]]:
    return {sentence.parent.wording for sentence in sentences if sentence.parent}


def _is_variant(old: Sentence, new: Sentence) -> bool:
    if old.wording == new.wording:
        return False
    if old.parent and new.parent and old.parent.wording == new.parent.wording:
        return True
    one, other = ({word.key for word in sentence.words} for sentence in (old, new))
    return len(one & other) >= _MIN_SHARED_WORDS * len(one | other)
