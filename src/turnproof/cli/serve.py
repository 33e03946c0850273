from pathlib import Path
from typing import Annotated, Any

import typer

from turnproof.cli.options import takes
from turnproof.options.serving import Access, Storage


@takes(Storage, Access)
def command(
    data: Path | None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8700,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    database: Annotated[
        str | None,
        typer.Option(metavar="URL", envvar="TURNPROOF_DATABASE", help="PostgreSQL instead of SQLite."),
    ] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Add the demo agent, which needs no key.")] = False,
    concurrency: Annotated[
        int | None, typer.Option(min=1, max=1000, help="Conversations at once; saved in Settings.")
    ] = None,
    forget_keys: Annotated[
        bool, typer.Option("--forget-keys", help="Delete the stored keys whose encryption secret is lost.")
    ] = False,
    **flags: Any,
) -> None:
    from turnproof.server.process import Options, serve

    options = Options(data, database, Access.of(flags))
    serve(options, host, port, demo=demo, concurrency=concurrency, forget_keys=forget_keys)
