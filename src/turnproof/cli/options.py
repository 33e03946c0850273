"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer


def _option(panel: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel=panel, **settings)


Out = Annotated[Path, typer.Option(metavar="DIR", file_okay=False, help="Folder for the reports.")]
Force = Annotated[bool, typer.Option("--force", help="Overwrite files that already exist.")]
Resume = Annotated[bool, typer.Option("--resume", help="Finish an interrupted run of the same command.")]
Samples = Annotated[
    int,
    typer.Option(
        min=1, metavar="N", help="Answers a turn, counting the recorded one. Two equal ones are enough."
    ),
]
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

Agent = Annotated[
    Path | None, _option("Agent", metavar="SUITE", help="A suite whose agent, prompt and tools to use.")
]
Header = Annotated[list[str] | None, _option("Agent", help='An extra header, as "Name: value". Repeatable.')]
ProtocolOption = Annotated[
    list[str] | None, _option("Agent", metavar="NAME=VALUE", help="A setting of the protocol. Repeatable.")
]
MaxTokens = Annotated[int | None, _option("Agent", min=1, help="The longest answer, in tokens.")]
Stream = Annotated[bool | None, _option("Agent", "--stream/--no-stream", help="Ask for streamed answers.")]
KeepsHistory = Annotated[
    bool | None, _option("Agent", "--keeps-history", help="The agent remembers a conversation by its id.")
]
SystemPrompt = Annotated[
    str | None, _option("Agent", metavar="FILE|recorded|none", help="Which system prompt to send.")
]
History = Annotated[
    Literal["recorded", "live"],
    _option("Agent", help="Send the recorded answers as history, or the new ones."),
]
Tools = Annotated[
    Literal["visible", "hidden"] | None,
    _option("Agent", case_sensitive=False, help="With hidden, only text is sent and compared."),
]

Gate = Annotated[
    Literal["meaning", "similarity"], _option("Gate", case_sensitive=False, help="What decides a verdict.")
]
MaxDegraded = Annotated[
    float, _option("Gate", min=0, max=100, metavar="PERCENT", help="The share of degraded turns that passes.")
]
Varies = Annotated[
    list[str] | None,
    _option("Gate", metavar="PATTERN", help="A pattern or an argument's name that may differ. Repeatable."),
]
MeaningThreshold = Annotated[
    float | None, _option("Gate", help="The risk from which a finding counts; see `calibrate`.")
]
TurnThreshold = Annotated[float, _option("Gate", help="The similarity rule's limit for a turn.")]
DialogThreshold = Annotated[float, _option("Gate", help="The similarity rule's limit for a dialog's mean.")]
EmbeddingModel = Annotated[
    str | None, _option("Gate", metavar="NAME", help="The similarity model: a hub name or a folder.")
]
NoCache = Annotated[bool, _option("Gate", "--no-cache", help="Compute every score anew.")]
JudgeEndpoint = Annotated[
    str | None, _option("Judge", metavar="URL", help="An LLM that decides the uncertain turns.")
]
JudgeModel = Annotated[str | None, _option("Judge", help="The judge's model.")]
JudgeApiKeyEnv = Annotated[
    str | None, _option("Judge", metavar="NAME", help="The environment variable with the judge's key.")
]
