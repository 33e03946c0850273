"""The end of every command that gives a verdict."""

from pathlib import Path
from typing import Any, NoReturn

import typer


def show_and_exit(result: Any, out: Path) -> NoReturn:
    """`result` is of a replay, of simulations or of candidates."""
    from turnproof.replay.results import exit_code
    from turnproof.report.terminal import show_candidates, show_replay, show_simulations

    if "candidates" in result:
        show_candidates(result, out)
    else:
        (show_simulations if "simulations" in result else show_replay)(result, out)
    raise typer.Exit(exit_code(result))
