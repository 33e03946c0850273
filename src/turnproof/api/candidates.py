"""Several candidates in one replay or one run of simulations."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from turnproof.agents.interleaving import Interleaving
from turnproof.api.candidate_options import AnyCandidates, G, for_replay, for_simulations, read_candidates
from turnproof.api.folder import LOG_FILE, clear_reports
from turnproof.api.inputs import Dialogs
from turnproof.api.options import keywords
from turnproof.api.runs import replaying
from turnproof.api.simulations import AnySuite, simulating
from turnproof.api.staging import Staged, blaming, perform_together
from turnproof.candidates.comparison import compare_candidates
from turnproof.candidates.entrants import from_replay, from_simulations
from turnproof.candidates.results import Comparison
from turnproof.errors import InputError
from turnproof.files import refuse_to_overwrite
from turnproof.journal import finishing_together
from turnproof.money.prices import read_prices
from turnproof.options.replay import ReplayOptions
from turnproof.options.simulations import SimulateOptions
from turnproof.replay.reading import report_file
from turnproof.report import replay, simulations
from turnproof.report.candidates import FILES, runs_side_by_side, turns_side_by_side, write_reports
from turnproof.simulate.reading import results_file

R = TypeVar("R")
#: An earlier run's reports, of any kind, would pass for this one's.
_STALE = (*FILES, *replay.FILES, simulations.FILES[0], LOG_FILE)
#: Each names one place for one agent's results.
_FOR_ONE_AGENT = ("save_reference", "publish")


@keywords(ReplayOptions)
def replay_candidates(gt: Dialogs, candidates: AnyCandidates, options: ReplayOptions) -> Comparison:
    """Replay a log to each candidate, and compare the others with the first."""
    reports = _perform(lambda *candidate: replaying(gt, for_replay(*candidate)), candidates, options)
    entrants = {name: from_replay(report) for name, report in reports.items()}
    comparison = compare_candidates("replay", entrants, read_prices(options.prices))
    if options.out:
        write_reports(comparison, turns_side_by_side(list(reports.values())), Path(options.out))
    return comparison


@keywords(SimulateOptions)
def simulate_candidates(suite: AnySuite, candidates: AnyCandidates, options: SimulateOptions) -> Comparison:
    """Run a suite's simulations with each candidate, and compare the others with the first."""
    runs = _perform(lambda *candidate: simulating(*for_simulations(suite, *candidate)), candidates, options)
    entrants = {name: from_simulations(results) for name, (results, _) in runs.items()}
    comparison = compare_candidates("simulations", entrants, read_prices(options.prices))
    if options.out:
        write_reports(comparison, runs_side_by_side(list(runs.values())), Path(options.out))
    return comparison


def _perform(
    staged: Callable[[G, str, dict[str, Any]], Staged[R]],
    candidates: AnyCandidates,
    options: G,
) -> Mapping[str, R]:
    for option in _FOR_ONE_AGENT:
        if vars(options).get(option):
            raise InputError("--{option} takes one agent's run, not candidates.", option.replace("_", "-"))
    out = Path(options.out) if options.out else None
    if out and options.baseline:
        baselines = [find(Path(options.baseline)) for find in (report_file, results_file)]
        refuse_to_overwrite(baselines, [out / name for name in _STALE])
    runs, named = {}, read_candidates(candidates)
    # The budget is the whole run's, and each candidate has an equal part of it.
    tokens, money, n = options.token_budget, options.budget, len(named)
    options = replace(options, token_budget=tokens and max(1, tokens // n), budget=money and money / n)
    for name, own in named.items():
        with blaming(name):
            runs[name] = staged(options, name, own)
    interleaving = Interleaving(options.concurrency)
    with finishing_together():
        return perform_together(runs, options, interleaving, lambda: out and clear_reports(out, _STALE))
