"""Whole runs: a log in, a report out."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from turnproof.api.folder import LOG_FILE, clear_reports, logging_to
from turnproof.api.inputs import Dialogs, Input, Progress, no_progress, read_input
from turnproof.api.options import Options
from turnproof.api.session import session_options
from turnproof.api.target import Target, choose_target, connect_judge
from turnproof.blocking import run_blocking
from turnproof.errors import InputError
from turnproof.files import refuse_to_overwrite
from turnproof.journal import FILE_NAME, Journal, open_journal
from turnproof.logs import write_dialogs
from turnproof.replay.baseline import usable_baseline
from turnproof.replay.logs_compared import assess, match_logs
from turnproof.replay.reading import read_report, report_file
from turnproof.replay.results import Report, TurnResult
from turnproof.replay.run import Outcome, check_patterns, run_replay
from turnproof.replay.sampling import sampling_advice, unsampled_turns
from turnproof.replay.settings import Playback
from turnproof.replay.summary import build_report, dialog_result
from turnproof.replay.verdicts import Assessor, compared_turns
from turnproof.report.replay import FILES, write_reports

ANSWERS_FILE = "test_dialogs.jsonl"


def replay_log(
    gt: Dialogs,
    agent_endpoint: str | Callable[..., Any] | None = None,
    *,
    out: str | Path | None = None,
    resume: bool = False,
    progress: Progress = no_progress,
    **options: Any,
) -> Report:
    """Play a log to the agent and compare the answers. With `out`, write the reports there too."""
    chosen = with_session(agent_endpoint, options)
    reference = read_input(gt, chosen)
    target = choose_target(chosen, reference.dialogs)
    total, notes = _count_turns(reference, target.playback)
    baseline = _check_gate(chosen, reference)
    folder, names = Path(out) if out else None, (*FILES, ANSWERS_FILE, LOG_FILE)
    _protect(folder, names, chosen, reference)
    with _journal(folder, [reference.digest(), *target.identity()] if folder else [], resume) as journal:
        if journal and journal.earlier:
            notes.append(f"Answers kept from the interrupted run: {len(journal.earlier):,}.")
        elif resume:
            notes.append("There was no interrupted run to resume, so every turn was asked.")

        def started() -> None:
            notes.extend(clear_reports(folder, names) if folder else [])

        with progress(total, "Replaying") as advance, logging_to(folder):
            outcome, used = run_blocking(replay_with(target, reference, baseline, journal, started, advance))
        if dropped := used["dropped_parameters"]:
            notes.append(f"The agent does not take {' and '.join(dropped)}, so the run went on without.")
        configuration = {**_sources(chosen, reference), **used}
        report = build_report(outcome.results, chosen.gate_settings(), configuration, notes, baseline)
        report["notes"] += sampling_advice(unsampled_turns(reference.dialogs, outcome.results))
        if folder and journal:
            write_dialogs(folder / ANSWERS_FILE, outcome.dialogs)
            write_reports(report, folder)
            if not report["overall"]["error_turns"] and report["conclusion"] != "incomplete":
                journal.finish()
    return report


async def replay_with(
    target: Target,
    reference: Input,
    baseline: Report | None = None,
    journal: Journal | None = None,
    on_start: Callable[[], None] | None = None,
    on_turn: Callable[[], object] | None = None,
) -> tuple[Outcome, dict[str, Any]]:
    """The outcome, and the agent's configuration as the server accepted it."""
    async with target.connect() as client, connect_judge(target.options) as judge:
        if on_start:
            on_start()
        outcome = await run_replay(
            reference.dialogs,
            client,
            target.playback,
            target.options.gate_settings(),
            baseline=baseline,
            judge=judge,
            journal=journal,
            on_turn=on_turn,
        )
        return outcome, target.configuration(client)


