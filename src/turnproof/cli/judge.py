from pathlib import Path
from typing import Annotated, Any

import typer

from turnproof.cli.options import SuiteFile, takes
from turnproof.cli.simulate import show_and_exit
from turnproof.options.common import (
    Baseline,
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
from turnproof.options.simulations import Arbiter, Prompts


@takes(
    Arbiter,
    Selection,
    Rules,
    Baseline,
    Spending,
    Limits,
    Log,
    Output,
    Publishing,
    Resuming,
    prompts=Prompts,
    prices=Money,
)
def command(
    suite: SuiteFile,
    dialogs: Annotated[Path, typer.Option(metavar="FILE", help="Dialogs that each name their `simulation`.")],
    out: Path,
    **flags: Any,
) -> None:
    from turnproof.api.simulations import judge_dialogs
    from turnproof.report.terminal import progress

    show_and_exit(judge_dialogs(suite, dialogs, out=out, progress=progress, **flags), out)
