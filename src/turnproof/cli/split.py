"""`turnproof split`"""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from turnproof.cli.options import takes
from turnproof.files import refuse_existing, refuse_to_overwrite
from turnproof.messages import localized
from turnproof.messages.printable import printable
from turnproof.options.common import Log, Output, Overwriting
from turnproof.options.importing import Dates


@takes(Log, Output, Overwriting, day_first=Dates)
def command(
    file: Annotated[Path, typer.Argument(help="A log in any supported format.")],
    out: Path,
    force: bool,
    day_first: bool | None,
    by: Annotated[
        Literal["random", "date"],
        typer.Option(case_sensitive=False, help="By date, the oldest dialogs are train and the newest test."),
    ] = "random",
    ratios: Annotated[str, typer.Option(help="The shares of train, validation and test.")] = "70,15,15",
    seed: Annotated[int, typer.Option(help="The same seed gives the same random split.")] = 0,
    **reading: Any,
) -> None:
    from turnproof.logs import read_log, write_dialogs
    from turnproof.logs.curation import selection, summary
    from turnproof.wire.building import numbered

    shares = selection.read_ratios(ratios)
    paths = {part: out / f"{part}.jsonl" for part in selection.PARTS}
    refuse_to_overwrite([file], paths.values())
    log = read_log(file, **reading)
    parts = selection.split(log.dialogs, shares, by_date=by == "date", seed=seed, day_first=day_first)
    for path in paths.values():
        refuse_existing(path, force)
    for part, dialogs in parts.items():
        write_dialogs(paths[part], map(numbered, dialogs))
        print(f"{paths[part]}: {localized(summary.size(dialogs))}")
    for note in log.notes:
        print(f"  {printable(localized(note))}")
