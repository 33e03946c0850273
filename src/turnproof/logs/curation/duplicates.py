"""`--dedupe`: dialogs in which the user says nearly the same and the agent does the same.

A duplicate that stays costs a request, and a distinct dialog that goes costs a test. So doubt keeps a dialog.
"""

import re
import sys
from collections.abc import Iterable, Iterator
from itertools import pairwise

from rensa import RMinHash

from turnproof.dialog import Dialog, calls_with_results
from turnproof.text.gist import folded
from turnproof.text.words import FUNCTION_WORDS, NEGATIONS, word_set
from turnproof.wire.values import as_text

#: The share of words that two duplicates have in common, on each side of the dialog.
ALIKE = 0.8
# Of two dialogs that are that alike, 98% agree in a whole band.
_SLOTS, _BANDS, _BAND = 128, 8, 4

_OUTCOME_FIELD = re.compile(
    "reward|outcome|label|status|result|resol|success|score|rating|csat|feedback|verdict|escalat"
    "|исход|итог|статус|результат|решен|оценка",
    re.IGNORECASE,
)
_WORD = re.compile(r"\w+")
_VALUE = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w.-]+|\b[^\W\d]*\d\w*")
_ID = re.compile(r"\b(?=\w{5})[^\W\d]*\d\w*")
# Inside a sentence, or before a comma as in "Anna, your order is ready".
_NAME = re.compile(r"(?<=[a-zа-яё,] )[A-ZА-ЯЁ][a-zа-яё]+|\b[A-ZА-ЯЁ][a-zа-яё]+(?=,)")
_MANNERS = word_set(
    "hi hello hey please thanks thank you привет здравствуйте добрый день пожалуйста спасибо подскажите"
)
_SILENT = (FUNCTION_WORDS | _MANNERS) - {"yes", "да"}


def without_duplicates(dialogs: Iterable[Dialog]) -> Iterator[Dialog]:
    """The first of each kind. A bucket holds one dialog, so a log of one template takes linear time too."""
    buckets: dict[int, tuple[RMinHash, tuple[str, ...]]] = {}
    for dialog in dialogs:
        asked = [word for word in _words(_VALUE.sub("0", _said(dialog, "user"))) if word not in _MANNERS]
        sketch = RMinHash(_SLOTS, 0)
        sketch.update(["", *asked, *map(" ".join, pairwise(asked))])
        slots, conduct, answer = sketch.digest(), _conduct(dialog), _answer_words(dialog)
        keys = [hash((conduct, n, *slots[n * _BAND : (n + 1) * _BAND])) for n in range(_BANDS)]
        # One question may have many outcomes, of which a bucket holds only the first.
        keys.append(hash((conduct, answer, *slots)))
        earlier = {id(found): found for key in keys if (found := buckets.get(key))}.values()
        if not any(
            sketch.jaccard(other_sketch) >= ALIKE and _say_the_same(answer, frozenset(other_answer))
            for other_sketch, other_answer in earlier
        ):
            entry = sketch, tuple(map(sys.intern, answer))  # far smaller than the set
            for key in keys:
                buckets.setdefault(key, entry)
            yield dialog


def _said(dialog: Dialog, role: str) -> str:
    return "\n".join(message.content for message in dialog.messages if message.role == role)


def _words(text: str) -> list[str]:
    return _WORD.findall(folded(text).replace("n't", " not"))


def _conduct(dialog: Dialog) -> tuple[object, ...]:
    """What duplicates share exactly: calls, failures, negations, and the log's own verdicts."""
    calls = [
        (call.name, result and bool(result.error or "error" in result.content[:20].lower()))
        for call, result in calls_with_results(dialog.messages)
    ]
    speech = _words(_said(dialog, "user") + "\n" + _said(dialog, "assistant"))
    holders = (dialog.metadata, *(message.metadata for message in dialog.messages))
    return (
        tuple(calls),
        any(turn.error for turn in dialog.turns),
        all(message.scored for message in dialog.messages),
        sum(map(NEGATIONS.__contains__, speech)),
        frozenset(outcome for holder in holders for outcome in _outcomes(holder.items())),
    )


def _outcomes(fields: Iterable[tuple[str, object]]) -> Iterator[tuple[str, str]]:
    for name, value in fields:
        if _OUTCOME_FIELD.search(name):
            yield name, as_text(value).removesuffix(".0")
        elif isinstance(value, dict):
            yield from _outcomes(value.items())


def _answer_words(dialog: Dialog) -> frozenset[str]:
    """Without what differs from one customer to the next: names, ids, and the values that the user gave."""
    given = _words(" ".join(_VALUE.findall(_said(dialog, "user"))))
    answer = _said(dialog, "assistant")
    names = set(_words(" ".join(_NAME.findall(answer)))) - {"yes", "да"}
    return frozenset(_words(_ID.sub("", answer))).difference(given, names, _SILENT)


def _say_the_same(one: frozenset[str], other: frozenset[str]) -> bool:
    """A few words may be added. One that replaces another, as "denied" does "approved", is a new outcome."""
    shorter, longer = sorted((one, other), key=len)
    return shorter <= longer and len(shorter) >= ALIKE * len(longer)
