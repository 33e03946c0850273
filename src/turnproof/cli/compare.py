from pathlib import Path
from typing import Annotated, Any

import typer

from turnproof.cli.ending import run_and_exit
from turnproof.cli.options import takes
from turnproof.options.common import Agent
from turnproof.options.replay import Asking, CompareOptions


@takes(CompareOptions, without=(Agent, Asking, "confirm"), tools=Agent)
def command(
    gt: Annotated[Path, typer.Argument(metavar="GT", help="The reference dialogs.")],
    test: Annotated[Path, typer.Argument(metavar="TEST", help="The same dialogs with new answers.")],
    confirm: Annotated[int, typer.Option(hidden=True)] = 0,  # taken so that one set of gate options fits both
    **flags: Any,
) -> None:
    run_and_exit("compare_logs", gt, test, confirm=confirm, **flags)
