"""Whole runs: a log in, a report out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from turnproof.api.baselines import without_unfit_baseline
from turnproof.api.folder import LOG_FILE, clear_reports, journal_in, keep_labels
from turnproof.api.inputs import Dialogs, Input, read_input
from turnproof.api.options import keywords
from turnproof.api.publishing import publishing, release_of
from turnproof.api.rules import RunRules
from turnproof.api.selecting import selected_part
from turnproof.api.staging import Requests, Staged, perform
from turnproof.api.target import Target, choose_ruled_target, connect_judge, judge_connection
from turnproof.blocking import run_blocking
from turnproof.dialog import Dialog
from turnproof.errors import InputError
from turnproof.files import refuse_to_overwrite
from turnproof.journal import Journal
from turnproof.logs import write_dialogs
from turnproof.messages import msg
from turnproof.messages.terms import dropped_note, term
from turnproof.money.prices import Prices, read_prices
from turnproof.money.rises import require_baseline
from turnproof.money.spending import Meter
from turnproof.options.common import Advance, unwatched
from turnproof.options.replay import CompareOptions, Options, ReplayOptions
from turnproof.replay.asking import dialogs_of_answers
from turnproof.replay.baseline import usable_baseline
from turnproof.replay.freed import check_varies, varies_notes
from turnproof.replay.logs_compared import compare_cases, match_logs
from turnproof.replay.reading import read_report, report_file
from turnproof.replay.results import DialogResult, Report
from turnproof.replay.run import Outcome, Replayer, check_patterns
from turnproof.replay.sampling import sampling_advice, unsampled_turns
from turnproof.replay.settings import Playback
from turnproof.replay.spending import add_spending
from turnproof.replay.summary import build_report, dialog_result
from turnproof.replay.toolbox import tool_notes
from turnproof.replay.verdicts import Assessor, compared_turns
from turnproof.report.replay import FILES, write_reports

if TYPE_CHECKING:
    from turnproof.money.budget import Budget

ANSWERS_FILE = "test_dialogs.jsonl"


C = TypeVar("C", bound=CompareOptions)


@dataclass(frozen=True)
class Run:
    """What comes before and after the answers, wherever they come from: the checks, and the report."""

    options: Options
    reference: Input
    baseline: Report | None
    turns: int
    notes: list[str]
    playback: Playback
    prices: Prices
    rules: RunRules = field(default_factory=RunRules, kw_only=True)

    @classmethod
    def checked(
        cls, options: Options, reference: Input, playback: Playback, baseline: Report | None
    ) -> "Run":
        turns, notes = _count_turns(reference, playback)
        baseline = check_gate(options, reference.dialogs, baseline)
        return cls(options, reference, baseline, turns, notes, playback, read_prices(options.prices))

    def report(self, results: list[DialogResult], used: dict[str, Any], meter: Meter) -> Report:
        options = self.options
        notes = [*self.notes, *dropped_note(term("agent"), used.get("dropped_parameters", ()))]
        named = {"reference": self.reference.path, "baseline": options.baseline}
        sources = {name: str(v) for name, v in (named | {"judge_model": options.judge_model}).items() if v}
        report = build_report(results, options, sources | used, notes, self.baseline)
        report["notes"] += varies_notes(self.reference.dialogs, results, options)
        report["notes"] += tool_notes(results, self.playback, options)
        report["notes"] += sampling_advice(unsampled_turns(self.reference.dialogs, results))
        add_spending(report, meter, self.prices, options, self.baseline)
        return self.rules.gate(report)


def prepare_replay(gt: Dialogs, options: ReplayOptions) -> tuple[Target, Run]:
    whole = read_input(gt, options)
    reference = selected_part(whole, options)
    options = _with_fit_baseline(options, reference)
    target = choose_ruled_target(options, reference.dialogs, whole.dialogs)
    run = Run.checked(options, reference, target.playback, _read_baseline(options))
    return target, replace(run, rules=target.rules)


@keywords(ReplayOptions)
@publishing
def replay_log(gt: Dialogs, options: ReplayOptions) -> Report:
    """Play a log to the agent and compare the answers. With `out`, write the reports there too."""
    return perform(replaying(gt, options), options)


def replaying(gt: Dialogs, options: ReplayOptions) -> Staged[Report]:
    target, run = prepare_replay(gt, options)
    reference, budget = run.reference, None
    if options.token_budget or options.budget:
        from turnproof.api.needs import log_needs
        from turnproof.money.budget import Budget

        budget = Budget.chosen(options, run.prices, log_needs(target, reference.dialogs, at_most=True))
    names = (*FILES, ANSWERS_FILE, LOG_FILE)
    folder = _folder(options, names, reference)
    identity = [reference.digest(), *target.identity(), *options.only, *options.tag] if folder else []
    with journal_in(folder, identity, options.resume, in_memory=bool(budget)) as journal:
        if kept := journal and len(dialogs_of_answers(journal)):
            run.notes.append(msg("Answers kept from the interrupted run: {count:,}.", kept))
        elif options.resume:
            run.notes.append(msg("There was no interrupted run to resume, so every turn was asked."))

        def started() -> None:
            run.notes.extend(clear_reports(folder, names) if folder else [])

        send = partial(replay_with, target, reference.dialogs, run.baseline, journal, started, budget=budget)
        outcome, used, meter = yield Requests(run.turns, msg("Replaying"), send)
        report = run.report(outcome.results, used | release_of(options), meter)
        if budget:
            budget.add_to(report, resumable=bool(folder and (kept or budget.spent)))
        if folder and journal:
            write_dialogs(folder / ANSWERS_FILE, outcome.dialogs)
            report["notes"] += keep_labels(folder)  # a spreadsheet may have saved it again meanwhile
            write_reports(report, folder)
            if _is_complete(report) and not (budget and budget.ran_out):
                journal.finish()
    return report


def _is_complete(report: Report) -> bool:
    """Whether asking again would add nothing. It cannot mend a turn that has no reference."""
    errors = [turn for dialog in report["dialogs"] for turn in dialog["turns"] if turn["verdict"] == "error"]
    return all("no_reference" in turn for turn in errors) if errors else report["conclusion"] != "incomplete"


async def replay_with(
    target: Target,
    dialogs: Sequence[Dialog],
    baseline: Report | None = None,
    journal: Journal | None = None,
    on_start: Callable[[], None] | None = None,
    on_turn: Advance = unwatched,
    budget: "Budget | None" = None,
) -> tuple[Outcome, dict[str, Any], Meter]:
    """The outcome, the agent's configuration as its server accepted it, and what was spent."""
    to_agent, to_judge = target.connect(), connect_judge(target.options)
    rationing, meter = None, Meter()
    if budget and journal:
        from turnproof.api.needs import replay_needs
        from turnproof.replay.budgeted import RationedMeter, Rationing

        rationing = Rationing(budget, journal, partial(replay_needs, target))
        meter = RationedMeter(rationing)
    async with to_agent as client, to_judge as judge, target.rules.connect(meter) as book:
        agent = budget.around(client) if budget else client
        replayer = Replayer(agent, target.playback, target.options, meter, judge, book, journal)
        replay = partial(replayer.run, baseline=baseline, on_turn=on_turn)
        if on_start:
            on_start()
        outcome = await (rationing.replay(dialogs, replay) if rationing else replay(dialogs))
        return outcome, target.configuration(client), meter


