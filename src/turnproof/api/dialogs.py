"""One dialog at a time: the calls that tests are written with."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from turnproof.agents.protocol import Reply
from turnproof.api.difference import describe_dialog
from turnproof.api.inputs import AnyDialog, as_dialog, read_input
from turnproof.api.lookahead import looked_ahead
from turnproof.api.options import keywords, with_session
from turnproof.api.rules import RunRules
from turnproof.api.runs import replay_with
from turnproof.api.session import latest_turns
from turnproof.api.target import Target, choose_ruled_target, choose_target, connect_judge
from turnproof.blocking import run_blocking
from turnproof.dialog import Dialog, Message, Turn
from turnproof.errors import InputError
from turnproof.messages import msg
from turnproof.messages.printable import printable
from turnproof.money.spending import Meter
from turnproof.options.replay import Options
from turnproof.replay.answers import logged_reply
from turnproof.replay.asking import ask_all
from turnproof.replay.record import as_script
from turnproof.replay.results import METRICS, DialogResult, TurnResult
from turnproof.replay.run import check_patterns, replay_player
from turnproof.replay.scorer import assess
from turnproof.replay.settings import Playback
from turnproof.replay.summary import averages, build_report
from turnproof.replay.toolbox import tool_notes
from turnproof.replay.verdicts import Assessor, Case, compared_turns
from turnproof.replay.widespread import drop_faint_notes
from turnproof.wire.reasoning import without_reasoning


class Answer(str):
    """An answer's text. It also knows its turn, tool calls and error, which `compare_turns` uses."""

    dialog: Dialog
    turn: Turn
    reply: Reply
    #: How the agent was asked; None on an answer from a log.
    playback: Playback | None

    @classmethod
    def of(cls, dialog: Dialog, turn: Turn, reply: Reply, playback: Playback | None = None) -> "Answer":
        answer = cls("" if reply.error else reply.text)
        answer.dialog, answer.turn, answer.reply, answer.playback = dialog, turn, reply, playback
        return answer

    @property
    def error(self) -> str | None:
        return self.reply.error

    def __repr__(self) -> str:
        return printable(super().__repr__())  # a failed assertion prints it

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)


@keywords(Options)
def load_dialogs(path: str | Path, options: Options) -> list[Dialog]:
    """The dialogs of a log in any supported format."""
    return list(read_input(path, options).dialogs)


def extract_expected(dialog: AnyDialog) -> list[Answer]:
    """The recorded answer of each turn that is compared."""
    dialog = as_dialog(dialog)
    return [Answer.of(dialog, turn, logged_reply(turn.reply)) for turn in dialog.turns if turn.scored]


@keywords(Options)
def replay_dialog(dialog: AnyDialog, options: Options) -> list[Answer]:
    """The agent's answer to each turn of `extract_expected`. A failed turn is an empty text with `.error`."""
    dialog = _testable(dialog)

    def run(dialogs: Sequence[Dialog]) -> list[list[Answer]]:
        return run_blocking(_ask(dialogs, options))

    return looked_ahead("answers", dialog, run) if _is_sessions(options) else run([dialog])[0]


@keywords(Options)
def assert_no_regression(dialog: AnyDialog, options: Options) -> None:
    """Replay one dialog through the whole gate, asking flagged turns again, and fail with what changed."""
    __tracebackhide__ = True
    dialog = _testable(dialog)
    if options.baseline:
        raise InputError("A baseline compares whole runs. Use `turnproof replay` or `replay_log`.")

    def run(dialogs: Sequence[Dialog]) -> list[tuple[DialogResult, Target]]:
        target = choose_ruled_target(options, dialogs)
        if not all(compared_turns(each, target.playback) for each in dialogs):
            raise InputError("Nothing to test: dialog {id} has no answer to compare with.", dialog.id)
        return [(result, target) for result in run_blocking(replay_with(target, dialogs))[0].results]

    result, target = looked_ahead("result", dialog, run) if _is_sessions(options) else run([dialog])[0]
    report = target.rules.gate(
        build_report([result], options, {}, tool_notes([result], target.playback, options))
    )
    if report["conclusion"] in ("regression", "incomplete"):
        raise AssertionError(describe_dialog(report))


