from pathlib import Path
from typing import Annotated, Any

import typer

from turnproof.cli.candidates import show_comparison_and_exit
from turnproof.cli.options import takes
from turnproof.options.common import (
    Agent,
    Baseline,
    Candidates,
    DryRun,
    Limits,
    Log,
    Money,
    Output,
    Publishing,
    Resuming,
    Rules,
    Selection,
    Spending,
)
from turnproof.options.replay import Asking, Gate, Judge


@takes(
    Agent,
    Asking,
    Gate,
    Judge,
    Selection,
    Rules,
    Baseline,
    Money,
    Candidates,
    Spending,
    DryRun,
    Limits,
    Log,
    Output,
    Publishing,
    Resuming,
)
def command(
    gt: Annotated[Path, typer.Option(metavar="FILE", help="The reference dialogs.")],
    out: Path,
    dry_run: bool,
    **flags: Any,
) -> None:
    from turnproof.api.runs import replay_log
    from turnproof.replay.results import exit_code
    from turnproof.report.terminal import progress, show_estimate, show_replay

    if dry_run:
        from turnproof.api.estimates import estimate_replay

        show_estimate(estimate_replay(gt, **flags))
        return
    if candidates := flags.pop("candidate"):
        from turnproof.api.candidates import replay_candidates

        show_comparison_and_exit(replay_candidates(gt, candidates, out=out, progress=progress, **flags), out)
    report = replay_log(gt, out=out, progress=progress, **flags)
    show_replay(report, out)
    raise typer.Exit(exit_code(report))
