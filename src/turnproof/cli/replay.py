from pathlib import Path
from typing import Annotated, Any

import typer

from turnproof.cli.ending import show_and_exit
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
    from turnproof.api.runs import replay_log
    from turnproof.report.terminal import progress, show_estimate

    if dry_run:
        from turnproof.api.estimates import estimate_replay

        show_estimate(estimate_replay(gt, **flags))
        return
    if candidates := flags.pop("candidate"):
        from turnproof.api.candidates import replay_candidates

        show_and_exit(replay_candidates(gt, candidates, out=out, progress=progress, **flags), out)
    show_and_exit(replay_log(gt, out=out, progress=progress, **flags), out)
