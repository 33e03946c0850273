"""Options that `simulate`, `judge` and `draft` share."""

from pathlib import Path
from typing import Annotated, Any

import typer


def _model(role: str, text: str, metavar: str) -> Any:
    return typer.Option(rich_help_panel="Models", metavar=metavar, help=text.format(role))


_ENDPOINT = ("Where the {} model is served.", "URL")
_NAME = ("The {} model's name.", "NAME")
_KEY = ("The environment variable with the {}'s key.", "NAME")

SuiteFile = Annotated[Path, typer.Argument(metavar="SUITE", help="A suite file, YAML or JSON.")]
SimulatorEndpoint = Annotated[str | None, _model("simulator", *_ENDPOINT)]
SimulatorModel = Annotated[str | None, _model("simulator", *_NAME)]
SimulatorApiKeyEnv = Annotated[str | None, _model("simulator", *_KEY)]
ArbiterEndpoint = Annotated[str | None, _model("arbiter", *_ENDPOINT)]
ArbiterModel = Annotated[str | None, _model("arbiter", *_NAME)]
ArbiterApiKeyEnv = Annotated[str | None, _model("arbiter", *_KEY)]
Votes = Annotated[int | None, _model("arbiter", "How many times the {} is asked; the majority decides.", "N")]
Prompts = Annotated[
    Path | None, _model("", "A folder with your own simulator.txt, arbiter.txt or draft.txt.", "DIR")
]
Only = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this simulation. Repeatable.")]
TokenBudget = Annotated[
    int | None, typer.Option(metavar="TOKENS", help="Send no more requests once this many are spent.")
]
