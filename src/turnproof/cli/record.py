from pathlib import Path
from typing import Annotated, Any

import typer

from turnproof.cli.options import takes
from turnproof.cli.sample import SAMPLING, show_notes, show_samples
from turnproof.errors import TurnproofError
from turnproof.messages import say
from turnproof.messages.terms import turns_counted
from turnproof.options.common import Money, Overwriting
from turnproof.options.replay import Gate


@takes(*SAMPLING, Overwriting, without=("history", "run_handlers"), prices=Money, tool_effect=Gate)
def command(
    scripts: Annotated[
        Path, typer.Argument(metavar="SCRIPTS", help="A log; only its user messages are used.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The reference to write.")],
    **flags: Any,
) -> None:
    from turnproof.api.recording import RecordOptions, make_reference
    from turnproof.report.terminal import progress
    from turnproof.report.text import one_line

    options = RecordOptions.of(flags | {"progress": progress})
    dialogs, sampled = make_reference(scripts, output, options)
    turns = [(dialog, turn) for dialog in dialogs for turn in dialog.turns]
    failed = [(dialog, turn) for dialog, turn in turns if turn.error]
    say(
        "Recorded {turns} in {n:,} dialog: {path}|Recorded {turns} in {n:,} dialogs: {path}",
        turns_counted(len(turns) - len(failed)),
        len(dialogs),
        output,
    )
    if open_calls := sum(bool(turn.reply[-1].tool_calls) for _, turn in turns):
        say("Note: {turns} ended at a tool call. --agent SUITE can mock tools.", turns_counted(open_calls))
    if silent := sum(turn.reply[-1].role == "tool" for _, turn in turns):
        say("Note: in {turns} the agent said nothing after its tool's result.", turns_counted(silent))
    show_notes(sampled)
    if failed:
        dialog, turn = failed[0]
        raise TurnproofError(
            "{turns} failed; --resume asks for those again. The first is turn {number} of {id}: {error}",
            turns_counted(len(failed)),
            turn.number,
            one_line(dialog.id),
            one_line(turn.error or "", 300),
        )
    show_samples(sampled, "--resume")
    say("Read the answers before you rely on them: they are now what counts as right.")
