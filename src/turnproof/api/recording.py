"""Making a reference from user messages."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from turnproof.agents.protocol import AnswerCall
from turnproof.api.inputs import Dialogs, Progress, no_progress, read_input
from turnproof.api.runs import with_session
from turnproof.api.target import Target, choose_target
from turnproof.blocking import run_blocking
from turnproof.dialog import Dialog, ToolCall
from turnproof.errors import InputError
from turnproof.journal import FILE_NAME, open_journal
from turnproof.logs import numbered, read_dialogs, write_dialogs
from turnproof.replay.record import as_script, record_dialogs


def record(
    scripts: Dialogs,
    output: str | Path,
    agent_endpoint: str | Callable[..., Any] | None = None,
    *,
    force: bool = False,
    resume: bool = False,
    progress: Progress = no_progress,
    **options: Any,
) -> list[Dialog]:
    """Play the user messages of `scripts` to the agent, and write the dialogs to `output`."""
    chosen, output = with_session(agent_endpoint, options), Path(output)
    source = read_input(scripts, chosen)
    dialogs = [script for dialog in source.dialogs if (script := as_script(dialog)).turns]
    if not dialogs:
        raise InputError(f"Nothing to record: no user message in {source.name}.")
    target = choose_target(chosen, [])
    if not chosen.system_prompt and not chosen.agent:
        target = replace(target, playback=replace(target.playback, system_prompt=""))
    journal_path = output.with_name(f".{output.name}{FILE_NAME}")
    # A recording with failed turns keeps its journal, and `resume` may complete it.
    resumes = resume and journal_path.exists() and output.is_file()
    may_overwrite = force or (resumes and _has_failures(read_dialogs(output)))
    _check_output(output, [*source.paths(), *chosen.files()], may_overwrite)

    with (
        open_journal(journal_path, [source.digest(), *target.identity()], resume=resume) as journal,
        progress(sum(len(dialog.turns) for dialog in dialogs), "Recording") as advance,
    ):

        async def play() -> list[Dialog]:
            async with target.connect() as client:
                return await record_dialogs(
                    dialogs, client, target.playback, _tools(target), journal, advance
                )

        recorded = [numbered(dialog) for dialog in run_blocking(play())]
        write_dialogs(output, recorded)
        if not _has_failures(recorded):
            journal.finish()
    return recorded


def _has_failures(dialogs: list[Dialog]) -> bool:
    return any(turn.error for dialog in dialogs for turn in dialog.turns)


def _check_output(output: Path, inputs: list[Path], may_overwrite: bool) -> None:
    if output.is_dir():
        raise InputError(f"{output} is a folder. Name the file to write.")
    if output.exists() and any(output.samefile(path) for path in inputs):
        raise InputError(f"{output} is an input of this run. Choose another file to write.")
    if output.exists() and not may_overwrite:
        raise InputError(f"{output} already exists. Add --force to overwrite it.")


def _tools(target: Target) -> Callable[[], AnswerCall]:
    """The suite's mocks. With only an endpoint there are none, so a turn ends at its calls."""
    if (definition := target.definition) and definition.tools:
        from turnproof.simulate.tools.answering import tool_runner

        return lambda: tool_runner(definition)

    async def no_result(_call: ToolCall) -> None:
        return None

    return lambda: no_result
