from pathlib import Path
from typing import Annotated

import typer

from turnproof.messages import say, tr


def command(
    report: Annotated[Path, typer.Argument(metavar="REPORT", help="A report.json, or its folder.")],
    turn: Annotated[
        list[str] | None, typer.Option(metavar="DIALOG:TURN", help="Accept this turn's answer. Repeatable.")
    ] = None,
    dialog: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Accept this dialog's answers. Repeatable.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Accept the answers of every dialog.")] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace the reference's answers, not add to them.")
    ] = False,
    gt: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The reference; by default the one that the run used.")
    ] = None,
) -> None:
    from turnproof.api.accepting import accept

    reference, count = accept(report, turn or (), dialog or (), everything=everything, replace=replace, gt=gt)
    answers = tr("{n:,} answer|{n:,} answers", count)
    if count and replace:
        say("Replaced {answers} in {reference}.", answers, reference)
    elif count:
        say("Accepted {answers} in {reference}.", answers, reference)
    else:
        say("Nothing changed: these turns already pass against {reference}.", reference)
