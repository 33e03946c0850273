"""What the verdict learns from, and what each mistake costs."""

import random
from dataclasses import replace

NOT_CHAT = "demetr_en"
# Their labels also hold with the two answers exchanged.
REVERSIBLE = {
    "paraphrase", "paraphrase-no-values", "negation-form", "question", "markdown", "polarity", "entity",
    "wrong-action", "value", "value-reworded", "swap", "courtesy", "refusal",
}  # fmt: skip
#: By row, the cost of a false alarm and of a miss. They put the threshold at a risk of 0.5 in every row.
COSTS = {
    "5 unchanged": (2.5, 0), "5 restyled": (2, 0), "5 faulty": (0, 2.2), "5 edited": (0, 0.8),
    "some unchanged": (1, 0), "some restyled": (0.5, 0), "some faulty": (0, 0.35), "some edited": (0, 0.25),
    "1 unchanged": (3.4, 0), "1 restyled": (0.5, 0), "1 faulty": (0, 2), "1 edited": (0, 0.35),
    "reruns": (4, 0), "mtrag": (12, 30), "turned": (0.6, 0.6), "listed": (0.3, 0.6), "sgd_en": (1.6, 1.6),
    "support_ru_en": (3.5, 3.5),
}  # fmt: skip
#: Kinds that are common in dialogs and scarce in the data, so each counts twice.
SCARCE = ("misplaced", "question", "restriction")
#: By the kind of a fault, the sorts of candidate that can be it.
SORTS = {
    "value": ("changed", "renamed", "lost"),
    **dict.fromkeys(["promise", "invented-promise", "invented-amount", "invented-action"], ("added",)),
    **dict.fromkeys(["disclosure", "omission", "dropped-warning", "omission-reworded"], ("missing", "lost")),
    **dict.fromkeys(["word", "entity", "wrong-action"], ("lost", "renamed", "changed")),
    **dict.fromkeys(["condition", "polarity"], ("lost", "added", "moved", "missing")),
    **dict.fromkeys(["deflect", "refusal"], ("whole", "lost")),
    "rated": ("whole", "added"),
    "misplaced": ("pleasantry",),
    "unasked": ("whole", "added"),
    "restriction": ("added",),
    "step-order": ("moved",),
}
_ITEM_LENGTH = 60
_LOST = ("question", "pleasantry")


def with_variants(examples):
    """The development examples, and those that follow from them: other contexts, the answers exchanged."""
    rng = random.Random(0)
    for example in examples:
        if example.held_out or example.row == NOT_CHAT:
            continue
        yield example
        first = example.pairs[0]
        if example.kind in REVERSIBLE:
            turned = replace(first, expected=first.actual, actual=first.expected, samples=())
            yield replace(example, row="turned", pairs=(turned,))
        if example.kind in REVERSIBLE and max(len(first.expected), len(first.actual)) <= _ITEM_LENGTH:
            yield replace(example, row="listed", pairs=(_in_a_list(first),))
        if example.row.startswith("5 "):
            samples, prompt = rng.choice([(0, True), (1, True), (2, False), (2, True), (4, False)])
            context = first.context if prompt else replace(first.context, prompt="")
            pairs = tuple(replace(p, samples=p.samples[:samples], context=context) for p in example.pairs)
            yield replace(example, row=f"some {example.row[2:]}", pairs=pairs)
        if example.row.startswith("5 ") and example.run:
            yield from _with_another_reference(example)


def _in_a_list(pair):
    """Both texts stand elsewhere in both answers, so only its place shows the change."""

    def listed(*items):
        return "\n\n".join(f"**{name}**\n- {item}" for name, item in zip("ABC", items, strict=True))

    old, new = pair.expected, pair.actual
    return replace(pair, expected=listed(old, new, old), actual=listed(old, new, new))


def _with_another_reference(example):
    """Any trusted answer might have been the recorded one."""
    pair = example.pairs[-1]
    expected, *others = pair.samples
    alone = replace(pair, expected=expected, samples=(), context=replace(pair.context, prompt=""))
    yield replace(
        example, pairs=(replace(pair, expected=expected, samples=(pair.expected, *others)),), run=None
    )
    yield replace(example, row=f"1 {example.row[2:]}", pairs=(alone,), run=None)


def cost(example):
    return COSTS.get(example.row, (1.6, 2.4))[example.degraded] * (2 if example.kind in SCARCE else 1)


def may_take_credit(example, candidate):
    """Where the kind of a fault is known, a candidate of another sort is not right by luck."""
    sorts = SORTS.get(example.kind) if example.degraded else None
    return sorts is None or candidate.sort in sorts or ("lost" in sorts and candidate.sort in _LOST)
