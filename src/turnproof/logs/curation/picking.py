"""`--pick`: a few dialogs that cover a log's languages, tools and topics."""

import heapq
import math
import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from turnproof.logs.curation.subjects import Subject
from turnproof.logs.curation.topics import LANDMARKS, Matrix, Topic

_LEAST_CANDIDATES, _CANDIDATES_A_PICK = 600, 5
#: Dialogs whose worth differs by less than this share are equally good, and the seed chooses.
_LEEWAY = 0.1


def shortlist(subjects: Sequence[Subject], count: int) -> list[int]:
    """The positions worth embedding to pick `count`, among subjects in random order.

    Half show what is common. The other half bring the languages, tools and words that those lack.
    """
    size = max(_LEAST_CANDIDATES, _CANDIDATES_A_PICK * count)
    if len(subjects) <= size:
        return list(range(len(subjects)))
    common, held = range(size // 2), _Held()
    # A word that one dialog has is worth nothing: it is likelier a slip than a topic.
    worth = {key: math.log(n) for key, n in Counter(k for each in subjects for k in each.keys).items()}

    def take(index: int) -> int:
        held.add(subjects[index])
        worth.update(dict.fromkeys(subjects[index].keys, 0))
        return index

    def gain(index: int) -> tuple[float, ...]:
        keys = subjects[index].keys
        return *held.news(subjects[index]), sum(worth[key] for key in keys) / (len(keys) + 2)

    first = list(map(take, common))
    return [
        *map(take, islice(_best_first(range(len(common), len(subjects)), gain), size - len(common))),
        *first,
    ]


def pick(
    subjects: Sequence[Subject], vectors: Matrix, topics: Sequence[Topic], count: int, seed: int
) -> list[int]:
    """Each pick adds a language, or else the most tools, or else a topic; and stands for the most dialogs."""
    topic_of = {index: number for number, topic in enumerate(topics) for index in topic.members}
    # A topic weighs as the root of its size, and distances are squared, so that the rare is not drowned.
    weights = np.array([len(topics[topic_of[i]].members) ** -0.5 for i in range(len(subjects))][:LANDMARKS])
    distances = (1 - vectors @ vectors[:LANDMARKS].T) ** 2
    nearest = np.ones(len(weights), np.float32)
    dice = random.Random(seed)
    luck = [1 - _LEEWAY * dice.random() for _ in subjects]
    held, covered, picked = _Held(), set[int](), []

    def gain(index: int) -> tuple[float, ...]:
        closer = float(np.maximum(nearest - distances[index], 0) @ weights)
        return *held.news(subjects[index]), topic_of[index] not in covered, closer * luck[index]

    for index in islice(_best_first(range(len(subjects)), gain), count):
        held.add(subjects[index])
        covered.add(topic_of[index])
        np.minimum(nearest, distances[index], out=nearest)
        picked.append(index)
    return picked


class _Held:
    def __init__(self) -> None:
        self.languages: set[str | None] = {None}
        self.tools: set[str] = set()

    def news(self, subject: Subject) -> tuple[bool, int]:
        return subject.language not in self.languages, sum(tool not in self.tools for tool in subject.tools)

    def add(self, subject: Subject) -> None:
        self.languages.add(subject.language)
        self.tools.update(subject.tools)


def _best_first(indices: Iterable[int], gain: Callable[[int], tuple[float, ...]]) -> Iterator[int]:
    """Gains only fall as indices are taken, so only the best one's is worked out again."""

    def entry(index: int) -> tuple[tuple[float, ...], int]:
        return tuple(-part for part in gain(index)), index

    heap = list(map(entry, indices))
    heapq.heapify(heap)
    while heap:
        if (fresh := entry(heap[0][1])) == heap[0]:
            yield heapq.heappop(heap)[1]
        else:
            heapq.heapreplace(heap, fresh)
