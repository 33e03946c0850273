from pathlib import Path
from typing import Annotated

import typer

from turnproof.cli import options as o
from turnproof.cli.interrupt import resumable
from turnproof.cli.sample import show_samples
from turnproof.errors import TurnproofError


def command(
    scripts: Annotated[
        Path, typer.Argument(metavar="SCRIPTS", help="A log; only its user messages are used.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The reference to write.")],
    agent_endpoint: o.AgentEndpoint = None,
    samples: o.Samples = 5,
    agent: o.Agent = None,
    model: o.Model = None,
    protocol: o.Protocol = None,
    api_key_env: o.ApiKeyEnv = None,
    header: o.Header = None,
    option: o.ProtocolOption = None,
    system_prompt: o.SystemPrompt = None,
    tools: o.Tools = None,
    temperature: o.Temperature = None,
    seed: o.Seed = None,
    max_tokens: o.MaxTokens = None,
    stream: o.Stream = None,
    keeps_history: o.KeepsHistory = None,
    concurrency: o.Concurrency = 8,
    timeout: o.Timeout = 120,
    retries: o.Retries = 3,
    format: o.Format = None,
    columns: o.Columns = None,
    roles: o.Roles = None,
    force: o.Force = False,
    resume: o.Resume = False,
) -> None:
    """Play user messages to an agent and keep its answers as the reference."""
    given = dict(locals())
    from turnproof.api.recording import make_reference
    from turnproof.plurals import counted
    from turnproof.report.terminal import progress
    from turnproof.report.text import one_line

    with resumable():
        dialogs, sampled = make_reference(**given, progress=progress)
    turns = [(dialog, turn) for dialog in dialogs for turn in dialog.turns]
    failed = [(dialog, turn) for dialog, turn in turns if turn.error]
    print(
        f"Recorded {counted(len(turns) - len(failed), 'turn')} in {counted(len(dialogs), 'dialog')}: {output}"
    )
    if open_calls := sum(bool(turn.reply[-1].tool_calls) for _, turn in turns):
        print(f"Note: {counted(open_calls, 'turn')} ended at a tool call. --agent SUITE can mock tools.")
    if silent := sum(turn.reply[-1].role == "tool" for _, turn in turns):
        print(f"Note: in {counted(silent, 'turn')} the agent said nothing after its tool's result.")
    if failed:
        dialog, turn = failed[0]
        raise TurnproofError(
            f"{counted(len(failed), 'turn')} failed; --resume asks for those again. "
            f"The first is turn {turn.number} of {one_line(dialog.id)}: {one_line(turn.error or '', 300)}"
        )
    show_samples(sampled, "--resume")
    print("Read the answers before you rely on them: they are now what counts as right.")
