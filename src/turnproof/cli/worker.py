from typing import Annotated

import typer

from turnproof.cli.serve import AllowEnv, AllowFile, AllowPython, Data


def command(
    database: Annotated[
        str, typer.Option(metavar="URL", envvar="TURNPROOF_DATABASE", help="The server's PostgreSQL.")
    ],
    data: Data = None,
    allow_env: AllowEnv = None,
    allow_python: AllowPython = None,
    allow_file: AllowFile = None,
) -> None:
    from turnproof.server.permissions import Permissions
    from turnproof.server.process import Options, work

    work(Options(data, database, Permissions(allow_env or (), allow_python or (), allow_file or ())))