@keywords(CompareOptions)
@publishing
def compare_logs(gt: Dialogs, test: Dialogs, options: CompareOptions) -> Report:
    """Compare two logs by dialog and turn. With `out`, write the reports there too."""
    options = replace(options, confirm=0)
    whole, answers = read_input(gt, options), read_input(test, options)
    reference = selected_part(whole, options)
    options = _with_fit_baseline(options, reference)
    left_out = {dialog.id for dialog in whole.dialogs} - {dialog.id for dialog in reference.dialogs}
    playback = Playback(tools_visible=options.tools != "hidden")
    run = Run.checked(options, reference, playback, _read_baseline(options))
    cases, mismatches = match_logs(
        reference.dialogs, [d for d in answers.dialogs if d.id not in left_out], playback
    )
    run = replace(run, rules=RunRules.chosen(options, answers.dialogs, playback))
    folder = _folder(options, FILES, reference, answers)
    run.notes.extend(msg("{name}: {note}", answers.name, note) for note in answers.notes)
    run.notes.extend([*mismatches, *(clear_reports(folder, FILES) if folder else [])])
    meter = Meter()

    async def compare(on_turn: Advance) -> list[DialogResult]:
        async with connect_judge(options) as judge, run.rules.connect(meter) as book:
            assessor = Assessor(options, playback, judge and meter.around("judge", judge))
            turns = await compare_cases(cases, assessor, on_turn)
            results = [
                dialog_result(dialog, [result for _, result in group])
                for dialog, group in groupby(zip(cases, turns, strict=True), lambda pair: pair[0].dialog)
            ]
            if book:
                await book.check_dialogs(
                    results, reference.dialogs, answers.dialogs, options.concurrency, live=True
                )
            return results

    with options.progress(run.turns, msg("Comparing")) as advance:
        results = run_blocking(compare(advance))
    used = {"temperature": None, "model": None, "tools": options.tools or "visible", **release_of(options)}
    report = run.report(results, {"test": str(answers.path), **used} if answers.path else used, meter)
    if folder:
        report["notes"] += keep_labels(folder)
        write_reports(report, folder)
    return report


