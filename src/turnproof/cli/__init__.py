"""The `turnproof` command. Each module here holds one command, and imports the core only when it runs."""

import atexit
import gc
import sys
import traceback
from typing import Annotated

import typer

from turnproof.errors import InputError, TurnproofError
from turnproof.messages import msg, reading_in, tr
from turnproof.messages.printable import printable
from turnproof.version import __version__

#: Listed here, so that `--help` imports none of them.
COMMANDS = {
    "demo": "See replay and simulations catch a bad release of the built-in agent. Needs no key.",
    "init": "Write a starter folder: dialogs, a suite, scripts, a pytest file and a CI workflow.",
    "record": "Play user messages to an agent and keep its answers as the reference.",
    "sample": "Ask the trusted agent again, so that the reference knows how its answers vary.",
    "replay": "Play recorded dialogs to the agent and report what changed.",
    "compare": "Compare two logs by dialog and turn, with no agent.",
    "accept": "Add reviewed answers from a report to the reference.",
    "calibrate": "Propose thresholds from a person's labels.",
    "import": "Turn logs into a regression set in the native format.",
    "split": "Split a log into train, validation and test, keeping each dialog whole.",
    "simulate": "Let simulated users pursue their goals with the agent, and judge each dialog.",
    "judge": "Judge recorded dialogs by a suite's checks and criteria.",
    "draft": "Propose simulations from the agent's definition, and show what no simulation covers.",
    "publish": "Send a finished run to an agent's history on a server.",
    "serve": "Start the web app and its API.",
    "worker": "Run the web app's jobs on one more machine.",
}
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
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        # Rich groups a command's many options. For the list of commands it would only double the wait.
        rich_markup_mode="rich" if only in COMMANDS else None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    if only in COMMANDS:
        from turnproof.cli.options import Command, as_command

        app.command(only, cls=Command, help=COMMANDS[only])(as_command(only))
    else:
        for name, about in COMMANDS.items():
            app.command(name, help=about)(lambda: None)
    return app


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        arguments = sys.argv[1:]
        # A run keeps nearly all that it makes, so frequent collections, and a last one, only cost time.
        gc.set_threshold(200_000, 20, 20)
        atexit.register(gc.freeze)
    command = next((word for word in arguments if word != "--"), None)
    with reading_in("en"):
        try:
            build_app(command)(arguments, prog_name="turnproof")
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
    print(printable(tr("Error: {message}", message)), file=sys.stderr)
    sys.exit(exit_code)
