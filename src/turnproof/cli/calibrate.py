from pathlib import Path
from typing import Annotated, Any

import typer

from turnproof.cli.options import takes
from turnproof.options.replay import Gate

_TITLES = {
    "meaning-threshold": "--gate meaning, by turn",
    "turn-threshold": "--gate similarity, by turn",
    "dialog-threshold": "--gate similarity, by dialog",
}


@takes(gate=Gate, varies=Gate, embedding_model=Gate, no_cache=Gate)
def command(
    labels: Annotated[
        Path, typer.Argument(metavar="LABELS", help="A labelled turns.csv, or labelled pairs.")
    ],
    **flags: Any,
) -> None:
    """Propose thresholds from a person's labels."""
    from turnproof.api.calibration import calibrate

    found = calibrate(labels, Gate.of(flags))
    left_out = f" Rows without a label or a text to compare: {found.left_out}." if found.left_out else ""
    print(f"{found.pairs} labelled pairs, {found.degraded} of them degraded.{left_out}")
    for option, proposal in found.proposals.items():
        print(f"\n{_TITLES[option]}: use --{option} {proposal.threshold:g}")
        for title, mistakes in (("with it", proposal.expected), ("by default", proposal.at_default)):
            print(f"  {title:11} misses {mistakes.misses}; false alarms {mistakes.false_alarms}")
    print("\nIn brackets: 95% intervals. Each label was judged by a threshold chosen without it.")
