from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from turnproof.cli.candidates import show_comparison_and_exit
from turnproof.cli.options import SuiteFile, takes
from turnproof.options.common import (
    Agent,
    Baseline,
    Candidates,
    Limits,
    Money,
    Output,
    Overwriting,
    Publishing,
    Resuming,
    Rules,
)
from turnproof.options.simulations import Arbiter, Prompts, References, Repeats, Scope, Simulator

if TYPE_CHECKING:
    from turnproof.simulate.results import Results


@takes(
    Agent,
    Simulator,
    Arbiter,
    Prompts,
    Scope,
    Repeats,
    References,
    Rules,
    Baseline,
    Money,
    Candidates,
    Limits,
    Output,
    Publishing,
    Overwriting,
    Resuming,
)
def command(suite: SuiteFile, out: Path, **flags: Any) -> None:
    from turnproof.api.simulations import simulate_suite
    from turnproof.report.terminal import progress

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
