"""Whether a turn of the reference is still the one that a report judged."""

import hashlib
import json
from collections.abc import Iterator, Sequence

from turnproof.dialog import Dialog, Turn, calls_with_results
from turnproof.logs.curation.accepting import substance
from turnproof.replay.pairs import accepted_texts
from turnproof.replay.results import Call, Identity, Report, TurnResult
from turnproof.replay.tool_results import expected_calls

_Key = tuple[str, int]


def identify(dialog: Dialog, results: Sequence[TurnResult]) -> None:
    for result, _, identity in _identities(dialog, results):
        result["identity"] = identity


def unchanged_turns(
    report: Report, dialogs: Sequence[Dialog], *, or_accepted: bool = False
) -> dict[_Key, Turn]:
    """The turns whose history, calls and answer are as the report saw them.

    With `or_accepted`, taking this very report's answers into the reference is no change.
    """
    by_id, found = {dialog.id: dialog for dialog in dialogs}, {}
    hidden = report["configuration"].get("tools") == "hidden"
    for reported in report["dialogs"]:
        dialog = by_id.get(reported["dialog_id"], Dialog("", ()))
        for result, turn, now in _identities(dialog, reported["turns"]):
            if then := result.get("identity"):
                same_history, same_reply = then["history"] == now["history"], then["reply"] == now["reply"]
            else:  # a report of format 1 has only what it shows
                same_history, same_reply = turn.user == result["user"], _shows(result, turn, hidden)
            if not same_history or not (same_reply or (or_accepted and _is_accepted(result, turn, hidden))):
                break  # this turn is the history of those that follow
            found[dialog.id, turn.number] = turn
    return found


def has_newer_texts(result: TurnResult, turn: Turn) -> bool:
    """Whether its `also` texts were edited since, other than by accepting this answer."""
    also = _also(result, turn)
    return "identity" in result and also not in (None, result["identity"].get("also"))


def _identities(dialog: Dialog, results: Sequence[TurnResult]) -> Iterator[tuple[TurnResult, Turn, Identity]]:
    turns, start = {turn.number: turn for turn in dialog.turns}, 0
    for result in results:
        if (turn := turns.get(result["turn"])) is None:
            return
        asked = turn.start + len(turn.prompt)
        history, reply = substance(dialog.messages[start:asked]), substance(turn.reply)
        identity = Identity(history=_digest(history), reply=_digest(reply))
        if also := _also(result, turn):
            identity["also"] = also
        yield result, turn, identity
        start = asked + len(turn.reply)


def _also(result: TurnResult, turn: Turn) -> str | None:
    texts = {text for message in turn.reply for text in message.also} - {result["actual"]}
    return _digest(sorted(texts)) if texts else None


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def _shows(result: TurnResult, turn: Turn, hidden: bool) -> bool:
    texts = [text.strip() for text in (turn.answer, *(accepted_texts(turn) or [""]))]
    return result["expected"].strip() in texts and (hidden or _has_calls(turn, expected_calls(result)))


def _is_accepted(result: TurnResult, turn: Turn, hidden: bool) -> bool:
    reported = result.get("actual_calls", []), expected_calls(result)
    return turn.answer == result["actual"] and (hidden or any(_has_calls(turn, calls) for calls in reported))


def _has_calls(turn: Turn, calls: Sequence[Call]) -> bool:
    held = ((c.name, c.arguments, r.content if r else "") for c, r in calls_with_results(turn.reply))
    return sorted(held) == sorted((c["name"], c["arguments"], c.get("result") or "") for c in calls)
