from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import turnproof
from turnproof.cli.ending import estimate_and_exit
from turnproof.cli.options import takes
from turnproof.errors import TurnproofError
from turnproof.messages import msg, say
from turnproof.options.common import Agent, DryRun, Limits, Log, Money, Resuming, Spending
from turnproof.options.replay import Asking, Gate, Sampling

if TYPE_CHECKING:
    from turnproof.replay.sampling import Sampled

#: The groups that `record` takes too.
SAMPLING = (Agent, Asking, Sampling, Spending, Limits, Log, Resuming)


@takes(*SAMPLING, DryRun, prices=Money, varies=Gate, tool_effect=Gate)
def command(
    gt: Annotated[Path, typer.Argument(metavar="GT", help="The reference, which is rewritten.")],
    dry_run: bool,
    **flags: Any,
) -> None:
    from turnproof.report.terminal import progress

    if dry_run:
        estimate_and_exit(turnproof.estimate_samples(gt, **flags))
    sampled = turnproof.sample(gt, progress=progress, **flags)
    show_notes(sampled)
    show_samples(sampled, msg("the same command"))
    if sampled.added:
        say("Whatever they say now passes as normal, so they must come from the version that wrote {gt}.", gt)
    elif not sampled.unusable:
        say("Nothing to ask: the turns of {gt} have all the answers that they need.", gt)


def show_notes(sampled: "Sampled") -> None:
    for note in sampled.notes:
        say("Note: {note}", note)


def show_samples(sampled: "Sampled", retry: str) -> None:
    """Raises if the agent failed on some turns; `retry` is what asks those again."""
    from turnproof.report.samples import sampling_failure, sampling_notes

    for note in sampling_notes(sampled):
        say("{note}", note)
    if failure := sampling_failure(sampled, retry):
        raise TurnproofError(failure)
