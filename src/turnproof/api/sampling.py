"""Adding samples to a reference."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from turnproof.api.inputs import Progress, no_progress, read_input
from turnproof.api.runs import with_session
from turnproof.api.target import Target, choose_target
from turnproof.blocking import run_blocking
from turnproof.dialog import Dialog
from turnproof.errors import InputError
from turnproof.journal import Journal, journal_beside, open_journal
from turnproof.logs.curation.rewrite import add_samples, check_editable
from turnproof.replay.run import check_patterns, replay_player
from turnproof.replay.sampling import Sampled, ask_for_samples, most_requests
from turnproof.replay.settings import SAMPLES
from turnproof.replay.verdicts import compared_turns


def sample(
    gt: str | Path,
    agent_endpoint: str | Callable[..., Any] | None = None,
    *,
    samples: int = SAMPLES,
    resume: bool = False,
    progress: Progress = no_progress,
    **options: Any,
) -> Sampled:
    """Ask the trusted agent each turn of `gt` until it has `samples` answers, and keep them in the file."""
    check_count(samples)
    if not isinstance(gt, str | Path):
        raise InputError("`sample` rewrites a file, so give it the reference's path.")
    chosen, path = with_session(agent_endpoint, options), Path(gt)
    reference = read_input(path, chosen)
    check_editable(path, chosen.roles, chosen.format, chosen.columns)
    check_patterns(reference.dialogs, chosen.gate_settings())
    target = choose_target(chosen, reference.dialogs)
    if not any(compared_turns(dialog, target.playback) for dialog in reference.dialogs):
        raise InputError(
            f"Nothing to sample: no user message in {path} has an answer. "
            "`turnproof record` makes a reference from user messages."
        )
    with open_journal(
        journal_beside(path), [reference.digest(), *target.identity()], resume=resume
    ) as journal:
        sampled = take_samples(reference.dialogs, target, samples, journal, progress)
        edited = add_samples(path, reference.dialogs, sampled.added, chosen.roles)
        for key in [key for key in sampled.added if key[0] in edited]:
            del sampled.added[key]
            sampled.failed[key] = "its dialog was edited in the meantime"
        # The file now holds all that was finished, so another run asks only for the rest.
        journal.finish()
    return sampled


def check_count(samples: int) -> None:
    if type(samples) is not int or samples < 1:
        raise InputError(f"Option samples: give a whole number of answers, 1 or more, not {samples!r}.")


def take_samples(
    dialogs: Sequence[Dialog], target: Target, samples: int, journal: Journal, progress: Progress
) -> Sampled:
    """Asked exactly as a replay asks, so a tool call gets its recorded result and runs no handler."""
    if not (steps := most_requests(dialogs, samples, target.playback)):
        return Sampled()
    with progress(steps, "Sampling") as advance:

        async def ask() -> Sampled:
            async with target.connect() as client:
                player = replay_player(client, target.playback, target.options.gate_settings())
                return await ask_for_samples(dialogs, player, samples, journal, advance)

        return run_blocking(ask())
