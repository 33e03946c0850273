"""The end of `replay` and `simulate` when they are given candidates."""

from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import typer

if TYPE_CHECKING:
    from turnproof.candidates.results import Comparison


def show_comparison_and_exit(comparison: "Comparison", out: Path) -> NoReturn:
    from turnproof.replay.results import exit_code
    from turnproof.report.terminal import show_candidates

    show_candidates(comparison, out)
    raise typer.Exit(exit_code(comparison))