def _count_turns(reference: Input, playback: Playback) -> tuple[int, list[str]]:
    """How many turns will be compared, and notes on the rest."""
    total = sum(len(compared_turns(dialog, playback)) for dialog in reference.dialogs)
    if not total:
        raise InputError(
            "Nothing to test: no user message in {name} has an answer to compare with. "
            "`turnproof record` makes a reference from user messages.",
            reference.name,
        )
    turns = [turn for dialog in reference.dialogs for turn in dialog.turns]
    left_out = {
        msg("User messages with no answer in the reference"): sum(not turn.reply for turn in turns),
        msg("Turns kept as history only"): sum(bool(turn.reply) and not turn.scored for turn in turns),
        msg("Turns with only hidden tool calls"): sum(turn.scored for turn in turns) - total,
        msg("Dialogs with no user message"): sum(not dialog.turns for dialog in reference.dialogs),
    }
    return total, [
        *reference.notes,
        *(msg("{what}, not compared: {number:,}.", what, n) for what, n in left_out.items() if n),
    ]


def check_gate(options: Options, dialogs: Sequence[Dialog], baseline: Report | None) -> Report | None:
    """Refuse what would only fail after the requests were paid for. Returns what holds of the baseline."""
    check_patterns(dialogs, options)
    check_varies(dialogs, options)
    judge_connection(options)
    require_baseline(options, baseline)
    if baseline and options.max_degraded:
        raise InputError("--max-degraded has no effect with --baseline, which decides by a paired test.")
    return baseline and usable_baseline(baseline, dialogs, options)


def _with_fit_baseline(options: C, reference: Input) -> C:
    fit, notes = without_unfit_baseline(
        options, lambda path: usable_baseline(read_report(path), reference.dialogs, options)
    )
    reference.notes.extend(notes)
    return fit


def _read_baseline(options: Options) -> Report | None:
    return None if options.baseline is None else read_report(Path(options.baseline))


def _folder(options: CompareOptions, names: tuple[str, ...], *logs: Input) -> Path | None:
    if not options.out:
        return None
    inputs = [*map(report_file, options.files()), *(path for log in logs for path in log.paths())]
    refuse_to_overwrite(inputs, [Path(options.out, name) for name in names])
    return Path(options.out)
