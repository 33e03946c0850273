"""What a dialog takes in a replay and in sampling: for a budget, and for an estimate."""

from collections.abc import Iterable, Iterator

from turnproof.api.target import Target, judge_connection
from turnproof.dialog import Dialog
from turnproof.money.forecast import Need, size_of
from turnproof.replay.confirm import CERTAIN_ANSWERS
from turnproof.replay.forecast import answer_need, judge_need, rubric_needs
from turnproof.replay.sampling import answers_missing
from turnproof.replay.verdicts import compared_turns


def replay_needs(target: Target, dialog: Dialog, *, at_most: bool = False) -> Iterator[Need]:
    """If no turn is flagged; or with `at_most` if every one is, and the judge is asked about each answer."""
    options, suite = target.options, target.rules.suite
    answers = max(1 + options.confirm, CERTAIN_ANSWERS if options.baseline else 0) if at_most else 1
    judge = judge_connection(options) if at_most else None
    for turn in compared_turns(dialog, target.playback):
        yield answer_need(target.connection, dialog, turn, target.playback).times(answers)
        if judge:
            yield judge_need(judge, turn).times(answers)
        if suite:
            said = dialog.messages[: turn.start + len(turn.prompt) + len(turn.reply)]
            transcript = size_of(message for message in said if message.role != "system")
            # Where a rule is broken, the reference's answer is checked too.
            yield from (n.times(answers + at_most) for n in rubric_needs(suite, transcript, at_most=at_most))


def log_needs(target: Target, dialogs: Iterable[Dialog], *, at_most: bool = False) -> Iterator[Need]:
    return (need for dialog in dialogs for need in replay_needs(target, dialog, at_most=at_most))


def sampling_needs(target: Target, samples: int, dialog: Dialog) -> Iterator[Need]:
    for turn in compared_turns(dialog, target.playback):
        missing = answers_missing(turn, samples, target.playback)
        yield answer_need(target.connection, dialog, turn, target.playback).times(missing)
