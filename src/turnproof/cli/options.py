"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer


def _option(panel: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel=panel, **settings)


Out = Annotated[Path, typer.Option(metavar="DIR", file_okay=False, help="Folder for the reports.")]
Force = Annotated[bool, typer.Option("--force", help="Overwrite files that already exist.")]
Resume = Annotated[bool, typer.Option("--resume", help="Finish an interrupted run in the same --out.")]
Baseline = Annotated[
    Path | None, typer.Option(metavar="REPORT", help="An earlier run to compare this one with.")
]

Concurrency = Annotated[int, _option("Requests", min=1, help="Requests in flight at once.")]
Timeout = Annotated[float, _option("Requests", min=0.001, metavar="SECONDS", help="Limit for one request.")]
Retries = Annotated[int, _option("Requests", min=0, help="Further attempts after a failed request.")]

AgentEndpoint = Annotated[
    str | None,
    _option("Agent", metavar="URL", help="An http(s) URL, python:module:callable, demo:v1 or demo:v2."),
]
Model = Annotated[str | None, _option("Agent", help="The model to ask for.")]
Protocol = Annotated[str | None, _option("Agent", help="The wire protocol; OpenAI chat by default.")]
ApiKeyEnv = Annotated[
    str | None, _option("Agent", metavar="NAME", help="The environment variable that holds the key.")
]
Temperature = Annotated[float | None, _option("Agent", min=0, help="Sampling temperature.")]
Seed = Annotated[int | None, _option("Agent", help="Sampling seed.")]

Format = Annotated[str | None, _option("Log", "--format", help="The log's format; recognised by default.")]
Columns = Annotated[
    str | None, _option("Log", help="A table's columns, such as dialog_id=A,role=B,content=C.")
]
Roles = Annotated[str | None, _option("Log", help="Role names, such as Guest=user,Concierge=assistant.")]
