"""The `turnproof` command. Each module here holds one command, and imports the core only when it runs."""

import atexit
import gc
import sys
import traceback
from importlib import import_module
from typing import Annotated

import typer

from turnproof.cli.options import Command, as_command
from turnproof.errors import InputError, TurnproofError
from turnproof.messages import msg, reading_in, tr
from turnproof.version import __version__

COMMANDS = (
    *("demo", "init"),
    *("record", "sample", "replay", "compare", "accept", "calibrate", "import_", "split"),
    *("simulate", "judge", "draft"),
    *("serve", "worker"),
)
_BAD_PATH = (FileExistsError, FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"turnproof {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Tells you whether a change made your conversational agent worse."""


def build_app(only: str | None = None) -> typer.Typer:
    """The app that runs `only` this command; with any other name, the one that lists them all."""
    commands = {name.rstrip("_"): name for name in COMMANDS}
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        # Rich groups a command's many options. For the list of commands it would only double the wait.
        rich_markup_mode="rich" if only in commands else None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in [only] if only and only in commands else commands:
        command = import_module(f"turnproof.cli.{commands[name]}").command
        # The list needs no flags, and making them would be much of its wait.
        app.command(name, cls=Command, help=command.__doc__)(
            as_command(command) if name == only else lambda: None
        )
    return app


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        arguments = sys.argv[1:]
        # A run keeps nearly all that it makes, so frequent collections, and a last one, only cost time.
        gc.set_threshold(50_000, 20, 20)
        atexit.register(gc.freeze)
    with reading_in("en"):
        _run(arguments)


def _run(arguments: list[str]) -> None:
    try:
        build_app(next((word for word in arguments if word != "--"), None))(arguments, prog_name="turnproof")
    except TurnproofError as error:
        _fail(str(error), error.exit_code)
    except _BAD_PATH as error:
        _fail(f"{error.filename}: {error.strerror}.", InputError.exit_code)
    except OSError as error:
        _fail(str(error), TurnproofError.exit_code)
    except Exception:
        # Python's own exit code for a crash is 1, which would read as a regression.
        _fail(msg("Turnproof has a bug.\n{details}", traceback.format_exc()), TurnproofError.exit_code)


def _fail(message: str, exit_code: int) -> None:
    print(tr("Error: {message}", message), file=sys.stderr)
    sys.exit(exit_code)
