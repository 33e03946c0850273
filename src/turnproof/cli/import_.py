"""`turnproof import`"""

from pathlib import Path
from typing import Annotated

import typer

from turnproof.cli.options import Force, takes
from turnproof.errors import InputError
from turnproof.files import refuse_existing, refuse_to_overwrite
from turnproof.messages import localized, say
from turnproof.options.common import Log

DayFirst = Annotated[
    bool | None,
    typer.Option("--day-first/--month-first", help="How to read 01/02/2024 when the file does not show it."),
]


@takes(Log)
def command(
    file: Annotated[Path, typer.Argument(help="A log in any supported format.")],
    output: Annotated[
        Path,
        typer.Option("-o", "--output", "--out", metavar="FILE", dir_okay=False, help="The log to write."),
    ] = Path("turnproof-report/import/dialogs.jsonl"),
    since: Annotated[
        str | None,
        typer.Option("--since", "--from", metavar="DATE", help="Keep dialogs that began from then."),
    ] = None,
    until: Annotated[
        str | None, typer.Option("--until", "--to", metavar="DATE", help="Keep dialogs that began by then.")
    ] = None,
    sample: Annotated[int | None, typer.Option(min=1, metavar="N", help="Keep N dialogs at random.")] = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same sample.")] = 0,
    day_first: DayFirst = None,
    force: Force = False,
    **reading: str | None,
) -> None:
    """Convert a log to the native format."""
    from turnproof.logs import numbered, read_log, write_dialogs
    from turnproof.logs.curation import selection, summary

    refuse_to_overwrite([file], [output])
    log = read_log(file, **reading)
    dialogs = selection.between(log.dialogs, since, until, day_first) if since or until else log.dialogs
    if not dialogs:
        raise InputError("No dialog in {file} began in that range of dates.", file)
    if sample:
        dialogs = selection.sample(dialogs, sample, seed)
    if not any(dialog.turns for dialog in dialogs):
        raise InputError("{file}: no user messages found, read as {format}. Check --roles.", file, log.format)
    refuse_existing(output, force)
    write_dialogs(output, map(numbered, dialogs))

    if len(dialogs) < len(log.dialogs):
        say("Chose {count} of {n} dialog.|Chose {count} of {n} dialogs.", len(dialogs), len(log.dialogs))
    say("Wrote {dialogs} to {output}, from the {format} format.", summary.size(dialogs), output, log.format)
    for line in (*summary.details(dialogs), *log.notes):
        print(f"  {localized(line)}")
