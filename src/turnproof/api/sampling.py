"""Adding samples to a reference."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from turnproof.agents import Usage
from turnproof.api.inputs import Input, read_input
from turnproof.api.needs import sampling_needs
from turnproof.api.options import keywords
from turnproof.api.target import Target, choose_target
from turnproof.blocking import run_blocking
from turnproof.dialog import Dialog
from turnproof.errors import InputError, TurnproofError
from turnproof.journal import Journal, journal_beside, open_journal
from turnproof.logs.curation.rewrite import add_samples, check_editable
from turnproof.messages import msg
from turnproof.money.budget import Budget
from turnproof.money.forecast import Need
from turnproof.money.prices import read_prices
from turnproof.options.common import Advance, Progress, Resuming, Spending, Watched
from turnproof.options.replay import Options, Sampling
from turnproof.replay.budgeted import Rationing
from turnproof.replay.run import check_patterns, replay_player
from turnproof.replay.sampling import Sampled, ask_for_samples, most_requests, stock_reply
from turnproof.replay.verdicts import compared_turns
from turnproof.text.quoting import quote


class SampleOptions(Options, Sampling, Spending, Resuming, Watched): ...


def prepare_sampling(gt: str | Path, options: SampleOptions) -> tuple[Input, Target]:
    if not isinstance(gt, str | Path):
        raise InputError("`sample` rewrites a file, so give it the reference's path.")
    path = Path(gt)
    reference = read_input(path, options)
    check_editable(path, **options.reading)
    check_patterns(reference.dialogs, options)
    target = choose_target(options, reference.dialogs)
    if not any(compared_turns(dialog, target.playback) for dialog in reference.dialogs):
        raise InputError(
            "Nothing to sample: no user message in {path} has an answer. "
            "`turnproof record` makes a reference from user messages.",
            path,
        )
    return reference, target


@keywords(SampleOptions)
def sample(gt: str | Path, options: SampleOptions) -> Sampled:
    """Ask the trusted agent each turn of `gt` until it has `samples` answers, and keep them in the file."""
    reference, target = prepare_sampling(gt, options)
    path, budget = Path(gt), agent_budget(target, options)
    identity = [reference.digest(), *target.identity()]
    with open_journal(journal_beside(path), identity, resume=options.resume) as journal:
        sampled = take_samples(reference.dialogs, target, options.samples, journal, options.progress, budget)
        if text := stock_reply(reference.dialogs, sampled):
            raise TurnproofError(
                "The agent answered most questions with {text}, which as a sample would pass from now on. "
                "{path} is left as it was. Mend the agent, and run again without --resume.",
                quote(text),
                path,
            )
        sampled.give_up(add_samples(path, reference.dialogs, sampled.added, options.roles))
        # The file now holds all that was finished, so another run asks only for the rest.
        journal.finish()
    return sampled


def agent_budget(target: Target, options: SampleOptions) -> Budget | None:
    return Budget.chosen(options, read_prices(options.prices), [Need("agent", target.connection, 0, Usage())])


def take_samples(
    dialogs: Sequence[Dialog],
    target: Target,
    samples: int,
    journal: Journal,
    progress: Progress,
    budget: Budget | None,
) -> Sampled:
    """Asked exactly as a replay asks, so a tool call gets its recorded result and runs no handler."""
    sampled = Sampled()

    async def ask(advance: Advance) -> None:
        async with target.connect() as client:
            player = replay_player(
                budget.around(client) if budget else client, target.playback, target.options
            )
            play = partial(
                ask_for_samples, sampled, player=player, wanted=samples, journal=journal, on_step=advance
            )
            needs = partial(sampling_needs, target, samples)
            await (Rationing(budget, journal, needs).play(dialogs, play) if budget else play(dialogs))

    if steps := most_requests(dialogs, samples, target.playback):
        with progress(steps, msg("Sampling")) as advance:
            run_blocking(ask(advance))
    sampled.notes = [budget.standing(), *budget.warnings()] if budget else []
    return sampled
