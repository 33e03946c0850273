from pathlib import Path
from typing import Annotated

import typer

from turnproof.cli import options as o

_TITLES = {
    "meaning-threshold": "--gate meaning, by turn",
    "turn-threshold": "--gate similarity, by turn",
    "dialog-threshold": "--gate similarity, by dialog",
}


def command(
    labels: Annotated[
        Path, typer.Argument(metavar="LABELS", help="A labelled turns.csv, or labelled pairs.")
    ],
    gate: o.Gate = "meaning",
    varies: o.Varies = None,
    embedding_model: o.EmbeddingModel = None,
    no_cache: o.NoCache = False,
) -> None:
    """Propose thresholds from a person's labels."""
    given = {"gate": gate, "varies": varies, "embedding_model": embedding_model, "no_cache": no_cache}
    from turnproof.api.calibration import calibrate
    from turnproof.api.options import Options

    found = calibrate(labels, Options.of(given).gate_settings())
    left_out = f" Rows without a label or a text to compare: {found.left_out}." if found.left_out else ""
    print(f"{found.pairs} labelled pairs, {found.degraded} of them degraded.{left_out}")
    for option, proposal in found.proposals.items():
        print(f"\n{_TITLES[option]}: use --{option} {proposal.threshold:g}")
        for title, mistakes in (("with it", proposal.expected), ("by default", proposal.at_default)):
            print(f"  {title:11} misses {mistakes.misses}; false alarms {mistakes.false_alarms}")
    print("\nIn brackets: 95% intervals. Each label was judged by a threshold chosen without it.")
