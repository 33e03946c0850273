"""Whole runs of a suite: simulating, judging recorded dialogs, and drafting."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from turnproof.agents import connect
from turnproof.api.baselines import without_unfit_baseline
from turnproof.api.folder import LOG_FILE, journal_in
from turnproof.api.inputs import Dialogs, read_input
from turnproof.api.options import keywords
from turnproof.api.publishing import publishing, release_of
from turnproof.api.selecting import selection_note
from turnproof.api.simulation_options import chosen_of, with_models
from turnproof.api.staging import Requests, Staged, perform
from turnproof.api.target import agent_function
from turnproof.blocking import run_blocking
from turnproof.checks.soundness import NO_CALLS_SHOWN, called_in, checks_of, near_misses, require_sound
from turnproof.dialog import Dialog, Message, Tool
from turnproof.errors import InputError
from turnproof.files import refuse_existing, refuse_to_overwrite
from turnproof.logs import write_dialogs
from turnproof.messages import msg
from turnproof.money.budget import Budget
from turnproof.money.forecast import Need
from turnproof.money.prices import Prices, read_prices
from turnproof.money.rises import require_baseline
from turnproof.money.spending import described
from turnproof.options.common import Advance, Log
from turnproof.options.simulations import Drafts, JudgeOptions, RunOptions, SimulateOptions, SimulationOptions
from turnproof.report.simulations import FILES, write_reports
from turnproof.simulate.batch import Batch, Job, hearings_of, repeats_of
from turnproof.simulate.cast import Cast, assemble, require_judgeable, require_runnable
from turnproof.simulate.drafting.goals import goal_warnings
from turnproof.simulate.prompting import load_prompts
from turnproof.simulate.reading import read_results, results_file
from turnproof.simulate.recorded import by_simulation, read_labels
from turnproof.simulate.results import Results
from turnproof.simulate.run import Run
from turnproof.simulate.spending import add_spending
from turnproof.simulate.suite_file import load_suite
from turnproof.simulate.summary import build_results, summarise
from turnproof.simulate.tools.mcp import with_mcp_tools
from turnproof.suite import Simulation, Suite, suite_to_json

if TYPE_CHECKING:
    from turnproof.simulate.drafting.proposals import Draft
    from turnproof.simulate.forecast import Forecaster

AnySuite = str | Path | Suite
Finished = tuple[Results, list[Dialog]]

#: Seconds after which the first requests have left, and hardly any model has replied.
_FIRST_WAIT = 0.1


class DraftOptions(SimulationOptions, Drafts):
    dialogs: Dialogs | None = None


def prepare_simulations(
    suite: AnySuite, options: SimulateOptions
) -> tuple["_Work", dict[str, list[Message]]]:
    """The work, and the conversations that its simulations take over."""
    work, take_over = _Work.start(suite, options), options.take_over
    work.suite = with_mcp_tools(work.suite)
    histories = work.take_over(Path(take_over)) if take_over is not None else {}
    work.choose()
    require_runnable(work.suite)
    return work, histories


@keywords(SimulateOptions)
@publishing
def simulate_suite(suite: AnySuite, options: SimulateOptions) -> Results:
    """Run a suite's simulations and judge them. With `out`, write the reports there too."""
    return perform(simulating(suite, options), options)[0]


def simulating(suite: AnySuite, options: SimulateOptions) -> Staged[Finished]:
    work, histories = prepare_simulations(suite, options)
    if (save_reference := options.save_reference) is not None:
        refuse_to_overwrite(work.inputs, [Path(save_reference)])
        refuse_existing(Path(save_reference), options.force)
        work.after_runs = lambda runs: work.notes.append(_save_passed(runs, work, Path(save_reference)))
    return (yield from work.run(repeats_of(work.suite, histories), repr(histories), msg("Simulating")))


@keywords(JudgeOptions)
@publishing
def judge_dialogs(suite: AnySuite, dialogs: Dialogs, options: JudgeOptions) -> Results:
    """Judge recorded dialogs, each by the simulation that it names."""
    work = _Work.start(suite, options)
    require_judgeable(work.suite, chosen_of(work.suite.simulations, options))
    log = read_input(dialogs, options)
    groups = by_simulation(work.suite, log.dialogs, log.name)
    work.choose()
    judged = [dialog for each in work.suite.simulations for dialog in groups[each.name]]
    if not judged:
        raise InputError("Nothing to judge: {name} has no dialog of these simulations.", log.name)
    require_sound(checks_of(work.suite), _tools(work.suite, judged), judged)
    work.notes += [*log.notes, *_unseen_calls(work.suite, judged)]
    if absent := [each.name for each in work.suite.simulations if not groups[each.name]]:
        work.notes.append(
            msg("No dialog names {names}. With --only, the others alone are judged.", ", ".join(absent))
        )
    counted = [each.model_copy(update={"repeats": len(groups[each.name])}) for each in work.suite.simulations]
    work.suite = work.suite.model_copy(update={"simulations": counted})
    work.inputs += log.paths()
    work.configuration["dialogs"] = log.name
    labels, unread = read_labels(judged)
    work.notes += unread

    def add_labels(runs: Sequence[Run]) -> None:
        for run in runs:
            if run.dialog.id in labels:
                run.result["label"] = labels[run.dialog.id]

    work.after_runs, work.plays = add_labels, False
    return perform(work.run(hearings_of(work.suite, groups), log.digest(), msg("Judging")), options)[0]