def compare_logs(
    gt: Dialogs,
    test: Dialogs,
    *,
    out: str | Path | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Report:
    """Compare two logs by dialog and turn. With `out`, write the reports there too."""
    chosen = with_session(None, options)
    reference, answers = read_input(gt, chosen), read_input(test, chosen)
    playback = Playback(tools_visible=chosen.tools != "hidden")
    gate = replace(chosen.gate_settings(), confirm=0)
    total, notes = _count_turns(reference, playback)
    cases, mismatches = match_logs(reference.dialogs, answers.dialogs, playback)
    baseline = _check_gate(chosen, reference)
    folder = Path(out) if out else None
    _protect(folder, FILES, chosen, reference, answers)
    notes += [f"{answers.name}: {note}" for note in answers.notes]
    notes += [*mismatches, *(clear_reports(folder, FILES) if folder else [])]

    async def compare(on_turn: Callable[[], object] | None) -> list[TurnResult]:
        async with connect_judge(chosen) as judge:
            return await assess(cases, Assessor(gate, playback, judge), on_turn)

    with progress(total, "Comparing") as advance:
        assessed = zip(cases, run_blocking(compare(advance)), strict=True)
    results = [
        dialog_result(dialog_id, [result for _, result in group])
        for dialog_id, group in groupby(assessed, lambda pair: pair[0].dialog.id)
    ]
    configuration = {
        **_sources(chosen, reference),
        **({"test": str(answers.path)} if answers.path else {}),
        "temperature": None,
        "model": None,
        "tools": chosen.tools or "visible",
    }
    report = build_report(results, gate, configuration, notes, baseline)
    report["notes"] += sampling_advice(unsampled_turns(reference.dialogs, results))
    if folder:
        write_reports(report, folder)
    return report


def with_session(agent_endpoint: Any, options: dict[str, Any]) -> Options:
    given = {"agent_endpoint": agent_endpoint, **options}
    given = {name: value for name, value in given.items() if value is not None}
    inherited = dict(session_options)
    if others := inherited.keys() - Options.model_fields.keys():
        from turnproof.api.simulation_options import SimulationOptions

        # One pytest session may run simulations too. A name that neither kind knows is still refused.
        for name in others & SimulationOptions.model_fields.keys():
            del inherited[name]
    if agent_endpoint not in (None, inherited.get("agent_endpoint")) or options.get("agent"):
        # The session's key was named for the session's agent.
        for name in ("agent_endpoint", "api_key_env", "header"):
            inherited.pop(name, None)
    return Options.of(inherited | given)


def _count_turns(reference: Input, playback: Playback) -> tuple[int, list[str]]:
    """How many turns will be compared, and notes on the rest."""
    total = sum(len(compared_turns(dialog, playback)) for dialog in reference.dialogs)
    if not total:
        raise InputError(
            f"Nothing to test: no user message in {reference.name} has an answer to compare with. "
            "`turnproof record` makes a reference from user messages."
        )
    turns = [turn for dialog in reference.dialogs for turn in dialog.turns]
    left_out = {
        "User messages with no answer in the reference": sum(not turn.reply for turn in turns),
        "Turns kept as history only": sum(bool(turn.reply) and not turn.scored for turn in turns),
        "Turns with only hidden tool calls": sum(turn.scored for turn in turns) - total,
        "Dialogs with no user message": sum(not dialog.turns for dialog in reference.dialogs),
    }
    return total, [*reference.notes, *(f"{what}, not compared: {n:,}." for what, n in left_out.items() if n)]


def _check_gate(options: Options, reference: Input) -> Report | None:
    """Refuse what would only fail after the requests were paid for. Returns the baseline."""
    gate = options.gate_settings()
    check_patterns(reference.dialogs, gate)
    if options.baseline is None:
        return None
    if gate.max_degraded:
        raise InputError("--max-degraded has no effect with --baseline, which decides by a paired test.")
    return usable_baseline(read_report(options.baseline), reference.dialogs, gate)


def _protect(folder: Path | None, names: tuple[str, ...], options: Options, *logs: Input) -> None:
    if folder:
        inputs = [*map(report_file, options.files()), *(path for log in logs for path in log.paths())]
        refuse_to_overwrite(inputs, [folder / name for name in names])


def _journal(folder: Path | None, identity: Any, resume: bool) -> AbstractContextManager[Journal | None]:
    if folder is None and resume:
        raise InputError("`resume` needs the `out` folder of the interrupted run.")
    return open_journal(folder / FILE_NAME, identity, resume=resume) if folder else nullcontext()


def _sources(options: Options, reference: Input) -> dict[str, Any]:
    named = {"reference": reference.path, "baseline": options.baseline, "judge_model": options.judge_model}
    return {name: str(value) for name, value in named.items() if value}
