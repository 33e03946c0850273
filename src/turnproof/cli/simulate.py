from pathlib import Path
from typing import Any

from turnproof.cli.ending import show_and_exit
from turnproof.cli.options import SuiteFile, takes
from turnproof.options.common import Candidates, DryRun
from turnproof.options.simulations import SimulateOptions


@takes(SimulateOptions, Candidates, DryRun)
def command(suite: SuiteFile, out: Path, dry_run: bool, **flags: Any) -> None:
    from turnproof.api.simulations import simulate_suite
    from turnproof.report.terminal import progress, show_estimate

    if dry_run:
        from turnproof.api.estimates import estimate_simulations

        show_estimate(estimate_simulations(suite, **flags))
        return
    if candidates := flags.pop("candidate"):
        from turnproof.api.candidates import simulate_candidates

        show_and_exit(simulate_candidates(suite, candidates, out=out, progress=progress, **flags), out)
    show_and_exit(simulate_suite(suite, out=out, progress=progress, **flags), out)