@keywords(DraftOptions)
def draft_simulations(suite: AnySuite, options: DraftOptions) -> "Draft":
    """Propose simulations with the simulator's model, or else the arbiter's; or one for each of `dialogs`."""
    from turnproof.simulate.drafting.from_dialog import simulation_from_dialog
    from turnproof.simulate.drafting.proposals import Draft, draft, review

    loaded = with_mcp_tools(_load(suite, options))
    if options.dialogs is not None:
        log = read_input(options.dialogs, Log())
        taken = {simulation.name for simulation in loaded.simulations}
        new = [dialog for dialog in log.dialogs if dialog.id not in taken][: options.count]
        has_arbiter = bool(loaded.arbiter)
        made = [simulation_from_dialog(each, agent=loaded.agent, has_arbiter=has_arbiter) for each in new]
        return run_blocking(review(loaded, Draft(made, log.notes)))

    async def ask() -> Draft:
        connection = loaded.simulator or loaded.arbiter
        async with connect(connection, options) if connection else nullcontext() as model:
            return await draft(loaded, model, options.count)

    return run_blocking(ask())


def _load(suite: AnySuite, options: SimulationOptions) -> Suite:
    return with_models(suite if isinstance(suite, Suite) else load_suite(suite), options)


@dataclass
class _Work:
    """What `simulate` and `judge` share, from the options to the reports."""

    suite: Suite
    options: RunOptions
    inputs: list[Path]
    configuration: dict[str, Any]
    notes: list[str] = field(default_factory=list)
    after_runs: Callable[[Sequence[Run]], None] = lambda runs: None
    #: False when the dialogs exist already, so that no agent is reached.
    plays: bool = True
    #: By the budget.
    stopped_short: bool = False

    @classmethod
    def start(cls, suite: AnySuite, options: RunOptions) -> "_Work":
        options, notes = without_unfit_baseline(options, read_results)
        paths = {} if isinstance(suite, Suite) else {"suite": Path(suite)}
        if options.baseline is not None:
            paths["baseline"] = results_file(Path(options.baseline))
        paths |= {name: Path(path) for name in ("rules", "prices") if (path := getattr(options, name))}
        require_baseline(options, options.baseline)
        configuration = {name: str(path) for name, path in paths.items()} | release_of(options)
        return cls(_load(suite, options), options, list(paths.values()), configuration, notes)

    def choose(self) -> None:
        chosen = chosen_of(self.suite.simulations, self.options)
        self.notes += selection_note(len(chosen), len(self.suite.simulations))
        self.suite = self.suite.model_copy(update={"simulations": chosen})

    def take_over(self, report: Path) -> dict[str, list[Message]]:
        from turnproof.simulate.takeover import takeovers

        if not self.suite.agent:
            raise InputError("The suite has no `agent`. Add one, or pass --agent-endpoint.")
        found = takeovers(report, self.suite.agent)
        self.suite = self.suite.model_copy(update={"simulations": [simulation for simulation, _ in found]})
        self.inputs.append((report if report.is_dir() else report.parent) / "report.html")
        self.configuration["take_over"] = str(report)
        return {simulation.name: history for simulation, history in found}

    @property
    def _cast_suite(self) -> Suite:
        return self.suite if self.plays else self.suite.model_copy(update={"agent": None})

    @cached_property
    def prices(self) -> Prices:
        return read_prices(self.options.prices)

    @cached_property
    def _forecaster(self) -> "Forecaster":
        from turnproof.simulate.forecast import Forecaster

        return Forecaster(self._cast_suite, load_prompts(self.suite.prompts))

    def needs(self, jobs: Sequence[Job], *, at_most: bool = False) -> Iterator[Need]:
        for job in jobs:
            yield from replace(self._forecaster, at_most=at_most).needs(job)

    def run(self, jobs: list[Job], source: str, label: str) -> Staged[Finished]:
        options, folder = self.options, Path(self.options.out) if self.options.out else None
        baseline = None if options.baseline is None else read_results(Path(options.baseline))
        budget = Budget.chosen(options, self.prices, self.needs(jobs, at_most=True))
        outputs = [folder / name for name in (*FILES, LOG_FILE)] if folder else []
        refuse_to_overwrite(self.inputs, outputs)
        identity = [repr(suite_to_json(self.suite)), options.seed, source]
        with journal_in(folder, identity, options.resume) as journal:
            if options.resume and journal and not journal.earlier:
                self.notes.append(msg("There was no interrupted run to resume, so everything was run."))
            batch = Batch(jobs, options.concurrency, options.stop_early, journal, budget=budget)
            if budget:
                batch.forecast = lambda job: budget.worth(self.needs([job]))
            yield Requests(len(jobs), label, partial(self._play, batch, outputs))
            self.stopped_short = bool(budget and budget.ran_out)
            groups = [(each, batch.runs.get(each.name, [])) for each in self.suite.simulations]
            warnings = self._warnings(groups)
            runs = [run for _, own in groups for run in sorted(own, key=lambda run: run.result["repeat"])]
            self.after_runs(runs)
            dialogs = [run.dialog for run in runs]
            self.notes += near_misses(checks_of(self.suite), called_in(dialogs), _tools(self.suite, dialogs))
            simulations = [
                summarise(each, [run.result for run in own], warnings.get(each.name, ()))
                for each, own in groups
            ]
            results = build_results(simulations, self.configuration, self.notes, baseline, self.suite.rules)
            add_spending(results, self.prices, options, baseline)
            if budget:
                decided = any(run.result["outcome"] != "error" for run in runs)
                budget.add_to(results, resumable=bool(folder) and decided)
            if folder and journal:
                write_reports(results, dialogs, folder)
                if not self.stopped_short and not results["overall"]["error"]:
                    journal.finish()
        return results, dialogs

    def _warnings(self, groups: Sequence[tuple[Simulation, Sequence[Run]]]) -> dict[str, list[str]]:
        """Advice on the goals that were played as their author wrote them."""
        found: dict[str, list[str]] = {}
        if self.plays and "take_over" not in self.configuration:
            read = {
                s.goal: run.result["wishes"] for s, own in groups for run in own if "wishes" in run.result
            }
            for warning in goal_warnings(self.suite, read):
                found.setdefault(warning.simulation, []).append(warning.text)
        return found

    async def _play(self, batch: Batch, outputs: Sequence[Path], advance: Advance) -> None:
        options, suite, budget, batch.on_run = self.options, self._cast_suite, batch.budget, advance
        casting = assemble(suite, options, seed=options.seed, budget=budget, function=agent_function(options))
        async with casting as cast:
            # The last run's reports would pass for this one's if it ended early.
            for path in outputs:
                path.unlink(missing_ok=True)
            asyncio.get_running_loop().call_later(_FIRST_WAIT, self._look_up_prices, cast)
            await batch.run(cast)
        self.configuration |= cast.describe() | {"votes": suite.votes, "concurrency": options.concurrency}
        self.notes += cast.dropped_parameters()

    def _look_up_prices(self, cast: Cast) -> None:
        """Load their data while the first replies are awaited, unless it would add to the agent's latency."""
        if cast.simulator and cast.agent and not cast.agent.in_flight:
            self.prices.find(**described(cast.simulator.connection))


