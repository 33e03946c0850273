"""A reply's tool calls, judged by their effects: writes must match, and all else is a note."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from turnproof.compare.finding import Finding
from turnproof.compare.tool_calls import CallChange, compare_calls, names_a_record, same_call
from turnproof.dialog import Dialog, Message, Sample, ToolCall, Turn, calls_with_results
from turnproof.messages import msg
from turnproof.replay.results import Call
from turnproof.replay.toolbox import UNAVAILABLE, Toolbox, calls_in, closing_calls

_FAULTS = ("tool_malformed", "tool_schema", "tool_unknown")
_AS_A_SAMPLE = Finding("tool_sample", msg("the calls are those of a sample of the reference"), risk=0)
_REORDERED = Finding("tool_order", msg("the same calls came in another order"), risk=0)


@dataclass
class CallReview:
    #: The turn, with the trusted reply whose calls come closest: the recorded one, or a sample.
    turn: Turn
    #: What fails the turn whatever else happened.
    faults: list[CallChange] = field(default_factory=list)
    #: What the want of a result may explain.
    excused: list[CallChange] = field(default_factory=list)
    #: Calls that must match, and do so but for their free text.
    reworded: list[CallChange] = field(default_factory=list)
    notes: list[Finding] = field(default_factory=list)
    #: The call whose result the agent had to do without.
    unanswered: ToolCall | None = None
    #: The reply ends at a call where the reference goes on to an answer.
    stopped: bool = False


def review_calls(dialog: Dialog, turn: Turn, reply: Sequence[Message], box: Toolbox) -> CallReview:
    recorded = _review(dialog, turn, reply, box)
    if not (recorded.faults or recorded.excused or recorded.reworded or recorded.notes):
        return recorded
    others = [_review(dialog, other, reply, box) for other in _other_paths(turn, reply, box)]
    sound = [review for review in others if not (review.faults or review.excused or review.stopped)]
    if sound and (recorded.faults or recorded.excused):
        closest = min(sound, key=lambda review: (len(review.reworded), len(review.notes)))
        closest.notes.append(_AS_A_SAMPLE)
        return closest
    if any(not review.notes for review in sound):
        recorded.notes = []
    if any(not review.reworded for review in sound):
        recorded.reworded = []
    return recorded


def _other_paths(turn: Turn, reply: Sequence[Message], box: Toolbox) -> Iterator[Turn]:
    """The turn with each sample as its reply, so that its calls vouch only for its own text."""

    def writes(sample: Sample) -> list[str]:
        return sorted(call.name for call in calls_in(sample) if box.writes(call))

    varies = tuple(pattern for message in turn.reply for pattern in message.varies)
    for sample in filter(None, turn.samples):
        *before, last = sample
        if closing := closing_calls(sample):
            # It was stopped, so it vouches only for an agent that got as far, and for nothing that follows.
            if {call.name for call in closing} != {call.name for call in closing_calls(reply)}:
                continue
            last = replace(last, content="") if last.tool_calls else last
        alike = tuple(s for s in turn.samples if s is not sample and writes(s) == writes(sample))
        yield replace(turn, reply=(*before, replace(last, varies=varies, samples=alike)))


def _review(dialog: Dialog, turn: Turn, reply: Sequence[Message], box: Toolbox) -> CallReview:
    # A reference that ended in an error does not say which calls are right.
    expected = reply if turn.error else turn.reply
    old, new = calls_in(expected), calls_in(reply)
    made, closing = calls_with_results(reply), closing_calls(expected)
    waiting = [call for call, result in made if result is None and call in closing_calls(reply)]
    unavailable = [call for call, result in made if result and result.content == UNAVAILABLE]
    review = CallReview(turn, stopped=bool(waiting) and not closing)
    stopped_early = not {call.name for call in waiting} <= {call.name for call in closing}
    # What was called before a lookup failed is no consequence of it.
    informed = _up_to(reply, unavailable[0]) if unavailable else new
    changes = compare_calls(old, new, box.tools, box.varies, recorded_tools=dialog.tools)

    def must_match(call: ToolCall) -> bool:
        """Where the reference ends with a lookup, that lookup is its answer."""
        return box.writes(call) or (call in closing and box.effect(call) == "read")

    def had_no_chance(missing: ToolCall) -> bool:
        return bool(unavailable) or stopped_early or (bool(waiting) and missing not in closing)

    def is_usual(call: ToolCall) -> bool:
        sampled = (other for sample in turn.samples for other in calls_in(sample))
        return not any(same_call(o, call) for o in old) and any(same_call(o, call) for o in sampled)

    for change in changes:
        kind = change.finding.kind
        if kind in _FAULTS:
            review.faults.append(change)
        elif not (must_match(change.old) if change.old else box.writes(change.call)):
            if not (is_usual(change.new) if change.new else unavailable or stopped_early):
                review.notes.append(_noted(change, old, new))
        elif change.texts:
            review.reworded.append(change)
        elif change.new is None:
            (review.excused if had_no_chance(change.call) else review.faults).append(change)
        else:
            # Handing over is a fair answer to a failed lookup. Acting on another order is not.
            is_fair = change.old is None and change.new not in informed and not names_a_record(change.new)
            (review.excused if is_fair else review.faults).append(change)
    if not changes and not all(same_call(a, b, box.varies, box.tools) for a, b in zip(old, new, strict=True)):
        review.notes.append(_REORDERED)
    cut_short = waiting if review.stopped or review.excused else []
    review.unanswered = next(iter([*unavailable, *cut_short]), None)
    return review


def _up_to(reply: Sequence[Message], call: ToolCall) -> list[ToolCall]:
    end = next(i for i, message in enumerate(reply, 1) if call in message.tool_calls)
    return calls_in(reply[:end])


def _noted(change: CallChange, old: Sequence[ToolCall], new: Sequence[ToolCall]) -> Finding:
    """Its headline leaves the arguments out, so that a new habit is one change however many turns show it."""
    name, kind = change.call.name, change.finding.kind
    headlines = {
        "tool_extra": msg("{name} is called where the reference does not call it", name),
        "tool_missing": msg("{name} is not called where the reference calls it", name),
        "tool_changed": msg("{name} is called with other arguments", name),
    }
    if name in {call.name for call in old} & {call.name for call in new}:
        headlines["tool_extra"] = msg("{name} is called more often than in the reference", name)
        headlines["tool_missing"] = msg("{name} is called less often than in the reference", name)
    return replace(change.finding, risk=0, headline=headlines[kind], terms=frozenset([str(headlines[kind])]))


def reported_calls(messages: Sequence[Message], box: Toolbox, blamed: Sequence[CallChange]) -> list[Call]:
    return [
        Call(
            name=call.name,
            arguments=call.arguments,
            result=result.content if result else None,
            effect=box.effect(call),
            changed=any(call is change.old or call is change.new for change in blamed),
        )
        for call, result in calls_with_results(messages)
    ]
