"""Which dialogs share a topic, and what to call it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from turnproof.dialog import Dialog
from turnproof.logs.curation.subjects import Subject, tag_words

Matrix = NDArray[np.float32]
#: Gives a unit vector for each text.
Embed = Callable[[Sequence[str]], Matrix]

#: Two groups are one topic from this mean cosine, once what the whole log has in common is taken away.
SAME_TOPIC = 0.2
#: And from this one as they are, so that a log of one topic is not split by its wording.
PARAPHRASE = 0.7
#: But never under this one: rare dialogs would seem alike for all being unlike the rest.
RELATED = 0.35
#: Only so many dialogs are compared each with each. Any others join the nearest of them.
LANDMARKS = 2000
# A language with far fewer dialogs than this shows too little of what they have in common.
_PRIOR = 10
#: In a topic this large, a word of this share of its dialogs is the topic's own.
_LARGE, _SHARED = 8, 0.3


@dataclass(frozen=True)
class Topic:
    #: Positions among the subjects, the most typical first.
    members: list[int]
    centre: Matrix
    #: How many of the members have each word.
    words: Counter[str]


def find_topics(subjects: Sequence[Subject], vectors: Matrix) -> list[Topic]:
    """The largest first. A topic has one language, so that its dialogs' readers can read its tag."""
    known = Counter(subject.language for subject in subjects if subject.language)
    languages = np.array(
        [each.language or max(known, key=known.__getitem__, default="") for each in subjects]
    )
    centred = vectors.copy()
    for language in set(languages):
        own = languages == language
        centred[own] -= vectors[own].sum(axis=0) / (own.sum() + _PRIOR)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True)
    plain = vectors @ vectors[:LANDMARKS].T + SAME_TOPIC
    similarity = np.clip(centred @ centred[:LANDMARKS].T, plain - PARAPHRASE, plain - RELATED)
    similarity[languages[:, None] != languages[:LANDMARKS]] -= 2
    groups = clusters(similarity[:LANDMARKS])
    group_of = {index: group for group in groups for index in group}
    for index in range(LANDMARKS, len(subjects)):
        group_of[int(similarity[index].argmax())].append(index)
    topics = []
    for group in sorted(groups, key=len, reverse=True):
        centre = centred[group].mean(axis=0)
        members = [group[place] for place in np.argsort(-centred[group] @ centre, kind="stable")]
        topics.append(Topic(members, centre, Counter(key for i in group for key in subjects[i].keys)))
    return topics


def clusters(similarity: Matrix) -> list[list[int]]:
    """Average linkage, by following nearest neighbours until two are each other's."""
    between = similarity.copy()
    np.fill_diagonal(between, -np.inf)
    members = {index: [index] for index in range(len(between))}
    found: list[list[int]] = []
    chain: list[int] = []
    while members:
        chain = chain or [next(iter(members))]
        last = chain[-1]
        nearest = int(between[last].argmax())
        if between[last, nearest] < SAME_TOPIC:
            found.append(members.pop(chain.pop()))
        elif len(chain) > 1 and between[last, chain[-2]] == between[last, nearest]:
            other = chain[-2]
            sizes = len(members[last]), len(members[other])
            between[other] = between[:, other] = np.average(between[[last, other]], axis=0, weights=sizes)
            members[other] += members.pop(last)
            del chain[-2:]
        else:
            chain.append(nearest)
            continue
        between[:, last] = -np.inf
    return found


def tag(topic: Topic, example: Dialog, typical: Dialog, embed: Embed) -> str:
    """Words that much of the topic shares, as in `cancel-flight`; or else the example's nearest to it.

    They must be in the members as read, so redacted dialogs give neither a name nor its stand-in.
    """
    size = len(topic.members)
    shared = {key for key, count in topic.words.items() if size >= _LARGE and count >= _SHARED * size}
    words = tag_words(typical, shared) | tag_words(example, shared) or tag_words(example, topic.words)
    if not words:
        return "прочее" if Subject.of(example).language == "Russian" else "other"
    nearness = dict(zip(words, embed(list(words.values())) @ topic.centre, strict=True))
    # Neighbours read as a phrase, which the two best words from anywhere do not.
    phrases: Sequence[Sequence[str]] = list(pairwise(words)) or [list(words)]
    best = max(phrases, key=lambda phrase: sum(nearness[key] * topic.words[key] for key in phrase))
    return "-".join(words[key] for key in best)