def _save_passed(runs: Sequence[Run], work: _Work, path: Path) -> str:
    if work.stopped_short:  # and a file would stand in the way of --resume
        return msg("Not every run was played, so {path} was not written.", path)
    passed = [run.dialog for run in runs if run.result["outcome"] == "passed"]
    if not passed:
        return msg("No run passed, so {path} was not written.", path)
    saved = {dialog.metadata["simulation"] for dialog in passed}
    failed = any(run.result["outcome"] == "error" for run in runs)
    if path.exists() and (failed or any(each.name not in saved for each in work.suite.simulations)):
        return msg("A run ended in an error or a simulation never passed, so {path} is left as it was.", path)
    lasting = ("simulation", "tags")
    write_dialogs(
        path, [replace(d, metadata={k: d.metadata[k] for k in lasting if k in d.metadata}) for d in passed]
    )
    return msg("Passed runs saved as a reference in {path}: {count}.", path, len(passed))


def _tools(suite: Suite, dialogs: Sequence[Dialog]) -> list[Tool]:
    logged = [tool for dialog in dialogs for tool in dialog.tools]
    return [*(suite.agent.tool_definitions() if suite.agent else ()), *logged]


def _unseen_calls(suite: Suite, dialogs: Sequence[Dialog]) -> list[str]:
    """A check that forbids a call holds on any log that hides calls."""
    checking = next(
        (s.name for s in suite.simulations if any(c.tools for c in (*s.checks, *suite.rules))), None
    )
    if not checking or any(d.tools or any(m.tool_calls for m in d.messages) for d in dialogs):
        return []
    if suite.agent and suite.agent.tools_visible is False:
        raise InputError(
            "{name!r} checks tool calls, but the suite says that the agent hides them.", checking
        )
    return [NO_CALLS_SHOWN]
