"""The same difference in many turns is one change."""

from collections.abc import Sequence

from turnproof.replay.results import DialogResult, GroupedChange, Place


def group_changes(results: Sequence[DialogResult]) -> list[GroupedChange]:
    """Each change once, the widest first. It fails if it is a reason of any degraded turn."""
    changes: dict[tuple[str, str], GroupedChange] = {}
    for dialog in results:
        for turn in dialog["turns"]:
            place = Place(dialog_id=dialog["dialog_id"], turn=turn["turn"])
            for reason in [*turn["reasons"], *turn.get("notes", [])]:
                kind, text = reason["kind"], reason["text"]
                change = changes.setdefault(
                    (kind, text), GroupedChange(kind=kind, text=text, fails=False, turns=[])
                )
                change["fails"] |= turn["verdict"] == "degraded" and reason in turn["reasons"]
                if place not in change["turns"][-1:]:
                    change["turns"].append(place)
    return sorted(changes.values(), key=lambda change: (-len(change["turns"]), not change["fails"]))
