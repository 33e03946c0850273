"""The same difference in many turns is one change."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from turnproof.compare.finding import CONFLICTS, RULE
from turnproof.replay.results import DialogResult, GroupedChange, Place, Reason

_SHARED_TERMS = 0.5
#: A reason is set against so many groups for each of its terms, which bounds the work.
_GROUPS_A_TERM = 20

_Turn = tuple[str, int]


def is_same_change(one: Reason, other: Reason) -> bool:
    terms, others = set(one.get("terms", ())), set(other.get("terms", ()))
    if not (terms and others):
        return (one["kind"], one["text"]) == (other["kind"], other["text"])
    if one["kind"] in CONFLICTS and other["kind"] in CONFLICTS:
        return terms == others
    if any(term.startswith(RULE) for term in terms & others):
        return True
    # One word in common is chance, unless it is all that one of them has.
    fewest = min(len(terms), len(others))
    return len(terms & others) >= max(min(2, fewest), min(3, _SHARED_TERMS * fewest))


@dataclass(eq=False)
class Group:
    reasons: list[Reason] = field(default_factory=list)
    turns: dict[_Turn, None] = field(default_factory=dict)

    @property
    def typical(self) -> Reason:
        """The reason that has the most in common with the others, and the least of its own."""
        counts = Counter(term for reason in self.reasons for term in reason.get("terms", ()))

        def typicality(reason: Reason) -> tuple[bool, float]:
            shared = sum(counts[term] - 1.2 for term in reason.get("terms", ()))
            return reason["kind"] in CONFLICTS, shared - len(reason["text"]) / 1000

        return max(self.reasons, key=typicality)


def group_reasons(found: Iterable[tuple[_Turn, Reason]]) -> list[Group]:
    groups: list[Group] = []
    holders: dict[str, list[Group]] = defaultdict(list)
    for turn, reason in found:
        keys = reason.get("terms") or [reason["text"]]
        near = dict.fromkeys(group for key in keys for group in holders[key][-_GROUPS_A_TERM:])
        group = next((g for g in near if any(is_same_change(reason, r) for r in g.reasons[:3])), None)
        if group is None:
            groups.append(group := Group())
        for key in keys if len(group.reasons) < 3 else ():
            holders[key].append(group)
        group.reasons.append(reason)
        group.turns[turn] = None
    return groups


def group_changes(results: Sequence[DialogResult]) -> list[GroupedChange]:
    """Each change once: wrong calls first, then the widest. It fails if it is a degraded turn's reason."""
    turns = {(dialog["dialog_id"], turn["turn"]): turn for dialog in results for turn in dialog["turns"]}
    failing = [
        (key, r) for key, turn in turns.items() if turn["verdict"] == "degraded" for r in turn["reasons"]
    ]
    passing = [
        (key, r) for key, turn in turns.items() if turn["verdict"] != "degraded" for r in turn["reasons"]
    ]
    passing += [(key, note) for key, turn in turns.items() for note in turn.get("notes", ())]
    fails = {id(reason) for _, reason in failing}
    changes = []
    for group in group_reasons([*failing, *passing]):
        is_failing = id(group.reasons[0]) in fails
        if is_failing:
            group.reasons = [reason for reason in group.reasons if id(reason) in fails]
        typical = group.typical
        places = [Place(dialog_id=name, turn=number) for name, number in group.turns]
        changes.append(
            GroupedChange(
                kind=typical["kind"],
                text=typical.get("headline", typical["text"]),
                fails=is_failing,
                turns=places,
            )
        )
    return sorted(changes, key=_rank)


def _rank(change: GroupedChange) -> tuple[bool, int, bool]:
    is_wrong_call = change["fails"] and change["kind"].startswith("tool_")
    return not is_wrong_call, -len(change["turns"]), not change["fails"]
