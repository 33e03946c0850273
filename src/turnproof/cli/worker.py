from typing import Annotated

import typer

from turnproof.cli.serve import AllowAddress, AllowEnv, AllowFile, AllowPython, Data, RefuseAddress


def command(
    database: Annotated[
        str, typer.Option(metavar="URL", envvar="TURNPROOF_DATABASE", help="The server's PostgreSQL.")
    ],
    data: Data = None,
    allow_env: AllowEnv = None,
    allow_python: AllowPython = None,
    allow_file: AllowFile = None,
    allow_address: AllowAddress = None,
    refuse_address: RefuseAddress = None,
) -> None:
    from turnproof.server.network import AddressRule
    from turnproof.server.permissions import Permissions
    from turnproof.server.process import Options, work

    addresses = AddressRule.of(refuse_address or (), allow_address or ())
    work(
        Options(data, database, Permissions(allow_env or (), allow_python or (), allow_file or (), addresses))
    )
