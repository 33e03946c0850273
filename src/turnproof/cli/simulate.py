from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from turnproof.cli.candidates import show_comparison_and_exit
from turnproof.cli.options import SuiteFile, takes
from turnproof.options.common import (
    Agent,
    Baseline,
    Candidates,
    DryRun,
    Limits,
    Money,
    Output,
    Overwriting,
    Publishing,
    Resuming,
    Rules,
    Selection,
    Spending,
)
from turnproof.options.simulations import Arbiter, Prompts, References, Repeats, Simulator

if TYPE_CHECKING:
    from turnproof.simulate.results import Results


@takes(
    Agent,
    Simulator,
    Arbiter,
    Prompts,
    Selection,
    Repeats,
    References,
    Rules,
    Baseline,
    Money,
    Candidates,
    Spending,
    DryRun,
    Limits,
    Output,
    Publishing,
    Overwriting,
    Resuming,
)
def command(suite: SuiteFile, out: Path, dry_run: bool, **flags: Any) -> None:
    from turnproof.api.simulations import simulate_suite
    from turnproof.report.terminal import progress, show_estimate

    if dry_run:
        from turnproof.api.estimates import estimate_simulations

        show_estimate(estimate_simulations(suite, **flags))
        return
    if candidates := flags.pop("candidate"):
        from turnproof.api.candidates import simulate_candidates

        show_comparison_and_exit(
            simulate_candidates(suite, candidates, out=out, progress=progress, **flags), out
        )
    show_and_exit(simulate_suite(suite, out=out, progress=progress, **flags), out)


def show_and_exit(results: "Results", out: Path) -> None:
    from turnproof.report.terminal import show_simulations
    from turnproof.simulate.results import EXIT_CODES

    show_simulations(results, out)
    raise typer.Exit(EXIT_CODES[results["status"]])
