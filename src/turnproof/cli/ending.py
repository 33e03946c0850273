"""The end of every command that gives a verdict or an estimate."""

from pathlib import Path
from typing import Any, NoReturn

import typer

import turnproof


def play_and_exit(
    alone: str, together: str, estimate: str, source: Path, *, out: Path, dry_run: bool, **flags: Any
) -> NoReturn:
    """The first three name functions of the API: for one agent, for candidates, and for --dry-run."""
    if dry_run:
        estimate_and_exit(getattr(turnproof, estimate)(source, **flags))
    if candidates := flags.pop("candidate"):
        run_and_exit(together, source, candidates, out=out, **flags)
    run_and_exit(alone, source, out=out, **flags)


def run_and_exit(function: str, *inputs: object, out: Path, **flags: Any) -> NoReturn:
    """`function` names the one of the API that replays, simulates or compares candidates."""
    from turnproof.api.preloading import preloading
    from turnproof.decoding import decode

    with preloading(flags) as aside:
        aside.submit(decode, b"text", "")  # chardet unpacks its models at the first use
        run = getattr(turnproof, function)
    from turnproof.replay.results import exit_code
    from turnproof.report.terminal import progress, show_candidates, show_replay, show_simulations

    result = run(*inputs, out=out, progress=progress, **flags)
    if "candidates" in result:
        show_candidates(result, out)
    else:
        (show_simulations if "simulations" in result else show_replay)(result, out)
    raise typer.Exit(exit_code(result))


def estimate_and_exit(estimate: Any) -> NoReturn:
    from turnproof.report.terminal import show_estimate

    show_estimate(estimate)
    raise typer.Exit
