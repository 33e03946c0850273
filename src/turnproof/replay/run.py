"""The replay itself. `Replayer.run` takes its steps in one go, and the server takes them in batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from turnproof.agents import Client
from turnproof.agents.protocol import AnswerCall, Reply
from turnproof.compare.effects import read_effect
from turnproof.compare.varies import check_pattern
from turnproof.dialog import Dialog, Message, ToolCall, Turn
from turnproof.journal import Journal
from turnproof.money.spending import Meter, described
from turnproof.options.common import Advance, unwatched
from turnproof.options.replay import Options
from turnproof.read_only import changed
from turnproof.replay.answers import answered, as_sample
from turnproof.replay.asking import ask_all
from turnproof.replay.baseline import baseline_turns, was_sound
from turnproof.replay.confirm import settle, wants_another
from turnproof.replay.new_findings import mark_unsteady
from turnproof.replay.noise import mark_noise
from turnproof.replay.player import Player
from turnproof.replay.recorded_tools import RecordedTools
from turnproof.replay.results import DialogResult, Report, TurnResult
from turnproof.replay.scorer import Scorer
from turnproof.replay.settings import Gate, Playback
from turnproof.replay.summary import dialog_result
from turnproof.replay.tool_results import add_further_answer
from turnproof.replay.toolbox import Toolbox
from turnproof.replay.verdicts import Assessor, Case, compared_turns
from turnproof.replay.widespread import raise_widespread

if TYPE_CHECKING:
    from turnproof.replay.rules import Rulebook

_Key = tuple[str, int]


@dataclass(frozen=True, slots=True)
class Played:
    """A dialog of the reference. By turn number: the agent's first answers, and their results."""

    dialog: Dialog
    replies: dict[int, Reply]
    results: dict[int, TurnResult]

    def turns(self) -> list[tuple[Turn, TurnResult]]:
        return [(t, self.results[t.number]) for t in self.dialog.turns if t.number in self.results]

    def result(self) -> DialogResult:
        return dialog_result(self.dialog, [result for _, result in self.turns()])


@dataclass(frozen=True, slots=True)
class Outcome:
    results: list[DialogResult]
    #: The dialogs with the new answers, made as they are read.
    dialogs: Iterator[Dialog]


def check_patterns(dialogs: Sequence[Dialog], gate: Gate) -> None:
    """Refuse a broken `varies` pattern or tool effect before any request is paid for."""
    for pattern in {*gate.varies, *(p for d in dialogs for message in d.messages for p in message.varies)}:
        check_pattern(pattern)
    for option in gate.tool_effect:
        read_effect(option)


def replay_player(client: Client, playback: Playback, gate: Gate) -> Player:
    def answer_calls(dialog: Dialog, turn: Turn, conversation_id: str) -> AnswerCall:
        mocks = playback.mocks(conversation_id) if playback.mocks else None
        tools: RecordedTools | None = None

        async def answer(call: ToolCall) -> Message | None:
            nonlocal tools  # most turns have no call
            tools = tools or RecordedTools(dialog, turn, Toolbox.of(dialog, turn, playback, gate), mocks)
            return await tools.answer(call)

        return answer

    return Player(client, playback, answer_calls)


def _sharing_text(reply: Reply, turn: Turn) -> Reply:
    """Most answers are unchanged, and a second copy of each would double a large run's memory."""
    if not reply.messages or reply.messages[-1].content != (recorded := turn.answer):
        return reply
    return changed(reply, messages=(*reply.messages[:-1], changed(reply.messages[-1], content=recorded)))


