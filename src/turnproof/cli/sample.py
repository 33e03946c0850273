from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from turnproof.cli.interrupt import resumable
from turnproof.cli.options import takes
from turnproof.errors import TurnproofError
from turnproof.options.common import Agent, Limits, Log, Resuming
from turnproof.options.replay import Asking, Gate, Sampling
from turnproof.plurals import counted

if TYPE_CHECKING:
    from turnproof.replay.sampling import Sampled


@takes(Agent, Asking, Sampling, Limits, Log, Resuming, varies=Gate)
def command(
    gt: Annotated[Path, typer.Argument(metavar="GT", help="The reference, which is rewritten.")], **flags: Any
) -> None:
    """Ask the trusted agent again, so that the reference knows how its answers vary."""
    from turnproof.api.sampling import sample
    from turnproof.report.terminal import progress

    with resumable():
        sampled = sample(gt, progress=progress, **flags)
    show_samples(sampled, "the same command")
    if sampled.added:
        print(f"Whatever they say now passes as normal, so they must come from the version that wrote {gt}.")
    elif not sampled.unusable:
        print(f"Nothing to ask: the turns of {gt} have all the answers that they need.")


def show_samples(sampled: "Sampled", retry: str) -> None:
    """Raises if the agent failed on some turns; `retry` is what asks those again."""
    from turnproof.report.text import one_line

    if sampled.added:
        count = sum(map(len, sampled.added.values()))
        print(f"Added {counted(count, 'sample')} to {counted(len(sampled.added), 'turn')}.")
    if sampled.unusable:
        print(f"Note: left out {counted(sampled.unusable.total(), 'answer')}, cut off or with no text.")
    if sampled.stopped:
        print(
            f"Note: in {counted(len(sampled.stopped), 'turn')} a sample stops at a tool call "
            "that has no recorded result. No tool was run."
        )
    if sampled.failed:
        (dialog_id, number), cause = next(iter(sampled.failed.items()))
        raise TurnproofError(
            f"Sampling failed in {counted(len(sampled.failed), 'turn')}; {retry} asks for those again. "
            f"The first is turn {number} of {one_line(dialog_id)}: {one_line(cause, 300)}"
        )
