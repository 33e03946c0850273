"""Which answers of a report go into the reference, and in what form."""

from collections.abc import Iterable, Sequence

from turnproof.dialog import Dialog, Message, Sample, ToolCall, Turn, after_tool_traffic
from turnproof.errors import InputError
from turnproof.logs import Malformed, read_samples
from turnproof.logs.curation.accepting import Acceptance
from turnproof.messages import msg
from turnproof.replay.pairs import accepted_texts
from turnproof.replay.results import Report, TurnResult


def choose_answers(
    report: Report, dialogs: Sequence[Dialog], chosen: Iterable[tuple[str, int]], replace: bool
) -> list[Acceptance]:
    """Answers that the reference already accepts are left out."""
    results = {(d["dialog_id"], turn["turn"]): turn for d in report["dialogs"] for turn in d["turns"]}
    turns = {(dialog.id, turn.number): turn for dialog in dialogs for turn in dialog.turns}
    acceptances = []
    for key in dict.fromkeys(chosen):
        place = msg("Turn {turn} of {dialog}", key[1], key[0])
        result, turn = results.get(key), turns.get(key)
        if result is None:
            raise InputError("{place} is not in the report.", place)
        if result["verdict"] == "error":
            raise InputError("{place} ended in an error, so it has no answer to accept.", place)
        if turn is None or _edited_since(result, turn):
            raise InputError(
                "{place} has changed in the reference since this report. Run the replay again.", place
            )
        if reply := _new_reply(place, result, turn, replace):
            samples = _confirming_answers(place, result) if replace else None
            acceptances.append(Acceptance(*key, reply, replace or not accepted_texts(turn), samples))
    return acceptances


def _confirming_answers(place: str, result: TurnResult) -> tuple[Sample, ...]:
    """The old samples came from the old agent, and would go on passing its answer."""
    try:
        return read_samples(result.get("further_answers"))
    except Malformed as cause:
        raise InputError(
            "{place} has further answers in the report that cannot be read: {cause}.", place, cause
        ) from None


def _edited_since(result: TurnResult, turn: Turn) -> bool:
    texts = accepted_texts(turn) or [""]
    return turn.user != result["user"] or not (result["expected"] in texts or result["actual"] in texts)


def _new_reply(place: str, result: TurnResult, turn: Turn, replace: bool) -> tuple[Message, ...]:
    answer = Message("assistant", result["actual"])
    other_calls = any(reason["kind"].startswith("tool_") for reason in result["reasons"])
    if other_calls or (turn.error and result.get("actual_calls")):
        if other_calls and not replace:
            raise InputError("{place} made other tool calls, which only --replace can accept.", place)
        return (*_traffic(place, result), *([answer] if answer.content else []))
    if not answer.content or answer.content in ([turn.answer] if replace else accepted_texts(turn)):
        return ()
    if turn.reply[-1].tool_calls and not turn.answer:
        return ()  # the reference has only calls here, so the text beside them is not compared
    final = after_tool_traffic(turn.reply)
    return (*(message for message in turn.reply if message not in final), answer)


def _traffic(place: str, result: TurnResult) -> list[Message]:
    messages = []
    for number, call in enumerate(result.get("actual_calls", []), start=1):
        if call["result"] is None:
            raise InputError(
                "{place} stopped at a call of {name} that has no recorded result, so its answer is unknown. "
                "Record this dialog again with `turnproof record`.",
                place,
                call["name"],
            )
        call_id = f"call_{result['turn']}_{number}"
        messages += [
            Message("assistant", tool_calls=(ToolCall(call_id, call["name"], call["arguments"]),)),
            Message("tool", call["result"], tool_call_id=call_id, name=call["name"]),
        ]
    return messages
