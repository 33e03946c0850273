from pathlib import Path
from typing import Annotated, Any

import typer

from turnproof.cli.options import takes
from turnproof.options.common import Agent, Baseline, Limits, Log, Money, Output, Publishing, Rules, Selection
from turnproof.options.replay import Gate, Judge


@takes(
    Gate,
    Judge,
    Selection,
    Rules,
    Baseline,
    Money,
    Limits,
    Log,
    Output,
    Publishing,
    without=("confirm",),
    tools=Agent,
)
def command(
    gt: Annotated[Path, typer.Argument(metavar="GT", help="The reference dialogs.")],
    test: Annotated[Path, typer.Argument(metavar="TEST", help="The same dialogs with new answers.")],
    out: Path,
    confirm: Annotated[int, typer.Option(hidden=True)] = 0,  # taken so that one set of gate options fits both
    **flags: Any,
) -> None:
    from turnproof.api.runs import compare_logs
    from turnproof.replay.results import exit_code
    from turnproof.report.terminal import progress, show_replay

    report = compare_logs(gt, test, confirm=confirm, out=out, progress=progress, **flags)
    show_replay(report, out)
    raise typer.Exit(exit_code(report))
