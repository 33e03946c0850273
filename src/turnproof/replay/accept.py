"""Which answers of a report go into the reference, and in what form."""

from collections.abc import Iterable, Sequence

from turnproof.dialog import Dialog, Message, Sample, ToolCall, Turn, after_tool_traffic
from turnproof.errors import InputError
from turnproof.logs import Malformed
from turnproof.logs.curation.accepting import Acceptance
from turnproof.messages import msg
from turnproof.replay.identity import has_newer_texts, unchanged_turns
from turnproof.replay.pairs import accepted_texts
from turnproof.replay.results import Report, TurnResult, has_answer, turns_of
from turnproof.replay.tool_results import further_answers
from turnproof.replay.toolbox import UNAVAILABLE, closing_calls
from turnproof.wire.messages import read_samples


def choose_answers(
    report: Report, dialogs: Sequence[Dialog], chosen: Iterable[tuple[str, int]], replace: bool
) -> list[Acceptance]:
    """Answers that the reference already accepts are left out."""
    results = turns_of(report["dialogs"])
    turns = unchanged_turns(report, dialogs, or_accepted=True)
    acceptances = []
    for key in dict.fromkeys(chosen):
        place = msg("Turn {turn} of {dialog}", key[1], key[0])
        result, turn = results.get(key), turns.get(key)
        if result is None:
            raise InputError("{place} is not in the report.", place)
        if not has_answer(result):
            raise InputError("{place} ended in an error, so it has no answer to accept.", place)
        if turn is None or (replace and has_newer_texts(result, turn)):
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
        return read_samples(further_answers(result))
    except Malformed as cause:
        raise InputError(
            "{place} has further answers in the report that cannot be read: {cause}.", place, cause
        ) from None


def _new_reply(place: str, result: TurnResult, turn: Turn, replace: bool) -> tuple[Message, ...]:
    answer = Message("assistant", result["actual"])
    other_calls = any(reason["kind"].startswith("tool_") for reason in result["reasons"])
    calls = result.get("actual_calls", [])
    # A text that replaces the old one may rest on other lookups, or on a sample's calls.
    noted = any(note["kind"].startswith("tool_") for note in result.get("notes", ()))
    whole = all(call["result"] not in (None, UNAVAILABLE) for call in calls)
    if other_calls or (turn.error and calls) or (replace and noted and whole):
        if other_calls and not replace:
            raise InputError("{place} made other tool calls, which only --replace can accept.", place)
        return (*_traffic(place, result, turn), *([answer] if answer.content else []))
    if not answer.content or answer.content in ([turn.answer] if replace else accepted_texts(turn)):
        return ()
    if turn.reply[-1].tool_calls and not turn.answer:
        return ()  # the reference has only calls here, so the text beside them is not compared
    final = after_tool_traffic(turn.reply)
    return (*(message for message in turn.reply if message not in final), answer)


def _traffic(place: str, result: TurnResult, turn: Turn) -> list[Message]:
    """Only a call that the reference too ends with may stay without a result."""
    messages, last = [], []
    closing = {call.name for call in closing_calls(turn.reply)}
    for number, made in enumerate(result.get("actual_calls", []), start=1):
        call = ToolCall(f"call_{result['turn']}_{number}", made["name"], made["arguments"])
        if made["result"] is None and call.name in closing:
            last.append(call)
        elif made["result"] is None or made["result"] == UNAVAILABLE:
            raise InputError(
                "{place} has a call of {name} that has no recorded result, so its answer is unknown. Replay "
                "with --agent SUITE where the tool has a mock, or a handler and --run-handlers. "
                "Or record this dialog again with `turnproof record`.",
                place,
                call.name,
            )
        else:
            messages += [
                Message("assistant", tool_calls=(call,)),
                Message("tool", made["result"], tool_call_id=call.id, name=call.name),
            ]
    return [*messages, *([Message("assistant", tool_calls=tuple(last))] if last else [])]