@dataclass(frozen=True, slots=True)
class Replayer:
    """The steps of a replay. Only those that `run` takes between the others need all the dialogs."""

    client: Client
    playback: Playback
    gate: Options
    #: Counts what is spent beyond the first answers.
    meter: Meter
    judge: Client | None = None
    book: "Rulebook | None" = None
    journal: Journal | None = None

    @property
    def assessor(self) -> Assessor:
        return Assessor(self.gate, self.playback, self.judge and self.meter.around("judge", self.judge))

    async def run(
        self, dialogs: Sequence[Dialog], baseline: Report | None, on_turn: Advance = unwatched
    ) -> Outcome:
        check_patterns(dialogs, self.gate)
        played = await self.ask_first(dialogs, on_turn)
        turns = [(each.dialog, turn, result) for each in played for turn, result in each.turns()]
        raise_widespread(((dialog.id, result) for dialog, _, result in turns), self.gate.meaning_threshold)
        await self.confirm(played, baseline)
        await mark_noise(turns, self.assessor)
        return await self.finish(played)

    async def ask_first(self, dialogs: Sequence[Dialog], on_turn: Advance = unwatched) -> list[Played]:
        played = {dialog.id: Played(dialog, {}, {}) for dialog in dialogs}
        replies = {name: each.replies for name, each in played.items()}

        def on_result(case: Case, result: TurnResult) -> None:
            played[case.dialog.id].results[case.turn.number] = result
            on_turn()

        def on_reply(dialog: Dialog, turn: Turn, reply: Reply) -> None:
            reply = replies[dialog.id][turn.number] = _sharing_text(reply, turn)
            scorer.add(Case(dialog, turn, reply))

        scorer = Scorer(self.assessor, on_result)
        player = replay_player(self.client, self.playback, self.gate)
        wanted = ((dialog, turns) for dialog in dialogs if (turns := compared_turns(dialog, self.playback)))
        await scorer.score_during(ask_all(player, wanted, replies, on_reply, self.journal))
        return list(played.values())

    async def confirm(self, played: Sequence[Played], baseline: Report | None) -> None:
        """Ask the flagged turns again, and settle their results. The run's doubts must be pooled first."""
        flagged = {
            (each.dialog.id, number): result
            for each in played
            for number, result in each.results.items()
            if result["verdict"] == "degraded"
        }
        again: dict[_Key, list[TurnResult]] = {key: [] for key in flagged}
        replies = {each.dialog.id: each.replies for each in played}
        before = baseline_turns(baseline) if baseline else None

        def in_doubt(dialog: Dialog, turn: Turn) -> bool:
            key = dialog.id, turn.number
            if key not in flagged:
                return False
            mark_unsteady([flagged[key], *again[key]])
            sound_before = before is not None and was_sound(before, dialog.id, flagged[key])
            return wants_another(flagged[key], again[key], self.gate.confirm, sound_before)

        def on_result(case: Case, result: TurnResult) -> None:
            again[case.dialog.id, case.turn.number].append(result)

        def on_reply(dialog: Dialog, turn: Turn, reply: Reply) -> None:
            key = dialog.id, turn.number
            if sample := as_sample(reply):
                add_further_answer(flagged[key], sample)
            if (reply.messages, reply.error) == (replies[dialog.id][turn.number].messages, None):
                again[key].append(flagged[key].copy())
            else:
                scorer.add(Case(dialog, turn, reply))

        count = partial(self.meter.add, "confirming", described(self.client.connection))
        player = replace(replay_player(self.client, self.playback, self.gate), on_usage=count)
        asking: list[tuple[Dialog, Sequence[Turn]]] = [(each.dialog, each.dialog.turns) for each in played]
        attempt = 1
        while asking := [(d, left) for d, turns in asking if (left := [t for t in turns if in_doubt(d, t)])]:
            attempt += 1
            scorer = Scorer(self.assessor, on_result)
            await scorer.score_during(ask_all(player, asking, replies, on_reply, self.journal, attempt))
        for key, result in flagged.items():
            settle(result, again[key], self.gate.confirm, self.gate.meaning_threshold)

    async def finish(self, played: Sequence[Played]) -> Outcome:
        """Check the rules. They see the further answers too, so this comes after `confirm`."""
        results = [each.result() for each in played if each.results]
        dialogs = (answered(each.dialog, each.replies, self.playback) for each in played)
        if not self.book:
            return Outcome(results, dialogs)
        reference, new = [each.dialog for each in played], list(dialogs)
        live = self.client.keeps_history or self.playback.history == "live"
        await self.book.check_dialogs(results, reference, new, self.gate.concurrency, live=live)
        return Outcome(results, iter(new))
