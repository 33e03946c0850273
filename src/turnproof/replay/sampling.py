"""Asking the trusted agent again, so that a reference knows how much its answers vary."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from turnproof.agents.protocol import Reply
from turnproof.compare.tool_calls import same_call
from turnproof.dialog import Dialog, Sample, Turn, calls_with_results, final_text
from turnproof.journal import Journal
from turnproof.messages import msg
from turnproof.options.common import Advance, unwatched
from turnproof.options.replay import Sampling
from turnproof.replay.answers import as_sample, logged_reply
from turnproof.replay.asking import ask_all
from turnproof.replay.player import Player
from turnproof.replay.results import DialogResult, TurnResult
from turnproof.replay.settings import Playback
from turnproof.replay.tool_results import further_answers
from turnproof.replay.toolbox import calls_in
from turnproof.replay.verdicts import compared_turns

#: A turn is left with fewer answers once this many were cut off or had no text.
MAX_UNUSABLE = 3
_FEWEST_STOCK_REPLIES = 5

#: A dialog's id and a turn's number.
Key = tuple[str, int]


@dataclass
class Sampled:
    """What sampling gave, turn by turn."""

    added: dict[Key, list[Sample]] = field(default_factory=lambda: defaultdict(list))
    #: Why the agent gave no further answer. Another run asks these turns again.
    failed: dict[Key, str] = field(default_factory=dict)
    #: How many answers were cut off or had no text.
    unusable: Counter[Key] = field(default_factory=Counter)
    #: Turns with a sample that stops at a call for which the reference has no result.
    stopped: set[Key] = field(default_factory=set)
    #: On the budget, if there was one.
    notes: list[str] = field(default_factory=list)

    def give_up(self, edited: Collection[str]) -> None:
        """These dialogs are no longer the ones that were asked."""
        for key in [key for key in self.added if key[0] in edited]:
            del self.added[key]
            self.failed[key] = msg("its dialog was edited in the meantime")


def answers_missing(turn: Turn, wanted: int, playback: Playback, added: Sequence[Sample] = ()) -> int:
    """How many more answers the turn may need. An agent that repeats itself needs to do so only once."""
    if not as_sample(logged_reply(turn.reply)):
        return 0  # a recorded failure is no answer for the others to vary from
    samples = [*turn.samples, *added]
    if samples and all(_is_equal(turn, sample, playback) for sample in samples):
        return 0
    return max(wanted - 1 - len(samples), 0)


def _is_equal(turn: Turn, sample: Sample, playback: Playback) -> bool:
    if turn.answer.strip() != final_text(sample).strip():
        return False
    recorded, made = calls_in(turn.reply), calls_in(sample)
    return not playback.tools_visible or (len(recorded) == len(made) and all(map(same_call, recorded, made)))


def _has_open_call(reply: Sample) -> bool:
    return any(result is None for _, result in calls_with_results(reply))


def most_requests(dialogs: Sequence[Dialog], wanted: int, playback: Playback) -> int:
    return sum(answers_missing(t, wanted, playback) for d in dialogs for t in compared_turns(d, playback))


async def ask_for_samples(
    sampled: Sampled,
    dialogs: Sequence[Dialog],
    player: Player,
    wanted: int,
    journal: Journal | None = None,
    on_step: Advance = unwatched,
) -> None:
    """Ask until each turn has `wanted` answers. `on_step` is called `most_requests` times in all."""

    def missing(dialog: Dialog, turn: Turn) -> int:
        key = dialog.id, turn.number
        if key in sampled.failed or sampled.unusable[key] >= MAX_UNUSABLE:
            return 0
        return answers_missing(turn, wanted, player.playback, sampled.added.get(key, ()))

    def on_reply(dialog: Dialog, turn: Turn, reply: Reply) -> None:
        before = missing(dialog, turn)
        _keep(sampled, (dialog.id, turn.number), turn, reply)
        for _ in range(before - missing(dialog, turn)):
            on_step()

    asking = [(dialog, compared_turns(dialog, player.playback)) for dialog in dialogs]
    attempt = 1  # the recorded answer
    while asking := [(d, left) for d, turns in asking if (left := [t for t in turns if missing(d, t)])]:
        attempt += 1
        await ask_all(player, asking, {}, on_reply, journal, attempt)


def _keep(sampled: Sampled, key: Key, turn: Turn, reply: Reply) -> None:
    sample = as_sample(reply)
    if reply.error:
        sampled.failed[key] = reply.error
    elif sample is None or (turn.answer and not reply.text and not _has_open_call(sample)):
        sampled.unusable[key] += 1
    else:
        # A replay has no result for that call either, so the sample is kept as far as it goes.
        sampled.added[key].append(sample)
        if turn.answer and _has_open_call(sample) and not _has_open_call(turn.reply):
            sampled.stopped.add(key)


def stock_reply(dialogs: Sequence[Dialog], sampled: Sampled) -> str | None:
    """A new text that most questions got, as from an agent that is down or refuses everything."""
    turns = {(dialog.id, turn.number): turn for dialog in dialogs for turn in dialog.turns}
    questions: dict[str, set[str]] = defaultdict(set)
    for key, samples in sampled.added.items():
        for text in filter(None, map(final_text, samples)):
            questions[text].add(turns[key].user)
    most = max(_FEWEST_STOCK_REPLIES, len(set().union(*questions.values())) / 2)
    recorded = {turn.answer for turn in turns.values()}
    return next(
        (text for text, asked in questions.items() if len(asked) >= most and text not in recorded), None
    )


def unsampled_turns(reference: Sequence[Dialog], results: Sequence[DialogResult]) -> int:
    """How many turns seem to vary, where the reference has no samples to tell."""
    sampled = {(dialog.id, turn.number) for dialog in reference for turn in dialog.turns if turn.samples}
    turns = (turn for d in results for turn in d["turns"] if (d["dialog_id"], turn["turn"]) not in sampled)
    return sum(map(_seems_to_vary, turns))


def _seems_to_vary(turn: TurnResult) -> bool:
    """The same new text every time is a change, and samples would say nothing about it."""
    if turn["verdict"] != "degraded":
        return turn["verdict"] == "flaky" or (
            turn["verdict"] == "same" and turn["actual"] != turn["expected"] and "freed" not in turn
        )
    further = further_answers(turn)
    return {each if isinstance(each, str) else each[-1]["content"] for each in further} != {turn["actual"]}


def sampling_advice(unsampled: int) -> list[str]:
    if not unsampled:
        return []
    return [
        msg(
            "Turns whose answers vary, and that have no samples in the reference: {unsampled:,}. Run "
            "`turnproof sample` with the version that wrote the reference: up to {samples} answers a turn "
            "show what it always says and what is chance, so more faults are caught with fewer false alarms.",
            unsampled,
            Sampling.samples,
        )
    ]
