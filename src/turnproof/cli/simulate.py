from typing import Any

from turnproof.cli.ending import play_and_exit
from turnproof.cli.options import SuiteFile, takes
from turnproof.options.common import Candidates, DryRun
from turnproof.options.simulations import SimulateOptions


@takes(SimulateOptions, Candidates, DryRun)
def command(suite: SuiteFile, **flags: Any) -> None:
    play_and_exit("simulate_suite", "simulate_candidates", "estimate_simulations", suite, **flags)
