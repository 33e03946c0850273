"""The replay itself. The CLI, pytest, the Python API and the server all call `run_replay`."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from turnproof.agents import Client
from turnproof.agents.protocol import AnswerCall, Reply
from turnproof.compare.effects import read_effect
from turnproof.compare.varies import check_pattern
from turnproof.dialog import Dialog, Turn
from turnproof.journal import Journal
from turnproof.money.spending import Meter, described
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

_Key = tuple[str, int]


@dataclass(frozen=True, slots=True)
class Outcome:
    results: list[DialogResult]
    #: The dialogs with the new answers, made as they are read.
    dialogs: Iterator[Dialog]
    #: What was spent beyond the first answers.
    meter: Meter


def check_patterns(dialogs: Sequence[Dialog], gate: Gate) -> None:
    """Refuse a broken `varies` pattern or tool effect before any request is paid for."""
    for pattern in {*gate.varies, *(p for d in dialogs for message in d.messages for p in message.varies)}:
        check_pattern(pattern)
    for option in gate.tool_effect:
        read_effect(option)


def replay_player(client: Client, playback: Playback, gate: Gate) -> Player:
    def answer_calls(dialog: Dialog, turn: Turn, conversation_id: str) -> AnswerCall:
        mocks = playback.mocks(conversation_id) if playback.mocks else None
        return RecordedTools(dialog, turn, Toolbox.of(dialog, turn, playback, gate), mocks).answer

    return Player(client, playback, answer_calls)


def _sharing_text(reply: Reply, turn: Turn) -> Reply:
    """Most answers are unchanged, and a second copy of each would double a large run's memory."""
    if not reply.messages or reply.messages[-1].content != (recorded := turn.answer):
        return reply
    return replace(reply, messages=(*reply.messages[:-1], replace(reply.messages[-1], content=recorded)))


async def run_replay(
    dialogs: Sequence[Dialog],
    client: Client,
    playback: Playback,
    gate: Gate,
    *,
    baseline: Report | None = None,
    judge: Client | None = None,
    journal: Journal | None = None,
    meter: Meter | None = None,
    on_turn: Callable[[], object] | None = None,
) -> Outcome:
    check_patterns(dialogs, gate)
    meter = meter or Meter()
    player = replay_player(client, playback, gate)
    confirming = replace(player, on_usage=partial(meter.add, "confirming", described(client.connection)))
    assessor = Assessor(gate, playback, judge and meter.around("judge", judge))
    wanted = [(dialog, turns) for dialog in dialogs if (turns := compared_turns(dialog, playback))]
    replies: dict[str, dict[int, Reply]] = defaultdict(dict)
    results: dict[_Key, TurnResult] = {}
    # The results of the further answers of each flagged turn.
    again: dict[_Key, list[TurnResult]] = {}

    def on_result(case: Case, result: TurnResult) -> None:
        key = case.dialog.id, case.turn.number
        if key in results:
            again[key].append(result)
            return
        results[key] = result
        if on_turn:
            on_turn()

    async def ask_and_score(turns: list[tuple[Dialog, list[Turn]]], attempt: int) -> None:
        scorer = Scorer(assessor, on_result)

        def on_reply(dialog: Dialog, turn: Turn, reply: Reply) -> None:
            reply = _sharing_text(reply, turn)
            first = replies[dialog.id].setdefault(turn.number, reply)
            if attempt > 1 and (sample := as_sample(reply)):
                add_further_answer(results[dialog.id, turn.number], sample)
            if attempt > 1 and (reply.messages, reply.error) == (first.messages, None):
                again[dialog.id, turn.number].append(results[dialog.id, turn.number].copy())
            else:
                scorer.add(Case(dialog, turn, reply))

        asker = player if attempt == 1 else confirming
        await scorer.score_during(ask_all(asker, turns, replies, on_reply, journal, attempt))

    before = baseline_turns(baseline) if baseline else None

    def in_doubt(dialog: Dialog, turn: Turn) -> bool:
        key = dialog.id, turn.number
        if key not in again:
            return False
        mark_unsteady([results[key], *again[key]])
        sound_before = before is not None and was_sound(before, dialog.id, results[key])
        return wants_another(results[key], again[key], gate.confirm, sound_before)

    asking, attempt = wanted, 1
    await ask_and_score(asking, attempt)
    raise_widespread(
        ((d.id, results[d.id, t.number]) for d, turns in wanted for t in turns), gate.meaning_threshold
    )
    again |= {key: [] for key, result in results.items() if result["verdict"] == "degraded"}
    while asking := [(d, left) for d, turns in asking if (left := [t for t in turns if in_doubt(d, t)])]:
        attempt += 1
        await ask_and_score(asking, attempt)
    for key, further in again.items():
        settle(results[key], further, gate.confirm, gate.meaning_threshold)
    await mark_noise(
        [(d, turn, results[d.id, turn.number]) for d, turns in wanted for turn in turns], assessor
    )
    return Outcome(
        [dialog_result(d, [results[d.id, turn.number] for turn in turns]) for d, turns in wanted],
        (answered(dialog, replies[dialog.id], playback) for dialog in dialogs),
        meter,
    )
