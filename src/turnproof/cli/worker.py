from pathlib import Path
from typing import Annotated, Any

import typer

from turnproof.cli.options import takes
from turnproof.options.serving import Access, Storage


@takes(Storage, Access, without=("allow_host",))
def command(
    database: Annotated[
        str, typer.Option(metavar="URL", envvar="TURNPROOF_DATABASE", help="The server's PostgreSQL.")
    ],
    data: Path | None,
    **flags: Any,
) -> None:
    from turnproof.server.process import Options, work

    work(Options(data, database, Access.of(flags)))
