"""Comparing two logs by dialog and turn, with no agent."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from turnproof.agents.protocol import Reply
from turnproof.dialog import Dialog, Sample
from turnproof.errors import InputError
from turnproof.messages import msg
from turnproof.options.common import Advance, unwatched
from turnproof.replay.answers import logged_reply
from turnproof.replay.confirm import CERTAIN_ANSWERS, settle
from turnproof.replay.new_findings import mark_unsteady
from turnproof.replay.noise import mark_noise
from turnproof.replay.results import TurnResult
from turnproof.replay.scorer import assess
from turnproof.replay.settings import Playback
from turnproof.replay.tool_results import add_further_answer
from turnproof.replay.verdicts import Assessor, Case, compared_turns
from turnproof.replay.widespread import raise_widespread

_UNANSWERED = Reply(error=msg("the test log has no answer for this turn"))


def match_logs(
    reference: Sequence[Dialog], test: Sequence[Dialog], playback: Playback
) -> tuple[list[Case], list[str]]:
    """Each reference turn with its answer in `test`, and notes on what does not match."""
    answers = {(dialog.id, turn.number): turn for dialog in test for turn in dialog.turns if turn.scored}
    cases, other_questions, found = [], [], 0
    for dialog in reference:
        for turn in compared_turns(dialog, playback):
            answer = answers.get((dialog.id, turn.number))
            cases.append(Case(dialog, turn, logged_reply(answer.reply) if answer else _UNANSWERED))
            found += answer is not None
            if answer and answer.user.split() != turn.user.split():
                other_questions.append((dialog.id, turn.number))
    if not found:
        raise InputError(
            "Nothing to compare: the logs share no answered turn with the same dialog_id and turn."
        )
    known = {(dialog.id, turn.number) for dialog in reference for turn in dialog.turns}
    mismatches = {
        msg("Turns with no reference, which were not compared"): [key for key in answers if key not in known],
        msg("Turns where the two logs have different user messages"): other_questions,
    }
    notes = [
        msg(
            "{what}: {count}, the first being turn {turn} of {dialog}.",
            what,
            len(keys),
            keys[0][1],
            keys[0][0],
        )
        for what, keys in mismatches.items()
        if keys
    ]
    return cases, notes


async def compare_cases(
    cases: Sequence[Case], assessor: Assessor, on_turn: Advance = unwatched
) -> list[TurnResult]:
    """The test log's own samples stand for asking a flagged turn again."""
    results = await assess(cases, assessor, on_turn)
    threshold = assessor.gate.meaning_threshold
    raise_widespread(zip((case.dialog.id for case in cases), results, strict=True), threshold)
    flagged = [
        (result, [replace(case, reply=logged_reply(sample)) for sample in _samples(case)])
        for case, result in zip(cases, results, strict=True)
        if result["verdict"] == "degraded"
    ]
    again = iter(await assess([case for _, further in flagged for case in further], assessor))
    for result, further in flagged:
        for case in further:
            add_further_answer(result, case.reply.messages)
        others = list(islice(again, len(further)))
        mark_unsteady([result, *others])
        settle(result, others, len(further), threshold)
    await mark_noise([(c.dialog, c.turn, result) for c, result in zip(cases, results, strict=True)], assessor)
    return results


def _samples(case: Case) -> list[Sample]:
    return [sample for message in case.reply.messages for sample in message.samples][: CERTAIN_ANSWERS - 1]
