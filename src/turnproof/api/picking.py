"""Picking dialogs with the embedding model, tagging them, and saying what they cover."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from turnproof.api.inputs import tracked
from turnproof.dialog import Dialog
from turnproof.inference import embedding
from turnproof.logs.curation import picking, selection
from turnproof.logs.curation.subjects import Subject
from turnproof.logs.curation.summary import Coverage
from turnproof.logs.curation.topics import find_topics, tag
from turnproof.messages import msg
from turnproof.options.common import Progress

_BATCH = 200
# The cache would keep a trace of texts that are about to be redacted.
_embed = partial(embedding.embed, cache=False)


@dataclass(frozen=True)
class Picked:
    dialogs: list[Dialog]
    languages: Coverage
    topics: Coverage
    notes: list[str]


def pick_dialogs(
    dialogs: Sequence[Dialog],
    count: int,
    seed: int,
    disguised: Callable[[list[Dialog]], Iterable[Dialog]],
    progress: Progress,
) -> Picked:
    """Tags take their words from dialogs as `disguised` gives them."""
    answered = [dialog for dialog in dialogs if any(turn.scored for turn in dialog.turns)]
    candidates = selection.shuffled(answered or [dialog for dialog in dialogs if dialog.turns], seed)
    subjects = list(map(Subject.of, tracked(candidates, msg("Looking for topics"), progress)))
    shortlist = picking.shortlist(subjects, count)
    notes = []
    if len(shortlist) < len(candidates):
        notes = [
            msg(
                "Topics come from {count:,} of {total:,} dialogs: random ones, and those with rare words.",
                len(shortlist),
                len(candidates),
            )
        ]
    candidates, subjects = [candidates[i] for i in shortlist], [subjects[i] for i in shortlist]
    batches = [subjects[start : start + _BATCH] for start in range(0, len(subjects), _BATCH)]
    vectors = np.concatenate(
        [_embed([each.text for each in batch]) for batch in tracked(batches, msg("Comparing"), progress)]
    )
    topics = find_topics(subjects, vectors)
    picked = set(picking.pick(subjects, vectors, topics, count, seed))

    examples = [next((i for i in topic.members if i in picked), topic.members[0]) for topic in topics]
    needed = sorted({*examples, *(topic.members[0] for topic in topics)})
    shown = dict(zip(needed, disguised([candidates[index] for index in needed]), strict=True))
    names = [
        tag(topic, shown[example], shown[topic.members[0]], _embed)
        for topic, example in zip(topics, examples, strict=True)
    ]
    tags = {i: name for topic, name in zip(topics, names, strict=True) for i in topic.members if i in picked}
    tagged = {candidates[index].id: _tagged(candidates[index], name) for index, name in tags.items()}
    return Picked(
        [tagged[dialog.id] for dialog in dialogs if dialog.id in tagged],
        Coverage.of(
            (each.language for each in subjects if each.language), (subjects[i].language for i in picked)
        ),
        Coverage.of(names, tags.values()),
        notes,
    )


def _tagged(dialog: Dialog, name: str) -> Dialog:
    metadata = dict(dialog.metadata)
    if metadata.get("tags") and not dialog.tags:
        metadata["own_tags"] = metadata["tags"]
    return replace(dialog, metadata=metadata | {"tags": list(dict.fromkeys([*dialog.tags, name]))})
