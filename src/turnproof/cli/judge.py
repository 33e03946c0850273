from pathlib import Path
from typing import Annotated, Any

import typer

from turnproof.cli.ending import run_and_exit
from turnproof.cli.options import SuiteFile, takes
from turnproof.options.common import Agent, Money
from turnproof.options.simulations import JudgeOptions, Repeats, Simulator


@takes(JudgeOptions, without=(Agent, Simulator, Repeats, Money, "system_prompt"), prices=Money)
def command(
    suite: SuiteFile,
    dialogs: Annotated[Path, typer.Option(metavar="FILE", help="Dialogs that each name their `simulation`.")],
    **flags: Any,
) -> None:
    run_and_exit("judge_dialogs", suite, dialogs, **flags)
