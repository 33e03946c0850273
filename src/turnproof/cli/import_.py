"""`turnproof import`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from turnproof.cli.options import takes
from turnproof.options.common import Log, Overwriting
from turnproof.options.importing import Choosing, Dates, Redacting


@takes(Dates, Choosing, Redacting, Log, Overwriting)
def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Logs in any supported formats.")],
    out: Annotated[
        Path,
        typer.Option("-o", "--output", "--out", metavar="FILE", dir_okay=False, help="The log to write."),
    ] = Path("turnproof-report/import/dialogs.jsonl"),
    **flags: Any,
) -> None:
    from turnproof.api.importing import import_logs
    from turnproof.logs.curation import summary
    from turnproof.messages import tr
    from turnproof.report.terminal import progress, show
    from turnproof.report.text import one_line

    result = import_logs(files, out=out, progress=progress, **flags)
    dialogs, formats, lines = result.dialogs, ", ".join(result.formats), []
    if len(dialogs) < result.total:
        lines += [
            tr("Chose {count} of {n} dialog.|Chose {count} of {n} dialogs.", len(dialogs), result.total)
        ]
    size = summary.size(dialogs)
    if len(result.formats) == 1:
        lines += [tr("Wrote {dialogs} to {output}, from the {format} format.", size, out, formats)]
    else:
        lines += [tr("Wrote {dialogs} to {output}, from these formats: {formats}.", size, out, formats)]
    details = *summary.details(dialogs), *result.notes, *summary.coverage_lines(result.coverage)
    lines += [f"  {one_line(line, 600)}" for line in details]
    dialog, turn = summary.first_exchange(dialogs)
    lines += [tr("The first exchange, in dialog {id}:", one_line(dialog.id, 60))]
    lines += [
        f"  {name + ':':8}{one_line(text)}"
        for name, text in ((tr("user"), turn.user), (tr("agent"), turn.answer))
    ]
    show(lines)
