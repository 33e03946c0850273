"""Making a reference from user messages."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from turnproof.agents.protocol import AnswerCall
from turnproof.api.inputs import Dialogs, read_input
from turnproof.api.needs import replay_needs
from turnproof.api.options import keywords
from turnproof.api.sampling import SampleOptions, agent_budget, take_samples
from turnproof.api.target import Target, choose_target
from turnproof.blocking import run_blocking
from turnproof.dialog import Dialog, ToolCall
from turnproof.errors import InputError, TurnproofError
from turnproof.files import file_digest, refuse_existing
from turnproof.journal import Journal, journal_beside, open_journal
from turnproof.logs import write_dialogs
from turnproof.logs.curation.accepting import edited, sample_edits
from turnproof.messages import msg
from turnproof.messages.terms import turns_counted
from turnproof.money.budget import Budget
from turnproof.options.common import Advance, Overwriting
from turnproof.replay.budgeted import Rationing
from turnproof.replay.record import as_script, record_dialogs
from turnproof.replay.run import check_patterns
from turnproof.replay.sampling import Sampled
from turnproof.wire.building import numbered

#: The journal's entry for the digest of the file that the run wrote.
_WRITTEN = "written"


class RecordOptions(SampleOptions, Overwriting): ...


@keywords(RecordOptions)
def record(scripts: Dialogs, output: str | Path, options: RecordOptions) -> list[Dialog]:
    """Play the user messages of `scripts` to the agent, and write the dialogs to `output`."""
    return make_reference(scripts, Path(output), options)[0]


def make_reference(scripts: Dialogs, output: Path, options: RecordOptions) -> tuple[list[Dialog], Sampled]:
    source = read_input(scripts, options)
    dialogs = [script for dialog in source.dialogs if (script := as_script(dialog)).turns]
    if not dialogs:
        raise InputError("Nothing to record: no user message in {name}.", source.name)
    check_patterns(dialogs, options)
    target = choose_target(options, [])
    if not options.system_prompt and not options.agent:
        target = replace(target, playback=replace(target.playback, system_prompt=""))
    _check_output(output, [*source.paths(), *options.files()])
    journal_path, budget = journal_beside(output), agent_budget(target, options)
    refuse_existing(output, options.force or (options.resume and journal_path.exists()))

    with open_journal(journal_path, [source.digest(), *target.identity()], resume=options.resume) as journal:
        # A recording with failures keeps its journal, and `resume` may complete the very file that it wrote.
        is_precious = output.exists() and journal.earlier.get(_WRITTEN) != file_digest(output)
        if is_precious:
            refuse_existing(output, options.force)
        with options.progress(sum(len(script.turns) for script in dialogs), msg("Recording")) as advance:
            recorded = run_blocking(_play(dialogs, target, journal, advance, budget))
        # A dialog that failed may be played again from its start, which would outdate its samples.
        whole = [dialog for dialog in recorded if not any(turn.error for turn in dialog.turns)]
        sampled = take_samples(whole, target, options.samples, journal, options.progress, budget)
        errors = [*(t.error for d in recorded for t in d.turns if t.error), *sampled.failed.values()]
        if errors and is_precious:
            raise TurnproofError(
                "{turns} failed, so {output} is left as it was. --resume asks for those again; with the old "
                "file moved away it also writes an unfinished recording. The first error: {error}",
                turns_counted(len(errors)),
                output,
                errors[0],
            )
        recorded = [edited(dialog, sample_edits(dialog, sampled.added)) for dialog in recorded]
        write_dialogs(output, recorded)
        journal.add(_WRITTEN, file_digest(output))
        if not errors:
            journal.finish()
    return recorded, sampled


async def _play(
    scripts: list[Dialog], target: Target, journal: Journal, advance: Advance, budget: Budget | None
) -> list[Dialog]:
    tools = target.definition.tools if target.definition else []
    remember = any(tool.handler or any(each.sequence for each in (tool, *tool.cases)) for tool in tools)
    played: dict[str, Dialog] = {}
    async with target.connect() as client:
        agent = budget.around(client) if budget else client

        async def play(part: list[Dialog]) -> None:
            recorded = await record_dialogs(
                part, agent, target.playback, _tools(target), journal, advance, tools_remember=remember
            )
            played.update((dialog.id, dialog) for dialog in recorded)

        needs = partial(replay_needs, target)
        await (Rationing(budget, journal, needs).play(scripts, play) if budget else play(scripts))
    return [numbered(played[script.id]) for script in scripts]


def _check_output(output: Path, inputs: list[Path]) -> None:
    if output.is_dir():
        raise InputError("{output} is a folder. Name the file to write.", output)
    if output.exists() and any(output.samefile(path) for path in inputs):
        raise InputError("{output} is an input of this run. Choose another file to write.", output)


def _tools(target: Target) -> Callable[[str], AnswerCall]:
    """The suite's mocks. With only an endpoint there are none, so a turn ends at its calls."""
    if (definition := target.definition) and definition.tools:
        from turnproof.simulate.tools.answering import tool_runner

        return lambda conversation_id: tool_runner(definition, conversation_id=conversation_id)

    async def no_result(_call: ToolCall) -> None:
        return None

    return lambda _conversation_id: no_result
