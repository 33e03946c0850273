"""Small edits in a sentence that is otherwise unchanged. The entailment model overlooks many of them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from turnproof.compare.finding import Finding
from turnproof.messages import msg
from turnproof.text.answer import Answer, Claim
from turnproof.text.sentences import Span
from turnproof.text.words import Word, find_words, word_set

_NEGATING = re.compile(r"(?:non|un|i[nm]|не|бе[зс])([^\W\d_]{4,})")
_SHORT_SENTENCE = 10
_COMMON = 50  # a word in more sentences than this tells none apart
_OPPOSITES = [
    (word_set(one), word_set(other))
    for one, other in [
        ("before until prior до перед", "after после"),
        ("earlier early раньше ранее", "later late позже позднее"),
        (
            "least minimum min минимум минимальный минимальная",
            "most maximum max максимум максимальный максимальная",
        ),
        (
            "more over above higher более больше свыше выше дороже",
            "less fewer under below lower менее меньше ниже дешевле",
        ),
        ("от", "до"),
        (
            "all every always any все всех всегда любой любое любом",
            "some sometimes некоторые некоторых иногда",
        ),
        (
            "must required mandatory обязательно обязательна обязателен",
            "may optional optionally желательно необязательно",
        ),
        ("will", "may might"),
        ("будет будут", "может могут"),
        ("with с со", "without без"),
    ]
]
_FUTURE = word_set("will будет будут")
_PAST = word_set("has have was were был была было были уже")


@dataclass(frozen=True, slots=True)
class Edit:
    """What is left of two sentences once their common beginning and end are taken off."""

    removed: Sequence[Word]
    inserted: Sequence[Word]
    #: With a word or two on each side, so that neither is empty and both can be read.
    expected_span: Span
    actual_span: Span

    def describe(self, expected: Answer, actual: Answer) -> str:
        return msg("{old} became {new}", expected.quote(self.expected_span), actual.quote(self.actual_span))


def edit_between(old: Claim, new: Claim) -> Edit:
    a, b = ([word.text.lower() for word in sentence.words] for sentence in (old, new))
    shortest = min(len(a), len(b))
    head = next((i for i in range(shortest) if a[i] != b[i]), shortest)
    tail = next((i for i in range(shortest - head) if a[-1 - i] != b[-1 - i]), shortest - head)

    def span(sentence: Claim) -> Span:
        first, last = max(0, head - 2), len(sentence.words) - max(0, tail - 2)
        if len(sentence.words) <= _SHORT_SENTENCE:
            return sentence.span
        start = sentence.words[first].start if first else sentence.span[0]
        return start, sentence.words[last - 1].end if last < len(sentence.words) else sentence.span[1]

    return Edit(old.words[head : len(a) - tail], new.words[head : len(b) - tail], span(old), span(new))


def rewritten(expected: Answer, actual: Answer) -> Iterator[tuple[Claim, Claim]]:
    """Each changed sentence with the new one that shares most of its words."""
    holders = defaultdict(list)
    for sentence in actual.claims_not_in(expected):
        for key in sentence.keys:
            holders[key].append(sentence)
    for old in expected.claims_not_in(actual):
        shared = Counter(
            new for key in sorted(old.keys) if len(holders[key]) <= _COMMON for new in holders[key]
        )
        best = shared.most_common(2)
        if best and best[0][1] >= min(2, len(old.keys)) and (len(best) == 1 or best[0][1] > best[1][1]):
            yield old, best[0][0]


def reversing_edit(expected: Answer, old: Claim, actual: Answer, new: Claim) -> Finding | None:
    edit = edit_between(old, new)
    if old.is_question or max(len(edit.removed), len(edit.inserted)) > 2:
        return None
    if not (
        _negates(edit.removed, edit.inserted) or _negates(edit.inserted, edit.removed) or _is_opposite(edit)
    ):
        return None
    return Finding("contradiction", edit.describe(expected, actual), edit.expected_span, edit.actual_span)


def negated_word(expected: Answer, old: Claim, actual: Answer, new: Claim) -> Finding | None:
    """A word that gained or lost a negating prefix, as "nonstop" does in "one stop"."""
    for was in (w for w in old.words if w.key not in actual.keys and w not in expected.denied):
        for now in (w for w in new.words if w.key not in expected.keys and w not in actual.denied):
            if _bare(was) == now.key or _bare(now) == was.key:
                edit, terms = edit_between(old, new), frozenset([f"-{was.key}", f"+{now.key}"])
                spans = (was.start, was.end), (now.start, now.end)
                return Finding("contradiction", edit.describe(expected, actual), *spans, terms=terms)
    return None


def _bare(word: Word) -> str | None:
    rest = _NEGATING.fullmatch(word.text.lower())
    return find_words(rest[1])[0].key if rest else None


def _negates(one: Sequence[Word], other: Sequence[Word]) -> bool:
    """Whether `one` is `other` with a "not"."""
    negations = [word for word in one if word.negates]
    # «Нет, ...» and "No, ..." only announce what follows.
    if (
        len(negations) != 1
        or any(word.negates for word in other)
        or negations[0].lemma in ("no", "нет", "without", "без")
    ):
        return False
    return {word.key for word in one if word.is_content} - {"not"} == {
        word.key for word in other if word.is_content
    }


def _is_opposite(edit: Edit) -> bool:
    removed, inserted = ({word.text.lower() for word in words} for words in (edit.removed, edit.inserted))
    if len(removed) == len(inserted) == 1:
        for one, other in _OPPOSITES:
            if (removed <= one and inserted <= other) or (removed <= other and inserted <= one):
                return True
    if any(word.is_content for word in (*edit.removed, *edit.inserted)):
        return False
    return bool((removed & _FUTURE and inserted & _PAST) or (removed & _PAST and inserted & _FUTURE))
