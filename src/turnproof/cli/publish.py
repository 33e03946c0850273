from pathlib import Path
from typing import Annotated, Any

import typer

from turnproof.cli.options import takes
from turnproof.messages import say
from turnproof.options.common import Publishing


@takes(Publishing, without=("publish",))
def command(
    report: Annotated[Path, typer.Argument(metavar="REPORT", help="A run's folder, or its JSON file.")],
    url: Annotated[str, typer.Argument(metavar="URL", help="The agent's page: https://HOST/#/agents/NAME.")],
    **flags: Any,
) -> None:
    from turnproof.api.publishing import publish_run

    say("Published: {url}", publish_run(report, url, **flags))
