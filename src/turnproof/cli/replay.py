from pathlib import Path
from typing import Annotated, Any

import typer

from turnproof.cli.ending import play_and_exit
from turnproof.cli.options import takes
from turnproof.options.common import Candidates, DryRun
from turnproof.options.replay import ReplayOptions


@takes(ReplayOptions, Candidates, DryRun)
def command(
    gt: Annotated[Path, typer.Option(metavar="FILE", help="The reference dialogs.")], **flags: Any
) -> None:
    play_and_exit("replay_log", "replay_candidates", "estimate_replay", gt, **flags)
