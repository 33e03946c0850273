"""The options that `serve` and `worker` share."""

from turnproof.options import File, Group, Texts, option


class Storage(Group):
    data: File = option(
        None, "Folder for the SQLite database and the encryption secret; by default in your user data.", "DIR"
    )


class Access(Group):
    allow_host: Texts = option((), "A name of this server.", "NAME")
    allow_env: Texts = option((), "A variable that suites may use.", "NAME")
    allow_python: Texts = option((), "A Python agent or tool that suites may run.", "MODULE:CALLABLE")
    allow_file: Texts = option((), "A CA file or a prompts folder that suites may name.", "PATH")
    allow_address: Texts = option(
        (), "An IP address or range to connect to, though link-local or refused.", "RANGE"
    )
    refuse_address: Texts = option(
        (), "An IP address or range never to connect to, like link-local ones.", "RANGE"
    )
