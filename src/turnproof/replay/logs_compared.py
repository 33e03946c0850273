"""Comparing two logs by dialog and turn, with no agent."""

from collections.abc import Callable, Sequence

from turnproof.agents.protocol import Reply
from turnproof.dialog import Dialog, Turn
from turnproof.errors import InputError
from turnproof.replay.answers import logged_reply
from turnproof.replay.results import TurnResult
from turnproof.replay.scorer import Scorer
from turnproof.replay.settings import Playback
from turnproof.replay.verdicts import Assessor, Case, compared_turns


def match_logs(
    reference: Sequence[Dialog], test: Sequence[Dialog], playback: Playback
) -> tuple[list[Case], list[str]]:
    """Each reference turn with its answer in `test`, and notes on what does not match."""
    answers = {(dialog.id, turn.number): turn for dialog in test for turn in dialog.turns if turn.scored}
    cases, other_questions, found = [], [], 0
    for dialog in reference:
        for turn in compared_turns(dialog, playback):
            answer = answers.get((dialog.id, turn.number))
            cases.append(Case(dialog, turn, _reply(answer)))
            found += answer is not None
            if answer and answer.user.split() != turn.user.split():
                other_questions.append((dialog.id, turn.number))
    if not found:
        raise InputError(
            "Nothing to compare: the logs share no answered turn with the same dialog_id and turn."
        )
    known = {(dialog.id, turn.number) for dialog in reference for turn in dialog.turns}
    mismatches = {
        "Turns with no reference, which were not compared": [key for key in answers if key not in known],
        "Turns where the two logs have different user messages": other_questions,
    }
    notes = [
        f"{what}: {len(keys)}, the first being turn {keys[0][1]} of {keys[0][0]}."
        for what, keys in mismatches.items()
        if keys
    ]
    return cases, notes


def _reply(answer: Turn | None) -> Reply:
    return logged_reply(answer.reply) if answer else Reply(error="the test log has no answer for this turn")


async def assess(
    cases: Sequence[Case], assessor: Assessor, on_turn: Callable[[], object] | None = None
) -> list[TurnResult]:
    """The result of each case, in order."""
    results: dict[int, TurnResult] = {}

    def on_result(case: Case, result: TurnResult) -> None:
        results[id(case)] = result
        if on_turn:
            on_turn()

    scorer = Scorer(assessor, on_result)

    async def add_all() -> None:
        for case in cases:
            scorer.add(case)

    await scorer.score_during(add_all())
    return [results[id(case)] for case in cases]