@keywords(Options)
def compare_turns(
    expected: str | Sequence[str], actual: str | Sequence[str], options: Options
) -> dict[str, Any]:
    """Metrics and the verdict for two texts, or their statistics for two lists of answers."""
    if isinstance(expected, str) and isinstance(actual, str):
        return _public(_assess([expected], [actual], options)[0])
    if isinstance(expected, str) or isinstance(actual, str):
        raise InputError("Give compare_turns two texts or two lists, not one of each.")
    if not expected:
        raise InputError("Nothing to compare: the list of expected answers is empty.")
    if len(expected) != len(actual):
        raise InputError(
            "There are {expected} expected answers and {actual} actual ones.", len(expected), len(actual)
        )
    results = _assess(expected, actual, options)
    failed = any(result["verdict"] == "error" for result in results)
    return {
        **{name: math.nan if failed or value is None else value for name, value in averages(results).items()},
        "degraded_turns": sum(result["verdict"] in ("degraded", "error") for result in results),
        "total_turns": len(results),
        "turns": [_public(result) for result in results],
    }


def _testable(dialog: AnyDialog) -> Dialog:
    dialog = as_dialog(dialog)
    if not dialog.turns:
        raise InputError("Nothing to replay: dialog {id} has no user message.", dialog.id)
    return dialog


def _is_sessions(options: Options) -> bool:
    """Whether the call changes nothing of the session's options, so that the next tests will ask the same."""
    return vars(options) == vars(Options.of(with_session({})))


async def _ask(dialogs: Sequence[Dialog], options: Options) -> list[list[Answer]]:
    target = choose_target(options, dialogs)
    check_patterns(dialogs, options)
    # A dialog with no answers at all is a script: each user message follows the agent's own last answer.
    scripts = {d.id: as_script(d) for d in dialogs if not any(turn.reply for turn in d.turns)}
    played = [scripts.get(dialog.id, dialog) for dialog in dialogs]
    wanted = [(dialog, [turn for turn in dialog.turns if turn.scored]) for dialog in played]
    answers: dict[tuple[str, int], Answer] = {}

    def keep(dialog: Dialog, turn: Turn, reply: Reply) -> None:
        answers[dialog.id, turn.number] = Answer.of(dialog, turn, reply, target.playback)

    async with target.connect() as client:
        for is_script in (False, True):
            playback = replace(target.playback, history="live") if is_script else target.playback
            own = [(dialog, turns) for dialog, turns in wanted if (dialog.id in scripts) == is_script]
            await ask_all(replay_player(client, playback, options), own, {}, keep)
    return [[answers[dialog.id, turn.number] for turn in turns] for dialog, turns in wanted]


def _assess(expected: Sequence[str], actual: Sequence[str], options: Options) -> list[TurnResult]:
    playback = next((a.playback for a in actual if isinstance(a, Answer) and a.playback), Playback())
    # Plain texts say nothing about tool calls, so calls are compared only where both sides know theirs.
    know_calls = [
        isinstance(a, Answer) and isinstance(b, Answer) for a, b in zip(expected, actual, strict=True)
    ]
    text_only = Playback(tools_visible=False)
    if options.tools == "hidden" or not any(know_calls):
        playback = text_only
    cases = [_case(number, *both) for number, both in enumerate(zip(expected, actual, strict=True), start=1)]
    rules = RunRules.chosen(options, [case.dialog for case in cases], playback)

    async def compare() -> list[TurnResult]:
        async with connect_judge(options) as judge, rules.connect(Meter()) as book:
            found = {}
            for known, how in ((True, playback), (False, text_only)):
                own = [case for case, knows in zip(cases, know_calls, strict=True) if knows == known]
                found[known] = iter(await assess(own, Assessor(options, how, judge)))
            results = [next(found[knows]) for knows in know_calls]
            for result in results:
                drop_faint_notes(result, options.meaning_threshold)
            if book:
                await book.check_pairs(cases, results, options.concurrency)
            return results

    latest_turns[:] = results = run_blocking(compare())
    return results


def _case(number: int, expected: object, actual: object) -> Case:
    if not isinstance(expected, str) or not isinstance(actual, str):
        raise InputError(
            "Answer {number} is not a text. Use extract_expected and replay_dialog to get texts.", number
        )
    reply = actual.reply if isinstance(actual, Answer) else Reply((_said(actual),))
    if not isinstance(expected, Answer):
        prompt = actual.turn.prompt if isinstance(actual, Answer) else ()
        return Case(Dialog("", ()), Turn(number, 0, prompt, (_said(expected),)), reply)
    if expected.error:
        reply = Reply(reply.messages, error=msg("the expected answer is an error: {error}", expected.error))
    turn = expected.turn
    return Case(expected.dialog, Turn(turn.number, turn.start, turn.prompt, expected.reply.messages), reply)


def _said(text: str) -> Message:
    return Message("assistant", without_reasoning(text))


def _public(result: TurnResult) -> dict[str, Any]:
    """A metric that is missing is NaN, so that no comparison with it can pass."""
    found = cast(dict[str, Any], result)
    metrics = {key: math.nan if found[key] is None else found[key] for key in METRICS.values()}
    return {**found, **metrics, "semantic_similarity": metrics["sem_sim"]}
