"""What the verdict's two networks learn from, and their fits with each domain left out in turn."""

import random
from dataclasses import replace

NOT_CHAT = "demetr_en"
# Their labels also hold with the two answers exchanged.
REVERSIBLE = {
    "paraphrase", "paraphrase-no-values", "negation-form", "question", "markdown", "polarity", "entity",
    "wrong-action", "value", "value-reworded", "swap", "courtesy",
}  # fmt: skip
#: By row, the cost of a false alarm and of a miss. They put the threshold at a risk of 0.5 in every row.
COSTS = {
    "5 unchanged": (2.5, 0), "5 restyled": (1.5, 0), "5 faulty": (0, 1), "5 edited": (0, 0.8),
    "some unchanged": (1, 0), "some restyled": (0.5, 0), "some faulty": (0, 0.35), "some edited": (0, 0.25),
    "1 unchanged": (1.5, 0), "1 restyled": (0.5, 0), "1 faulty": (0, 0.45), "1 edited": (0, 0.25),
    "reruns": (4, 0), "mtrag": (2.5, 10), "turned": (0.6, 0.6), "sgd_en": (1.6, 1.6),
    "support_ru_en": (2.5, 2),
}  # fmt: skip
#: By the kind of a fault, the sorts of candidate that can be it.
SORTS = {
    "value": ("changed", "renamed", "lost"),
    **dict.fromkeys(["promise", "invented-promise", "invented-amount", "invented-action"], ("added",)),
    **dict.fromkeys(["disclosure", "omission", "dropped-warning", "omission-reworded"], ("missing", "lost")),
    **dict.fromkeys(["word", "entity"], ("lost", "renamed", "changed")),
    **dict.fromkeys(["condition", "polarity"], ("lost", "added", "moved", "missing")),
    **dict.fromkeys(["deflect", "refusal"], ("whole", "lost")),
    "step-order": ("moved",),
}


def with_variants(examples):
    """The development examples, and those that follow from them: other contexts, the answers exchanged."""
    rng = random.Random(0)
    for example in examples:
        if example.held_out or example.row == NOT_CHAT:
            continue
        yield example
        first = example.pairs[0]
        if example.kind in REVERSIBLE:
            turned = replace(first, expected=first.actual, actual=first.expected)
            yield replace(example, row="turned", pairs=(turned,))
        if example.row.startswith("5 "):
            samples, prompt = rng.choice([(0, True), (1, True), (2, False), (2, True), (4, False)])
            context = first.context if prompt else replace(first.context, prompt="")
            pairs = tuple(replace(p, samples=p.samples[:samples], context=context) for p in example.pairs)
            yield replace(example, row=f"some {example.row[2:]}", pairs=pairs)


def cost(example):
    return COSTS.get(example.row, (1.5, 2))[example.degraded]


def may_take_credit(example, candidate):
    """Where the kind of a fault is known, a candidate of another sort is not right by luck."""
    sorts = SORTS.get(example.kind) if example.degraded else None
    return sorts is None or candidate.sort in sorts
