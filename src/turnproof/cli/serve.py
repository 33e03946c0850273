from pathlib import Path
from typing import Annotated, Any

import typer


def _allow(flag: str, metavar: str, what: str) -> Any:
    return typer.Option(flag, metavar=metavar, rich_help_panel="Access", help=f"{what} Repeatable.")


Data = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        file_okay=False,
        help="Folder for the SQLite database and the encryption secret; by default in your user data.",
    ),
]
AllowEnv = Annotated[list[str] | None, _allow("--allow-env", "NAME", "A variable that suites may use.")]
AllowPython = Annotated[
    list[str] | None,
    _allow("--allow-python", "MODULE:CALLABLE", "A Python agent or tool that suites may run."),
]
AllowFile = Annotated[
    list[str] | None, _allow("--allow-file", "PATH", "A CA file or a prompts folder that suites may name.")
]
AllowAddress = Annotated[
    list[str] | None,
    _allow("--allow-address", "RANGE", "An IP address or range to connect to, though link-local or refused."),
]
RefuseAddress = Annotated[
    list[str] | None,
    _allow("--refuse-address", "RANGE", "An IP address or range never to connect to, like link-local ones."),
]


def command(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8700,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    data: Data = None,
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
    allow_host: Annotated[list[str] | None, _allow("--allow-host", "NAME", "A name of this server.")] = None,
    allow_env: AllowEnv = None,
    allow_python: AllowPython = None,
    allow_file: AllowFile = None,
    allow_address: AllowAddress = None,
    refuse_address: RefuseAddress = None,
) -> None:
    from turnproof.server.network import AddressRule
    from turnproof.server.permissions import Permissions
    from turnproof.server.process import Options, serve

    addresses = AddressRule.of(refuse_address or (), allow_address or ())
    permissions = Permissions(allow_env or (), allow_python or (), allow_file or (), addresses)
    serve(
        Options(data, database, permissions),
        host,
        port,
        hosts=allow_host or (),
        demo=demo,
        concurrency=concurrency,
        forget_keys=forget_keys,
    )
