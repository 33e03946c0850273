from pathlib import Path
from typing import Annotated, Any

import typer

from turnproof.cli.options import takes
from turnproof.messages import msg, say, tr
from turnproof.options.replay import Gate

_TITLES = {
    "meaning-threshold": msg("--gate meaning, by turn"),
    "turn-threshold": msg("--gate similarity, by turn"),
    "dialog-threshold": msg("--gate similarity, by dialog"),
}


@takes(gate=Gate, varies=Gate, embedding_model=Gate, no_cache=Gate)
def command(
    labels: Annotated[
        Path, typer.Argument(metavar="LABELS", help="A labelled turns.csv, or labelled pairs.")
    ],
    **flags: Any,
) -> None:
    from turnproof.api.calibration import calibrate

    found = calibrate(labels, Gate.of(flags))
    left_out = (
        tr(" Rows without a label or a text to compare: {count}.", found.left_out) if found.left_out else ""
    )
    print(tr("{pairs} labelled pairs, {degraded} of them degraded.", found.pairs, found.degraded) + left_out)
    for option, proposal in found.proposals.items():
        say("\n{title}: use --{option} {threshold:g}", _TITLES[option], option, proposal.threshold)
        for title, mistakes in ((tr("with it"), proposal.expected), (tr("by default"), proposal.at_default)):
            misses, false_alarms = mistakes.misses, mistakes.false_alarms
            say("  {title:11} misses {misses}; false alarms {false_alarms}", title, misses, false_alarms)
    say("\nIn brackets: 95% intervals. Each label was judged by a threshold chosen without it.")
