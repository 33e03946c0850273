import io
import sys
from functools import partial
from pathlib import Path
from textwrap import indent
from typing import Annotated

import typer

from turnproof.cli.options import takes
from turnproof.errors import InputError
from turnproof.messages import localized, msg, say, tr
from turnproof.messages.printable import printable
from turnproof.options.common import Output

_PANEL = "A model to play the customer and to judge (optional)"
_INTRODUCTION = msg(
    "A shop's support agent, demo:v1, works well, and its dialogs were recorded.\n"
    "Its next release, demo:v2, has a shorter memory, a typo in a rule and friendlier wording."
)
_NEXT_STEPS = msg(
    "Next:\n"
    "  turnproof init agent-tests   these dialogs and simulations, as a start for your own\n"
    "  turnproof serve --demo       the same agent in the web app"
)


@takes(Output)
def command(
    out: Path,
    model_endpoint: Annotated[
        str | None, typer.Option(metavar="URL", rich_help_panel=_PANEL, help="An OpenAI-compatible server.")
    ] = None,
    model: Annotated[str | None, typer.Option(rich_help_panel=_PANEL, help="The model to ask for.")] = None,
    api_key_env: Annotated[
        str | None, typer.Option(metavar="NAME", rich_help_panel=_PANEL, help="The variable with its key.")
    ] = None,
) -> None:
    from turnproof.connection import Connection
    from turnproof.demo import tour

    steps = [
        (msg("Replay the dialogs to v1"), "replay-v1", tour.replay_unchanged),
        (msg("Replay them to v2"), "replay-v2", tour.replay_bad_release),
        (msg("Simulate customers against v1"), "simulate-v1", tour.simulate_unchanged),
        (msg("Simulate them against v2"), "simulate-v2", tour.simulate_bad_release),
        (
            msg("Restyle an agent that varies, whose reference keeps samples"),
            "restyled",
            tour.compare_restyled,
        ),
        (msg("Let it promise what nothing supports"), "generous", tour.compare_generous),
    ]
    if model_endpoint:
        connection = Connection(endpoint=model_endpoint, model=model, api_key_env=api_key_env)
        with_model = partial(tour.simulate_with_model, connection)
        steps.append(
            (msg("Let a model play the customer against v1, and judge"), "simulate-model", with_model)
        )
    elif model or api_key_env:
        raise InputError("Say where the model is, such as --model-endpoint http://127.0.0.1:11434/v1.")

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a legacy code page may have no Russian letters
    print(localized(_INTRODUCTION))
    exit_code = 0
    for number, (title, folder, run) in enumerate(steps, start=1):
        print(f"\n{number}. {localized(title)}", flush=True)
        step = run(out / folder)
        print(indent(printable("\n".join(map(localized, step.lines))), "   "))
        if step.surprise:
            say("   Unexpected: the demo expects {surprise}.", step.surprise)
            exit_code = exit_code or step.exit_code

    print(
        tr("\nSome steps did not come out as they should.")
        if exit_code
        else tr("\nv1 passed, and v2 was caught.")
    )
    print(tr("\nReports:"), *(f"  {out / folder / 'report.html'}" for _, folder, _ in steps), sep="\n")
    print(f"\n{localized(_NEXT_STEPS)}")
    if not model_endpoint:
        say("To let a model play the customer, run the demo with --model-endpoint URL --model NAME.")
    raise typer.Exit(exit_code)
