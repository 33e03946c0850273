from pathlib import Path
from typing import Annotated, Any

import typer

from turnproof.cli.options import takes
from turnproof.options.common import (
    Agent,
    Baseline,
    Limits,
    Log,
    Money,
    Output,
    Publishing,
    Resuming,
    Rules,
    Selection,
)
from turnproof.options.replay import Asking, Gate, Judge


@takes(
    Agent, Asking, Gate, Judge, Selection, Rules, Baseline, Money, Limits, Log, Output, Publishing, Resuming
)
def command(
    gt: Annotated[Path, typer.Option(metavar="FILE", help="The reference dialogs.")],
    out: Path,
    **flags: Any,
) -> None:
    from turnproof.api.runs import replay_log
    from turnproof.replay.results import exit_code
    from turnproof.report.terminal import progress, show_replay

    report = replay_log(gt, out=out, progress=progress, **flags)
    show_replay(report, out)
    raise typer.Exit(exit_code(report))
