"""What accepting an answer, or adding samples, does to a dialog."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from turnproof.dialog import Dialog, Message, Sample, Turn, final_text
from turnproof.errors import InputError
from turnproof.wire.values import shown


@dataclass(frozen=True)
class Acceptance:
    dialog_id: str
    turn: int
    reply: tuple[Message, ...]
    #: False keeps the reference answer, and adds this one to its `also`.
    replace: bool
    #: Take the place of the turn's samples when its answer is replaced. None keeps those.
    samples: tuple[Sample, ...] | None = None


@dataclass(frozen=True)
class Edit:
    """Messages are named by their index in the dialog. `new` takes the place of the one at `at`."""

    at: int
    new: tuple[Message, ...]
    removed: tuple[int, ...] = ()


def _is_agents(message: Message) -> bool:
    """An operator's or the system's messages within a turn stay where they are."""
    return message.role == "tool" or (message.role == "assistant" and message.scored)


def _edit(turn: Turn, change: Acceptance) -> Edit | None:
    if not change.reply or any(message.role == "assistant" and message.error for message in change.reply):
        raise InputError(
            "Turn {number} of {dialog} has no answer to accept.", turn.number, shown(change.dialog_id)
        )
    own = {
        index: message
        for index, message in enumerate(turn.reply, turn.start + len(turn.prompt))
        if _is_agents(message)
    }
    reply = list(filter(_is_agents, change.reply))
    answers = [index for index, message in own.items() if message.role == "assistant"]
    if not answers:
        last = turn.start + len(turn.prompt) - 1
        return Edit(last, (turn.prompt[-1], *(_bare(message, turn.prompt[-1]) for message in reply)))
    if change.replace or turn.error:
        return _replacement(
            own, answers[-1], reply, turn.samples if change.samples is None else change.samples
        )
    old, text = own[answers[-1]], final_text(reply)
    if not text or text == turn.answer or any(text in message.also for message in own.values()):
        return None
    return Edit(answers[-1], (replace(old, also=(*old.also, text)),))


def _bare(message: Message, beside: Message) -> Message:
    """Without what only the run measured, and placed in the same turn as its neighbour."""
    return replace(
        message,
        turn_id=beside.turn_id,
        timestamp=beside.timestamp,
        also=(),
        samples=(),
        varies=(),
        metadata={},
    )


def substance(messages: Sequence[Message]) -> list[object]:
    """Ids of calls differ in each run, and are no reason to touch a line."""
    return [(m.role, m.content, m.error, [(c.name, c.arguments) for c in m.tool_calls]) for m in messages]


def _replacement(
    own: dict[int, Message], at: int, reply: Sequence[Message], samples: tuple[Sample, ...]
) -> Edit | None:
    old = list(own.values())
    if substance(old) == substance(reply):
        return None
    work = max((n + 1 for n, message in enumerate(old) if message.role == "tool"), default=0)
    same_work = work < min(len(old), len(reply)) and substance(old[:work]) == substance(reply[:work])
    kept = work if same_work and not any(message.samples for message in old[:work]) else 0
    gone = dict(list(own.items())[kept:])
    new = [_bare(message, own[at]) for message in reply[kept:]]
    last = max((n for n, message in enumerate(new) if message.role == "assistant"), default=0)
    new[last] = replace(
        new[last],
        name=own[at].name,
        samples=samples,
        varies=tuple(dict.fromkeys(pattern for message in gone.values() for pattern in message.varies)),
        metadata={k: v for m in gone.values() if m.role == "assistant" for k, v in m.metadata.items()},
    )
    return Edit(at, tuple(new), tuple(index for index in gone if index != at))


def edits_for(dialog: Dialog, changes: Sequence[Acceptance]) -> Iterator[Edit]:
    turns = {turn.number: turn for turn in dialog.turns}
    for change in {c.turn: c for c in changes if c.dialog_id == dialog.id}.values():
        if change.turn not in turns:
            raise InputError(
                "The reference has no turn {turn} in dialog {id}.", change.turn, shown(dialog.id)
            )
        if edit := _edit(turns[change.turn], change):
            yield edit


def sample_edits(dialog: Dialog, added: Mapping[tuple[str, int], Sequence[Sample]]) -> Iterator[Edit]:
    """`added` is keyed by dialog and turn. Samples go on the agent's last message of the turn."""
    for turn in dialog.turns:
        if samples := added.get((dialog.id, turn.number)):
            reply = enumerate(turn.reply, turn.start + len(turn.prompt))
            at, answer = [(index, m) for index, m in reply if m.role == "assistant" and m.scored][-1]
            yield Edit(at, (replace(answer, samples=(*answer.samples, *samples)),))


def with_accepted(dialog: Dialog, changes: Sequence[Acceptance]) -> Dialog:
    """The dialog as `accept_answers` would leave it. Changes to other dialogs are ignored."""
    return edited(dialog, edits_for(dialog, changes))


def edited(dialog: Dialog, edits: Iterable[Edit]) -> Dialog:
    messages: list[tuple[Message, ...]] = [(message,) for message in dialog.messages]
    for edit in edits:
        messages[edit.at] = edit.new
        for index in edit.removed:
            messages[index] = ()
    return replace(dialog, messages=tuple(message for group in messages for message in group))
