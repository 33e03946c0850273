from pathlib import Path
from typing import Any

import turnproof
from turnproof.cli.ending import estimate_and_exit, run_and_exit
from turnproof.cli.options import SuiteFile, takes
from turnproof.options.common import Candidates, DryRun
from turnproof.options.simulations import SimulateOptions


@takes(SimulateOptions, Candidates, DryRun)
def command(suite: SuiteFile, out: Path, dry_run: bool, **flags: Any) -> None:
    if dry_run:
        estimate_and_exit(turnproof.estimate_simulations(suite, **flags))
    if candidates := flags.pop("candidate"):
        run_and_exit("simulate_candidates", suite, candidates, out=out, **flags)
    run_and_exit("simulate_suite", suite, out=out, **flags)
