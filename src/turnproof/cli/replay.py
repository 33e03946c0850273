from pathlib import Path
from typing import Annotated, Any

import typer

import turnproof
from turnproof.cli.ending import estimate_and_exit, run_and_exit
from turnproof.cli.options import takes
from turnproof.options.common import Candidates, DryRun
from turnproof.options.replay import ReplayOptions


@takes(ReplayOptions, Candidates, DryRun)
def command(
    gt: Annotated[Path, typer.Option(metavar="FILE", help="The reference dialogs.")],
    out: Path,
    dry_run: bool,
    **flags: Any,
) -> None:
    if dry_run:
        estimate_and_exit(turnproof.estimate_replay(gt, **flags))
    if candidates := flags.pop("candidate"):
        run_and_exit("replay_candidates", gt, candidates, out=out, **flags)
    run_and_exit("replay_log", gt, out=out, **flags)
