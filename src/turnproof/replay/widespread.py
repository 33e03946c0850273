"""A doubt in one turn may be chance. The same doubt in several dialogs is a change."""

from collections import defaultdict
from collections.abc import Iterable

from turnproof.replay.changes import group_reasons
from turnproof.replay.results import Reason, TurnResult

#: The odds of a finding grow so many times when it is widespread.
_ODDS = 7
#: It is when its risks in other dialogs add up to this; in a large run, to so much for each turn.
_ELSEWHERE, _ELSEWHERE_A_TURN = 0.25, 0.007
#: In a run of so many turns, a real change would usually show in a second one.
_ENOUGH_TURNS = 20
#: A doubt that no other dialog shares is shown from this share of the threshold up.
_WORTH_SHOWING = 0.4


def with_odds(risk: float, times: float) -> float:
    return times * risk / (times * risk + 1 - risk)


def weight(reason: Reason, *, widespread: bool) -> float:
    return with_odds(reason.get("risk", 1.0), _ODDS if widespread else 1)


def raise_widespread(results: Iterable[tuple[str, TurnResult]], threshold: float) -> None:
    """Mark the widespread findings of a run's first answers, and make reasons of the notes that now count."""
    turns = {(dialog_id, result["turn"]): result for dialog_id, result in results}
    found = [
        (key, r)
        for key, turn in turns.items()
        for r in (*turn["reasons"], *turn.get("notes", ()))
        if "risk" in r
    ]
    # The same two texts always get the same risk, so their repeats are no further evidence.
    first_with: dict[tuple[str | None, str | None], str] = {}
    dialog_of = {
        id(reason): first_with.setdefault((turns[key]["expected"], turns[key]["actual"]), key[0])
        for key, reason in found
    }
    for group in group_reasons(sorted(found, key=lambda item: -item[1]["risk"])):
        by_dialog: dict[str, float] = defaultdict(float)
        for reason in group.reasons:
            by_dialog[dialog_of[id(reason)]] = max(by_dialog[dialog_of[id(reason)]], reason["risk"])
        total = sum(by_dialog.values())
        for reason in group.reasons:
            if total - by_dialog[dialog_of[id(reason)]] >= max(_ELSEWHERE, _ELSEWHERE_A_TURN * len(turns)):
                reason["widespread"] = True
            elif len(turns) >= _ENOUGH_TURNS and reason["risk"] >= threshold:
                reason["alone"] = True
    for turn in turns.values():
        notes = turn.get("notes", [])
        if raised := [note for note in notes if weight(note, widespread="widespread" in note) >= threshold]:
            turn["verdict"], turn["reasons"] = "degraded", turn["reasons"] + raised
            turn["notes"] = [note for note in notes if note not in raised]
        drop_faint_notes(turn, threshold)


def drop_faint_notes(turn: TurnResult, threshold: float) -> None:
    """A note with no risk is no doubt but a fact, such as another lookup."""
    least = _WORTH_SHOWING * threshold
    if shown := [note for note in turn.pop("notes", ()) if not 0 < note.get("risk", 0) < least]:
        turn["notes"] = shown
