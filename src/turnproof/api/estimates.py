"""What a run would take. No model is asked, and nothing is written."""

from pathlib import Path

from turnproof.api.candidate_options import for_replay, for_simulations, read_candidates
from turnproof.api.inputs import Dialogs
from turnproof.api.needs import log_needs, sampling_needs
from turnproof.api.options import keywords
from turnproof.api.runs import prepare_replay
from turnproof.api.sampling import SampleOptions, prepare_sampling
from turnproof.api.simulations import AnySuite, prepare_simulations
from turnproof.money.forecast import Estimate, Need, estimate
from turnproof.money.prices import read_prices
from turnproof.options.common import Candidates
from turnproof.options.replay import ReplayOptions
from turnproof.options.simulations import SimulateOptions
from turnproof.simulate.batch import repeats_of


class _OfReplay(ReplayOptions, Candidates): ...


class _OfSimulations(SimulateOptions, Candidates): ...


@keywords(_OfReplay, reports=False)
def estimate_replay(gt: Dialogs, options: _OfReplay) -> Estimate:
    """What `replay_log` would take, or with `candidate` all of them together."""
    likely: list[Need] = []
    at_most: list[Need] = []
    for name, own in (read_candidates(options.candidate) if options.candidate else {"": {}}).items():
        target, run = prepare_replay(gt, for_replay(options, name, own))
        likely += log_needs(target, run.reference.dialogs)
        at_most += log_needs(target, run.reference.dialogs, at_most=True)
    return estimate(likely, at_most, read_prices(options.prices))


@keywords(_OfSimulations, reports=False)
def estimate_simulations(suite: AnySuite, options: _OfSimulations) -> Estimate:
    """What `simulate_suite` would take, or with `candidate` all of them together."""
    likely: list[Need] = []
    at_most: list[Need] = []
    for name, own in (read_candidates(options.candidate) if options.candidate else {"": {}}).items():
        work, histories = prepare_simulations(*for_simulations(suite, options, name, own))
        jobs = repeats_of(work.suite, histories)
        likely += work.needs(jobs)
        at_most += work.needs(jobs, at_most=True)
    return estimate(likely, at_most, read_prices(options.prices))


@keywords(SampleOptions)
def estimate_samples(gt: str | Path, options: SampleOptions) -> Estimate:
    """The most that `sample` would take, which is when the agent never repeats itself."""
    reference, target = prepare_sampling(gt, options)
    needs = [need for dialog in reference.dialogs for need in sampling_needs(target, options.samples, dialog)]
    return estimate(needs, needs, read_prices(options.prices))
